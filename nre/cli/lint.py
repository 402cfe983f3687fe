"""Check a rule file for mistakes; with texts, also for dead and redundant rules.

example:
  nre lint rules.tsv texts.csv

The exit status is 1 if a rule cannot be read or can never fire. Warnings leave it at 0.
"""

from argparse import ArgumentParser, Namespace

from nre.cli import options


def configure(parser: ArgumentParser) -> None:
    options.add_rules(parser)
    parser.add_argument("texts", metavar="TEXTS", nargs="?", help="texts to try the rules on")
    options.add_reading(parser)


def run(args: Namespace) -> int:
    from nre.data.rule_files import read_rule_rows
    from nre.data.texts import read_texts
    from nre.review.lint import lint

    rows = read_rule_rows(args.rules, args.encoding)
    texts = (
        read_texts(args.texts, text_column=args.text_column, encoding=args.encoding) if args.texts else None
    )
    problems = lint(rows, texts)
    for problem in problems:
        print(f"{args.rules}:{problem.line}: {problem.severity}: {problem.message}")
    errors = sum(problem.severity == "error" for problem in problems)
    print(f"Rules: {len(rows):,}. Errors: {errors:,}. Warnings: {len(problems) - errors:,}.")
    return int(errors > 0)
