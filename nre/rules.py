"""One line of a rule file."""

from dataclasses import dataclass

from nre.parser.tree import Program


@dataclass(frozen=True, slots=True)
class Rule:
    """`source` is `positive@@negative` as typed; `line` counts from 1."""

    label: str
    source: str
    line: int
    program: Program
    notes: tuple[str, ...] = ()
