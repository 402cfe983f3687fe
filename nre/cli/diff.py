"""Show the labels that two models or rule files give differently, and which of the two is better.

examples:
  nre diff rules.tsv edited.tsv texts.csv
  nre diff old-model new-model test.csv --fail-if worse -o diff.html

True labels come from --labels, or else from TEXTS if it has them. Use labels that neither model was
fitted on. A rule file beside a model is read and run as the model's own rules are.
"""

from __future__ import annotations

import json
import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nre.cli import options
from nre.cli.labellers import open_model, open_rules
from nre.cli.rule_options import add_rule_options
from nre.errors import NreError

if TYPE_CHECKING:
    from nre.model.labeller import Labeller
    from nre.review.diff.changes import Diff
    from nre.review.report.cases import Case

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("old", metavar="OLD", help="a model folder or a rule file")
    add("new", metavar="NEW", help="a model folder or a rule file")
    options.add_texts(parser)
    add("--labels", metavar="FILE", help="texts with their true labels (default: those in TEXTS, if any)")
    add("-o", "--output", metavar="OUT", help="the .html page, or every change as .csv, .xlsx or .jsonl")
    add("--json", action="store_true", help="print JSON instead of text")
    add("--examples", metavar="N", type=int, default=2, help="texts to show for each rule (default: 2)")
    add("--fail-if", choices=("changed", "worse", "not-better"), help="exit with status 1 if NEW is so")
    add("--metric", choices=("f1", "precision", "recall"), default="f1", help="what decides (default: f1)")
    options.add_single_label(parser)
    add("--require-rule", action="store_true", help="compare only the labels that a rule supports")
    options.add_device(parser)
    options.add_reading(parser, labels=True)
    add_rule_options(parser)


def run(args: Namespace) -> int:
    from tqdm import tqdm

    from nre.cli.report import true_labels
    from nre.data.output import check_output, write_rows
    from nre.data.texts import read_batches
    from nre.review.diff.changes import diff
    from nre.review.diff.text import describe
    from nre.review.report.cases import Side, join_labels, labels_of, make_cases

    if args.output == "-" or args.examples < 0:
        raise NreError("-o must name a file." if args.output == "-" else "--examples cannot be negative.")
    check_output(args.output, [args.old, args.new, args.texts, args.labels])
    batches = list(read_batches(args.texts, **options.reading(args)))
    if not batches:
        raise NreError(f"{args.texts} has no texts to compare on.")
    paths = {"old": args.old, "new": args.new}
    labellers = _open_both(args, paths)
    old, new = (
        Side(paths[x], labellers[x].matcher, labellers[x].predict, labellers[x].single_label) for x in paths
    )
    labelled, labelled_batches = true_labels(args, labels_of(old, new), batches)
    if args.fail_if in ("worse", "not-better") and not any(item.random for item in labelled):
        raise NreError(
            f"--fail-if {args.fail_if} needs randomly chosen texts with true labels. Give --labels."
        )
    for name, own in labellers.items():
        if own.model and own.model.origin.has_labels(labelled):
            log.warning("%s was fitted on these labels, so they flatter it. Use others.", paths[name])

    joined = list(join_labels(batches, labelled, labelled_batches))
    total = sum(len(truths) for _, truths in joined)
    cases: Iterable[Case] = tqdm(
        make_cases(old, new, joined), total=total, unit=" rows", delay=0.5, disable=None
    )
    cases = list(cases) if args.output else cases
    found = diff(cases, old, new, examples=args.examples)
    if args.output and Path(args.output).suffix.lower() in (".html", ".htm"):
        from nre.review.report.page import write_page

        write_page(args.output, Path(args.texts).name, list(cases), old, new, verdict=found.verdict)
    elif args.output:
        write_rows(args.output, _rows(cases))
    ids = {name: labellers[name].id for name in paths}
    if args.json:
        print(json.dumps(ids | found.to_dict(), indent=2))
    else:
        print(*(f"{name.upper()} is {own}." for name, own in ids.items()), end="\n\n")
        print(describe(found, args.metric))
    return int(_fails(found, args.fail_if, args.metric))


def _open_both(args: Namespace, paths: dict[str, str]) -> dict[str, Labeller]:
    from nre.data.model_folder import has_model_files

    # The rule options are for the rule files alone: a model's rules are read already.
    plain = {name: getattr(args, name) for name in ("device", "single_label", "require_rule")}
    as_fitted = Namespace(rules=None, **plain)
    models = {name: open_model(as_fitted, path) for name, path in paths.items() if has_model_files(path)}
    like = next(iter(models.values()), None)
    return {name: models.get(name) or open_rules(args, path, like) for name, path in paths.items()}


def _rows(cases: Iterable[Case]) -> Iterator[dict[str, Any]]:
    from nre.review.diff.changes import changes_in

    for case in cases:
        for direction, item, true in changes_in(case):
            cause = {"kind": item.kind, "rule": item.rule, "true": true}
            yield {
                "place": case.place,
                "text": case.text,
                "change": direction,
                "changed_label": item.label,
                **cause,
            }


def _fails(found: Diff, condition: str | None, metric: str) -> bool:
    better = found.verdict.differences[metric].better if found.verdict else None
    failures = {
        None: False,
        "changed": found.changed > 0,
        "worse": better == "old",
        "not-better": better != "new",
    }
    return failures[condition]
