"""Rules and texts as Python callers give them."""

import os
from collections.abc import Iterable

from nre.data.rule_files import read_rules
from nre.data.source import StrPath
from nre.data.texts import MAX_TEXT_LENGTH
from nre.errors import NreError
from nre.parser.rules import Rule, make_rules

Rules = StrPath | Iterable[Rule] | Iterable[tuple[str, str]]


def as_rules(rules: Rules) -> list[Rule]:
    if isinstance(rules, str | os.PathLike):
        return read_rules(rules)
    parsed = list(rules)
    if not parsed:
        raise NreError("There are no rules.")
    if all(isinstance(rule, Rule) for rule in parsed):
        return [rule for rule in parsed if isinstance(rule, Rule)]
    rows = []
    for line, pair in enumerate(parsed, 1):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise NreError(f"Rule {line} is {pair!r}, not a pair of label and rule.")
        rows.append((line, str(pair[0]), pair[1], ()))
    return make_rules(rows, "rules")


def as_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise NreError("Give a list of texts, not one string.")
    listed = list(texts)
    for row, text in enumerate(listed):
        if not isinstance(text, str):
            raise NreError(f"Text {row} is {text!r}, not a string.")
        if len(text) > MAX_TEXT_LENGTH:
            raise NreError(f"Text {row} has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}.")
    return listed
