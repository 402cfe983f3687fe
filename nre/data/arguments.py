"""Rules, texts and labels as Python callers give them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from typing import Any

from nre.data.labels import normalise_labels
from nre.data.rule_files import read_rules
from nre.data.source import StrPath
from nre.data.texts import MAX_TEXT_LENGTH, read_labelled
from nre.data.workbooks import check_sheet_names
from nre.errors import NreError
from nre.parser.rules import Rule, RuleOptions, make_rules
from nre.records import LabelledText

Rules = StrPath | Iterable[Rule] | Iterable[tuple[str, str]]
Cases = StrPath | Mapping[str, Any] | Iterable[LabelledText]
RULE_OPTIONS = tuple(field.name for field in fields(RuleOptions))


def as_rules(
    rules: Rules, remembered: RuleOptions | None = None, *, encoding: str | None = None, **changes: Any
) -> list[Rule]:
    """A file or pairs are read with the `remembered` options and the `changes` to them."""
    options = replace(remembered or RuleOptions(), **changes)
    if isinstance(rules, str | os.PathLike):
        if changes.get("sheet"):
            check_sheet_names(options.sheet, [rules])
        return read_rules(rules, encoding, options)
    parsed = list(rules)
    if not parsed:
        raise NreError("There are no rules.")
    if all(isinstance(rule, Rule) for rule in parsed):
        read = [rule for rule in parsed if isinstance(rule, Rule)]
        if replace(read[0].options, **changes) != read[0].options:
            raise NreError(f"These rules are read already. Give {', '.join(changes)} to `read_rules`.")
        return read
    rows = []
    for line, pair in enumerate(parsed, 1):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise NreError(f"Rule {line} is {pair!r}, not a pair of label and rule.")
        rows.append((line, str(pair[0]), pair[1], ()))
    return make_rules(rows, "rules", options)


def given_labels(rules: Iterable[Rule]) -> list[str]:
    """Without those that are only barred."""
    return list(dict.fromkeys(rule.label for rule in rules if rule.role == "gives"))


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


def as_labelled(
    labels: StrPath | Iterable[Any] | None, texts: list[str], rule_labels: list[str]
) -> list[LabelledText]:
    """From a file, from labelled texts, or from one entry for each of the `texts`."""
    if labels is None:
        return []
    if isinstance(labels, str | os.PathLike):
        return read_labelled(labels, rule_labels)
    entries: list[Any] = list(labels)
    if entries and all(isinstance(entry, LabelledText) for entry in entries):
        return entries
    if len(entries) != len(texts):
        raise NreError(
            f"There are {len(texts)} texts and {len(entries)} labels. Give None for an unlabelled text."
        )
    known = normalise_labels(entries, rule_labels)
    return [LabelledText(text, own) for text, own in zip(texts, known, strict=True) if own is not None]


def as_cases(cases: Cases, rule_labels: list[str]) -> list[LabelledText]:
    """From a file, from labelled texts, or from a mapping of each text to its labels."""
    if isinstance(cases, str | os.PathLike):
        return read_labelled(cases, rule_labels)
    if isinstance(cases, Mapping):
        return as_labelled(cases.values(), as_texts(cases), rule_labels)
    listed = list(cases)
    if not all(isinstance(case, LabelledText) for case in listed):
        raise NreError("Give pinned cases as a file, or as a dict from each text to its labels.")
    return listed
