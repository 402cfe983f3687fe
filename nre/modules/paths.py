"""The ways in which a tree can stand in one text, given where its Finds may stand."""

from __future__ import annotations

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter, mul
from typing import NamedTuple

from nre.exact.symbolic import gap_fits
from nre.parser.tree import AndOrdered, Gap, Leaf, Node, Or
from nre.text.markers import TAG

# And_Ordered's marks, and the weight of each in its prior.
MARKS = {
    "always": 4.0,
    "misfit": -2.0,  # the regex would not accept what stands between
    "excess": -3.0,  # how far the distance is outside the gap's bounds, against their size
    "new_clause": -4.0,
    "distance": -0.1,
    "left_tag": 0.0,  # the children's truths, as far as the search knows them
    "right_tag": 0.0,
}
SLACK = 40
BEAM = 24
NEAREST = 3
CERTAIN = 12.0
_PUNCTUATION = re.compile(r"[,.;!?，。；！？\n]")


class Question(NamedTuple):
    """What a neural module is asked. Its trained layers can lower `prior`, or raise it by up to `lift`.

    `denial` is what an opposite or a negation takes off. `entry` counts the book's stand-ins from 1.
    """

    prior: float
    lift: float
    denial: float = 0.0
    entry: int = 0
    marks: Sequence[float] = (0.0,) * len(MARKS)


class Match(NamedTuple):
    """A node's place in a text. `score` is a log truth from the priors, by which the search ranks."""

    start: int
    end: int
    score: float
    node: Node
    children: tuple[Match, ...] = ()
    question: Question | None = None

    def parts(self) -> Iterator[Match]:
        for child in self.children:
            yield from child.parts()
        yield self


def log_sigmoid(logit: float) -> float:
    return min(logit, 0.0) - math.log1p(math.exp(-abs(logit)))


def distance_marks(gap: Gap, text: str, start: int, end: int) -> tuple[float, ...] | None:
    """The first five marks; None if the order is wrong, or a misfit is long or hides a marker."""
    distance = end - start
    if distance < 0 and not (distance == -1 and text[end].isspace()):
        return None
    marked_distance = math.log1p(max(distance, 0))
    if distance >= 0 and gap_fits(gap, text, start, end):
        return 1.0, 0.0, 0.0, 0.0, marked_distance
    if distance > (gap.maximum or 0) + SLACK or TAG.search(text, start, end):
        return None
    longest = math.inf if gap.maximum is None else gap.maximum
    excess = math.log1p(max(distance - longest, gap.minimum - distance, 0) / ((gap.maximum or 0) + 5))
    return 1.0, 1.0, excess, float(bool(_PUNCTUATION.search(text, start, end))), marked_distance


@dataclass
class Search:
    """`weights` are those of the neural And_Ordered's prior, or None for the symbolic module."""

    text: str
    tags: Callable[[Leaf], list[Match]]
    weights: Sequence[float] | None = None
    floor: float = -math.inf
    lift: float = 0.0
    found: dict[int, list[Match]] = field(default_factory=dict)

    def run(self, node: Node) -> list[Match]:
        """Every node that runs leaves its matches in `found`, under its `id`."""
        if isinstance(node, AndOrdered):
            lefts = self.run(node.left)
            pairs = _pairs(lefts, self.run(node.right)) if lefts else ()
            matches = [match for left, right in pairs if (match := self._join(node, left, right))]
            if len(matches) > BEAM:
                matches = best_first(matches)[:BEAM]
        elif isinstance(node, Or):
            matches = self.run(node.left) + self.run(node.right)
        else:
            matches = self.tags(node)
        self.found[id(node)] = matches
        return matches

    def _join(self, node: AndOrdered, left: Match, right: Match) -> Match | None:
        score, question = left.score + right.score, None
        if score < self.floor or right.start < left.end - 1:
            return None
        if self.weights is None:
            if not gap_fits(node.gap, self.text, left.end, right.start):
                return None
        elif marks := distance_marks(node.gap, self.text, left.end, right.start):
            marks += (math.exp(left.score), math.exp(right.score))
            question = Question(sum(map(mul, marks, self.weights)), self.lift, marks=marks)
            score += log_sigmoid(question.prior)
        else:
            return None
        return (
            None if score < self.floor else Match(left.start, right.end, score, node, (left, right), question)
        )


def best_first(matches: list[Match]) -> list[Match]:
    return sorted(matches, key=attrgetter("score"), reverse=True)


def _pairs(lefts: list[Match], rights: list[Match]) -> list[tuple[Match, Match]]:
    """All pairs of a few matches. Of many, each meets its nearest partners, so long texts stay linear."""
    if len(lefts) * len(rights) <= BEAM:
        return [(left, right) for left in lefts for right in rights]
    if len(lefts) <= len(rights):
        rights = sorted(rights, key=attrgetter("start"))
        starts = [right.start for right in rights]
        return [
            (x, y) for x in lefts for at in [bisect_left(starts, x.end)] for y in rights[at : at + NEAREST]
        ]
    lefts = sorted(lefts, key=attrgetter("end"))
    ends = [left.end for left in lefts]
    return [
        (x, y)
        for y in rights
        for at in [bisect_right(ends, y.start)]
        for x in lefts[max(at - NEAREST, 0) : at]
    ]
