"""Choose the texts most worth labelling, in a sheet that `nre fit --labels` reads back.

example:
  nre pick model texts.csv -n 100 --labels labelled.csv -o to-label.xlsx

In the column `labels`, put ; between several labels and - for none. A row left blank stays unlabelled.
Keep the column `picked`: only the texts picked at random are used to estimate precision.
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from nre.cli import options
from nre.errors import NreError


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_texts(parser)
    add = parser.add_argument
    add("-n", "--count", metavar="N", type=int, default=100, help="how many texts to pick (default: 100)")
    options.add_output(parser)
    add("--labels", metavar="FILE", help="texts already labelled: not picked again, and copied to the sheet")
    add("--seed", metavar="N", type=int, default=0, help="the same seed gives the same sheet (default: 0)")
    options.add_device(parser)
    options.add_reading(parser, labels=True)


def run(args: Namespace) -> int:
    from nre.data.output import check_output, write_rows
    from nre.data.texts import read_labelled, read_texts

    if args.count < 1 or args.seed < 0:
        raise NreError("-n must be 1 or more, and --seed 0 or more.")
    if args.label_column and not args.labels:
        raise NreError(
            f"--label-column needs --labels. To use the labels in TEXTS, add --labels {args.texts}"
        )
    check_output(args.output, [args.texts, args.labels, args.model])
    if args.output and Path(args.output).is_file() and Path(args.output).stat().st_size:
        raise NreError(f"{args.output} exists and may hold your labels. Give -o another name, or delete it.")
    reading = {"text_column": args.text_column, "encoding": args.encoding}
    texts = read_texts(args.texts, **reading)

    from nre.model.model import Model
    from nre.review.pick import pick

    model = Model.load(args.model, device=args.device)
    labelled = []
    if args.labels is not None:
        labelled = read_labelled(args.labels, model.labels, label_column=args.label_column, **reading)
    picks = pick(model, texts, args.count, labelled, seed=args.seed)
    write_rows(args.output, (item.to_dict() for item in picks))

    new = [item for item in picks if item.labels is None]
    hard = sum(not item.random for item in new)
    notice = f"Picked {len(new):,} texts: {len(new) - hard:,} at random, {hard:,} hard."
    if labelled:
        notice += f" The {len(labelled):,} labelled ones follow them."
    print(notice, "Fill in `labels`, with ; between several and - for none:", file=sys.stderr)
    print(" ", "; ".join(model.labels), file=sys.stderr)
    return 0
