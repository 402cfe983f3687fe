"""A rule, with all that its owner said about it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, NamedTuple

from nre.errors import NreError
from nre.parser.errors import RuleSyntaxError
from nre.parser.options import RuleOptions as RuleOptions
from nre.parser.symbolic import parse_rule, split_rule
from nre.parser.translation import python_source
from nre.parser.tree import Program

EVERY_LABEL = "*"

Role = Literal["gives", "bars", "allows"]
MARKS: dict[Role, str] = {"gives": "", "bars": "!", "allows": "~"}

RuleRow = tuple[int, str, str, tuple[str, ...]]


class RuleLocation(NamedTuple):
    """Where a rule is typed, and how. Rows and columns count from 1; a column of 0 means no cell.

    `file` is set within a folder, and `sheet` within a workbook.
    """

    file: str = ""
    sheet: str = ""
    row: int = 0
    column: int = 0
    text: str = ""
    veto_column: int = 0
    veto_text: str = ""

    def within(self, path: object) -> str:
        """As messages start: `rules.tsv:3`, `lists/spam.txt:3` or `rules.xlsx[Theft]:3`."""
        file = f"{str(path).rstrip('/')}/{self.file}" if self.file else path
        return f"{file}[{self.sheet}]:{self.row}" if self.sheet else f"{file}:{self.row}"


@dataclass(frozen=True, slots=True)
class Rule:
    """`source` is `positive@@negative` in Python's syntax, with the options and named lists worked in.

    `line` counts from 1, and no two rules of one book share it. `allow` is a regex whose matches cancel the
    hits that they overlap. The lowest `priority` ranks highest.
    """

    label: str
    source: str
    line: int
    program: Program
    notes: tuple[str, ...] = ()
    id: str | None = None
    options: RuleOptions = field(default_factory=RuleOptions)
    role: Role = "gives"
    priority: float | None = None
    allow: str = ""
    origin: RuleLocation = field(default=RuleLocation(), compare=False)

    @property
    def marked_label(self) -> str:
        return MARKS[self.role] + self.label

    @property
    def typed(self) -> str:
        """The rule as its owner wrote it."""
        text, veto = self.origin.text or self.source, self.origin.veto_text
        return f"{text}@@{veto}" if veto else text

    @property
    def place(self) -> str:
        """The rule's name in a sentence: `line 3`, or `Theft row 3 (DQ-001)`."""
        origin = self.origin
        part = " ".join(filter(None, (origin.file, origin.sheet)))
        place = f"{part} {'row' if origin.sheet else 'line'} {origin.row or self.line}".lstrip()
        return f"{place} ({self.id})" if self.id else place

    def with_source(self, source: str) -> Rule:
        """The same rule with another regex, in Python's syntax and taken as it stands."""
        origin = self.origin._replace(text="", veto_text="")
        return replace(self, source=source, program=parse_rule(source), origin=origin)


def split_label(marked: str) -> tuple[Role, str]:
    """`!theft` bars the label `theft`, and `~theft` is its allow-list."""
    for role in ("bars", "allows"):
        if marked.startswith(MARKS[role]) and marked[1:].strip():
            return role, marked[1:].strip()
    return "gives", marked


def make_rule(
    line: int, label: str, source: str, notes: tuple[str, ...] = (), options: RuleOptions | None = None
) -> Rule:
    if not label.strip():
        raise RuleSyntaxError("the rule has no label. Start the line with a label and a tab.", source, 0)
    if not any(split_rule(source)):
        raise RuleSyntaxError(
            "no rule after the label. Put a tab between the two, or # before a comment.", source, 0
        )
    (role, label), options = split_label(label), options or RuleOptions()
    origin, source = RuleLocation(row=line, text=source), python_source(source, options)
    return Rule(label, source, line, parse_rule(source), tuple(notes), None, options, role, origin=origin)


def make_rules(rows: Iterable[RuleRow], origin: str, options: RuleOptions | None = None) -> list[Rule]:
    """Parse rows of line, label, source and notes. One error reports every broken rule."""
    rules, problems = [], []
    for row in rows:
        try:
            rules.append(make_rule(*row, options))
        except RuleSyntaxError as error:
            problems.append(f"{origin}:{row[0]}: {error}")
    if problems:
        raise NreError("\n".join(problems))
    return rules


def rules_to_document(rules: Iterable[Rule]) -> list[Any]:
    """The rules as a model folder holds them: line, label, source, notes and the rest by name."""
    document = []
    for rule in rules:
        options = {name: value for name, value in asdict(rule.options).items() if value}
        rest = {"id": rule.id, "role": rule.role, "priority": rule.priority, "allow": rule.allow}
        rest |= {"options": options, "origin": list(rule.origin)}  # type: ignore[dict-item]
        document.append((rule.line, rule.label, rule.source, rule.notes, rest))
    return document


def rules_from_document(document: list[Any]) -> list[Rule]:
    rules = []
    for line, label, source, notes, *more in document:
        rest = dict(*more)
        rest["options"] = RuleOptions(**rest.get("options", {}))
        rest["origin"] = RuleLocation(*rest.get("origin", ("", "", line)))
        rules.append(Rule(label, source, line, parse_rule(source), tuple(notes), **rest))
    return rules
