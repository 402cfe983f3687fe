"""The options that say how a rule file is read, and reading one for a command."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nre.data.source import StrPath
    from nre.parser.rules import Rule, RuleOptions

_MOST_FINDINGS = 10
_SWITCHES = {
    "ignore-case": "upper and lower case are the same",
    "whole-words": "a match cannot start or end inside a word; Chinese needs no spaces",
    "literal": "rules are plain text, not regexes",
    "first-match": "only the first rule that fires gives its label",
}


def add_rule_options(parser: ArgumentParser) -> None:
    """All but `--sheet` and `--encoding`, which serve the texts too."""
    group = parser.add_argument_group("how the rules are read (a model remembers these)")
    for name, meaning in _SWITCHES.items():
        group.add_argument(f"--{name}", action=BooleanOptionalAction, help=meaning)
    group.add_argument(
        "--dialect", choices=("python", "java", "pcre", "js"), help="whose regex syntax (default: python)"
    )


def rule_options(args: Namespace, remembered: RuleOptions | None = None) -> RuleOptions:
    """What the command line says, and otherwise what a model remembers."""
    from dataclasses import fields, replace

    from nre.parser.rules import RuleOptions

    given = {field.name: getattr(args, field.name, None) for field in fields(RuleOptions)}
    changes = {name: value for name, value in given.items() if value not in (None, [])}
    return replace(remembered or RuleOptions(), **changes)


def load_rules(args: Namespace, path: StrPath, remembered: RuleOptions | None = None) -> list[Rule]:
    """The rules at `path`. How they were read, and what looks misread, go to standard error."""
    from nre.data.rule_books.book import read_rule_book
    from nre.data.rule_books.description import describe
    from nre.parser.errors import for_console
    from nre.review.misreadings import misreadings

    book = read_rule_book(path, getattr(args, "encoding", None), rule_options(args, remembered))
    rules = book.rules()
    findings = [
        f"{entry.origin.within(path)}: warning: {message}"
        for entry in [*book.entries, *book.named]
        for message in misreadings(entry, book)
    ]
    if len(findings) > _MOST_FINDINGS:
        findings[_MOST_FINDINGS:] = [f"`nre lint` shows all {len(findings):,} such warnings."]
    for line in [*describe(book), *findings]:
        print(for_console(line, sys.stderr.encoding), file=sys.stderr)
    return rules
