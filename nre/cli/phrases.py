"""List what the phrases of a model's rules were taken to mean.

examples:
  nre phrases model
  nre phrases model texts.csv --labels labelled.csv -o phrases.xlsx

In the sheet, write `no` under `keep` to strike an entry out, and add rows of your own.
`--phrases SHEET` makes that binding, in `nre fit` and `nre predict`.
"""

from argparse import ArgumentParser, Namespace
from itertools import groupby

from nre.cli import options
from nre.cli.rule_options import add_rule_options


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    add = parser.add_argument
    add("texts", metavar="TEXTS", nargs="?", help="texts in which to count the matches and find examples")
    add("--labels", metavar="FILE", help="texts with their true labels, for each entry's precision")
    add("-o", "--output", metavar="SHEET", help="write the book as a sheet: .xlsx, .csv or .tsv")
    add("--rules", metavar="RULES", help="use this rule file instead of the model's own")
    add("--phrases", metavar="SHEET", help="start from the decisions in an earlier sheet")
    options.add_device(parser)
    add_rule_options(parser)
    options.add_reading(parser, labels=True)


def run(args: Namespace) -> int:
    from nre.cli.loading import load_model
    from nre.data.output import check_output
    from nre.data.terminal import printable
    from nre.data.texts import read_labelled, read_texts
    from nre.review.comparison import align
    from nre.review.phrases import KEEP_WORDS, list_phrases, write_phrases

    check_output(args.output, [args.model, args.texts, args.labels, args.rules, args.phrases])
    texts = read_texts(args.texts, **options.reading(args)) if args.texts else []
    model = load_model(args, args.model)
    labelled = read_labelled(args.labels, model.labels, **options.reading(args)) if args.labels else []
    listings = list_phrases(model, texts, labelled)
    if args.output:
        write_phrases(args.output, listings)
        return 0
    for head, own in groupby(listings, lambda x: f"{x.label}, {x.place}: {x.phrase}"):
        rows = [
            [
                f"  {printable(x.stand_in)}",
                f"{x.score:.2f}" if x.keep is None else f"keep: {KEEP_WORDS[x.keep]}",
                f"{x.texts:,} texts" * bool(x.texts),
                f"{x.right:,} of {x.judged:,} right" * bool(x.judged),
                printable(x.example),
            ]
            for x in own
        ]
        print(printable(head))
        for line, row in zip(align([row[:-1] for row in rows]).split("\n"), rows, strict=True):
            print(f"{line}  {row[-1]}".rstrip())
    if not listings:
        print(
            "No stand-in is common enough to be kept in the model. Give TEXTS to see those that match there."
        )
    return 0
