"""Write one offline page that puts a model beside its regexes, text by text.

example:
  nre report model test.csv -o report.html

True labels come from --labels, or else from TEXTS if it has them. Use labels that the model was not
fitted on. Without any, the page leaves out precision and recall.
"""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nre.cli import options
from nre.cli.loading import load_model
from nre.cli.rule_options import add_rule_options
from nre.errors import NreError

if TYPE_CHECKING:
    from nre.data.texts import TextRows
    from nre.records import LabelledText

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_texts(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="OUT", required=True, help="the .html file to write, or - for stdout")
    add("--labels", metavar="FILE", help="texts with their true labels (default: those in TEXTS, if any)")
    add("--rules", metavar="RULES", help="use this rule file instead of the model's own")
    add("--phrases", metavar="FILE", help="report on the model as this sheet from `nre phrases` binds it")
    options.add_device(parser)
    options.add_reading(parser, labels=True)
    add_rule_options(parser)


def run(args: Namespace) -> int:
    from tqdm import tqdm

    from nre.data.output import check_output
    from nre.data.texts import read_batches

    check_output(args.output, [args.texts, args.labels, args.rules, args.phrases, args.model])
    batches = list(read_batches(args.texts, **options.reading(args)))
    if not batches:
        raise NreError(f"{args.texts} has no texts to report on.")

    from nre.review.report.cases import Side, join_labels, make_cases
    from nre.review.report.curve import Recorder
    from nre.review.report.page import write_page

    model = load_model(args, args.model)
    labelled, labelled_batches = true_labels(args, model.labels, batches)
    joined = list(join_labels(batches, labelled, labelled_batches))
    recorder = Recorder(model, labelled)
    old = Side.regexes(model.matcher, single_label=model.single_label)
    new = Side(args.model, model.matcher, recorder.predict, model.single_label)
    total = sum(len(truths) for _, truths in joined)
    cases = list(tqdm(make_cases(old, new, joined), total=total, unit=" rows", delay=0.5, disable=None))
    title = Path(args.texts).name if Path(args.texts).is_dir() else Path(batches[0].origin).name
    drift = recorder.watch.drift()
    write_page(
        args.output, title, cases, old, new, curve=recorder.curve(), summary=model.summary, drift=drift
    )
    if drift.drifted:
        log.warning("%s", drift)
    return 0


def true_labels(
    args: Namespace, labels: Sequence[str], batches: "list[TextRows]"
) -> "tuple[list[LabelledText], list[TextRows]]":
    from nre.data.texts import labelled_batches

    reading = options.reading(args)
    if args.labels is not None:
        return labelled_batches(args.labels, labels, **reading)
    if not args.label_column and all(row.keys() == {x.text_column} for x in batches for row in x.rows):
        return [], []
    try:
        if not Path(args.texts).is_file() and not Path(args.texts).is_dir():
            raise NreError("Labels are not read from a pipe. Name their file with --labels.")
        return labelled_batches(args.texts, labels, **reading)
    except NreError as error:
        if args.label_column:
            raise
        log.warning("The report has no true labels. %s", error)
        return [], []
