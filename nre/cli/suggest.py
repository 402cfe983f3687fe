"""Turn what a model learned into plain regex: phrases, rules and vetoes to add.

examples:
  nre suggest model texts.csv
  nre suggest model texts.csv --labels labelled.csv --rules rules.tsv -o new-rules.tsv

A model holds its rules and their notes, but not the comments. --rules keeps those too.
"""

from argparse import ArgumentParser, Namespace

from nre.cli import options
from nre.errors import NreError


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_texts(parser)
    add = parser.add_argument
    add("--labels", metavar="FILE", help="texts with their true labels; elsewhere the model is the judge")
    add(
        "-o",
        "--output",
        metavar="NEW_RULES",
        help="write the rules with every suggestion: .tsv, .csv or .xlsx",
    )
    add("--rules", metavar="RULES", help="improve this rule file instead of the model's own")
    options.add_device(parser)
    options.add_reading(parser, labels=True)


def run(args: Namespace) -> int:
    import sys

    from nre.data.output import check_output
    from nre.data.rule_files import read_rules, write_rules
    from nre.data.texts import read_labelled, read_texts

    if args.label_column and not args.labels:
        raise NreError(
            f"--label-column needs --labels. To use the labels in TEXTS, add --labels {args.texts}"
        )
    check_output(args.output, [args.model, args.texts, args.labels, args.rules])
    reading = {"text_column": args.text_column, "encoding": args.encoding}
    texts = read_texts(args.texts, **reading)

    from nre.model.model import Model
    from nre.review.suggest.output import describe, write_with_comments
    from nre.review.suggest.suggest import suggest

    model = Model.load(args.model, device=args.device)
    if args.rules:
        model = model.with_rules(read_rules(args.rules, args.encoding))
    labelled = []
    if args.labels is not None:
        labelled = read_labelled(args.labels, model.labels, label_column=args.label_column, **reading)
    advice = suggest(model, texts, labelled)
    if args.output and args.rules:
        write_with_comments(args.output, advice.rules, args.rules, args.encoding)
    elif args.output:
        write_rules(args.output, advice.rules)
    print(describe(advice), file=sys.stderr if args.output == "-" else sys.stdout)
    return 0
