"""Choose the texts most worth labelling, in a sheet that `nre fit --labels` reads back.

examples:
  nre pick rules.tsv texts.csv -n 100 -o to-label.xlsx
  nre pick model texts.csv -n 100 --labels labelled.csv -o to-label.xlsx

In the column `labels`, put ; between several labels and - for none. A row left blank stays unlabelled.
Keep the column `picked`: only the texts picked at random are used to estimate precision.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from nre.cli import options
from nre.cli.rule_options import add_rule_options, load_rules
from nre.errors import NreError
from nre.records import LabelledText

if TYPE_CHECKING:
    from nre.model.model import Model


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL|RULES", help="a model or, before there is one, the rule file")
    options.add_texts(parser)
    add = parser.add_argument
    add("-n", "--count", metavar="N", type=int, default=100, help="how many texts to pick (default: 100)")
    options.add_output(parser)
    add("--labels", metavar="FILE", help="texts already labelled: not picked again, and copied to the sheet")
    add("--seed", metavar="N", type=int, default=0, help="the same seed gives the same sheet (default: 0)")
    options.add_device(parser)
    options.add_reading(parser, labels=True)
    add_rule_options(parser)


def run(args: Namespace) -> int:
    from nre.data.labels import NO_LABEL
    from nre.data.output import check_output, write_rows
    from nre.data.terminal import printable
    from nre.data.texts import labelled_batches, read_batches

    if args.count < 1 or args.seed < 0:
        raise NreError("-n must be 1 or more, and --seed 0 or more.")
    if args.label_column and not args.labels:
        raise NreError(
            f"--label-column needs --labels. To use the labels in TEXTS, add --labels {args.texts}"
        )
    check_output(args.output, [args.texts, args.labels, args.model])
    if args.output and Path(args.output).is_file() and Path(args.output).stat().st_size:
        raise NreError(f"{args.output} exists and may hold your labels. Give -o another name, or delete it.")
    batches = list(read_batches(args.texts, **options.reading(args)))
    texts = [text for batch in batches for text in batch.texts]

    from nre.review.pick import identifiers, pick

    model, labels = _judge(args)
    labelled: list[LabelledText] = []
    if args.labels is not None:
        labelled, earlier = labelled_batches(args.labels, labels, **options.reading(args))
        batches = earlier + batches
    picks, ids = pick(model, texts, args.count, labelled, seed=args.seed), identifiers(batches)
    rows = (ids.get(item.text, {}) | item.to_dict() for item in picks)
    write_rows(args.output, rows, choices={"labels": [*labels, NO_LABEL]}, wrap=["text"])

    new = [item for item in picks if item.labels is None]
    hard = sum(not item.random for item in new)
    notice = f"Picked {len(new):,} texts: {len(new) - hard:,} at random, {hard:,} hard."
    if labelled:
        notice += f" The {len(labelled):,} labelled ones follow them."
    print(notice, "Fill in `labels`, with ; between several and - for none:", file=sys.stderr)
    print(" ", printable("; ".join(labels)), file=sys.stderr)
    return 0


def _judge(args: Namespace) -> "tuple[Model | None, list[str]]":
    """The model, if MODEL is one and not a rule file, and the labels."""
    from nre.data.model_folder import is_model_folder
    from nre.exact.matcher import Matcher

    if not is_model_folder(args.model):
        return None, Matcher(load_rules(args, args.model)).labels

    from nre.model.model import Model

    model = Model.load(args.model, device=args.device)
    return model, model.labels
