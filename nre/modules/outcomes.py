"""What the modules say about some texts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nre.modules.paths import CERTAIN, Match
from nre.parser.tree import Find
from nre.records import Span


class Path(NamedTuple):
    """One way in which a rule matches a text, and the best soft match of its veto."""

    row: int
    column: int
    rule: int
    positive: Match
    negative: Match | None

    @property
    def is_exact(self) -> bool:
        return not any(is_doubted(part) or _is_accepted(part) for part in self.positive.parts())

    @property
    def is_accepted(self) -> bool:
        """Whether the regex would match if it had the owner's stand-ins."""
        parts = list(self.positive.parts())
        return any(map(_is_accepted, parts)) and not any(map(is_doubted, parts))


def _is_accepted(match: Match) -> bool:
    return match.question is not None and match.question.prior == CERTAIN


def is_doubted(match: Match) -> bool:
    """Whether the regex would refuse this node's part, even with the owner's stand-ins."""
    return match.question is not None and (
        bool(match.question.marks[1]) if match.children else not _is_accepted(match)
    )


@dataclass(frozen=True, slots=True)
class Outcome:
    """A rule's best match in a text. It `fires` if each of its modules says yes, and one of its veto's no."""

    path: Path
    truth: float
    fires: bool

    @property
    def rule(self) -> int:
        return self.path.rule

    def spans(self, text: str) -> list[Span]:
        return spans_of(self.path.positive, text)


def spans_of(match: Match, text: str) -> list[Span]:
    return [
        Span(
            x.start,
            x.end,
            text[x.start : x.end],
            x.node.phrase if isinstance(x.node, Find) else getattr(x.node, "pattern", ""),
        )
        for x in match.parts()
        if not x.children and x.start < x.end
    ]


@dataclass(frozen=True)
class SoftMatches:
    """Arrays are [texts, labels]. `outcomes` has the best outcome of each (row, column) that has one.

    `contrary` is how well the text says a rule's opposite or denies it. Where `accepted`, a rule matches
    through the owner's own entries of the phrase book, which is as good as a hit.
    """

    truth: np.ndarray
    contrary: np.ndarray
    accepted: np.ndarray
    outcomes: dict[tuple[int, int], Outcome]

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> SoftMatches:
        return cls(np.zeros(shape, np.float32), np.zeros(shape, np.float32), np.zeros(shape, bool), {})

    def select(self, rows: np.ndarray) -> SoftMatches:
        places = {row: place for place, row in enumerate(rows.tolist())}
        outcomes = {(places[row], column): x for (row, column), x in self.outcomes.items() if row in places}
        return SoftMatches(self.truth[rows], self.contrary[rows], self.accepted[rows], outcomes)
