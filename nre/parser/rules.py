"""One line of a rule file."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from nre.errors import NreError
from nre.parser.errors import RuleSyntaxError
from nre.parser.symbolic import parse_rule, split_rule
from nre.parser.tree import Program

RuleRow = tuple[int, str, str, tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Rule:
    """`source` is `positive@@negative` as typed; `line` counts from 1."""

    label: str
    source: str
    line: int
    program: Program
    notes: tuple[str, ...] = ()


def make_rule(line: int, label: str, source: str, notes: tuple[str, ...] = ()) -> Rule:
    if not label.strip():
        raise RuleSyntaxError("the rule has no label. Start the line with a label and a tab.", source, 0)
    if not any(split_rule(source)):
        raise RuleSyntaxError(
            "no rule after the label. Put a tab between the two, or # before a comment.", source, 0
        )
    return Rule(label, source, line, parse_rule(source), tuple(notes))


def make_rules(rows: Iterable[RuleRow], origin: str) -> list[Rule]:
    """Parse rows of line, label, source and notes. One error reports every broken rule."""
    rules, problems = [], []
    for row in rows:
        try:
            rules.append(make_rule(*row))
        except RuleSyntaxError as error:
            problems.append(f"{origin}:{row[0]}: {error}")
    if problems:
        raise NreError("\n".join(problems))
    return rules


def rules_to_document(rules: Iterable[Rule]) -> list[Any]:
    """The rules as a model folder holds them."""
    return [(rule.line, rule.label, rule.source, rule.notes) for rule in rules]


def rules_from_document(document: list[Any]) -> list[Rule]:
    return make_rules(document, "rules.json")
