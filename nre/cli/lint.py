"""Check a rule file for mistakes; with texts, also for dead and redundant rules.

example:
  nre lint rules.tsv texts.csv

The exit status is 1 if a rule cannot be read or can never fire. Warnings leave it at 0.
"""

from argparse import ArgumentParser, Namespace

from nre.cli import options
from nre.cli.rule_options import add_rule_options, rule_options


def configure(parser: ArgumentParser) -> None:
    options.add_rules(parser)
    parser.add_argument("texts", metavar="TEXTS", nargs="?", help="texts to try the rules on")
    options.add_reading(parser)
    add_rule_options(parser)


def run(args: Namespace) -> int:
    from nre.data.rule_books.book import read_rule_book
    from nre.data.rule_books.description import describe
    from nre.data.terminal import printable
    from nre.data.texts import read_texts
    from nre.review.lint import lint

    book = read_rule_book(args.rules, args.encoding, rule_options(args))
    problems = lint(book, read_texts(args.texts, **options.reading(args)) if args.texts else None)
    for line in describe(book):
        print(printable(line))
    for problem in problems:
        # Only the lines that point into the rule are the message's own; a label's line break is not.
        message = "\n    ".join(map(printable, problem.message.split("\n    ")))
        print(f"{printable(problem.origin.within(args.rules))}: {problem.severity}: {message}")
    count = sum(entry.enabled for entry in book.entries)
    errors = sum(problem.severity == "error" for problem in problems)
    print(f"Rules: {count:,}. Errors: {errors:,}. Warnings: {len(problems) - errors:,}.")
    return int(errors > 0)
