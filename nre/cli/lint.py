"""Check a rule file for mistakes; with texts, also for dead and redundant rules.

example:
  nre lint rules.tsv texts.csv

The exit status is 1 if a rule cannot be read or can never fire. Warnings leave it at 0.
"""

import sys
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
    from nre.data.texts import read_texts
    from nre.parser.errors import for_console
    from nre.review.lint import lint

    book = read_rule_book(args.rules, args.encoding, rule_options(args))
    problems = lint(book, read_texts(args.texts, **options.reading(args)) if args.texts else None)
    findings = (f"{x.origin.within(args.rules)}: {x.severity}: {x.message}" for x in problems)
    for line in [*describe(book), *findings]:
        print(for_console(line, sys.stdout.encoding))
    count = sum(entry.enabled for entry in book.entries)
    errors = sum(problem.severity == "error" for problem in problems)
    print(f"Rules: {count:,}. Errors: {errors:,}. Warnings: {len(problems) - errors:,}.")
    return int(errors > 0)
