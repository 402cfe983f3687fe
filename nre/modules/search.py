"""The best places for a tree in one text, given where its Finds may stand."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter, mul
from typing import NamedTuple

from nre.exact.symbolic import gap_fits
from nre.modules.ordered import distance_marks
from nre.parser.tree import AndOrdered, Leaf, Node, Or

BEAM = 24
NEAREST = 3


class Match(NamedTuple):
    """`score` is a log truth value; `bare_score` is what it would be but for opposites and negation.

    A match that a neural module decided has that module's `features`; a Find's also has its `window`.
    """

    start: int
    end: int
    score: float
    bare_score: float
    node: Node
    children: tuple["Match", ...] = ()
    features: Sequence[float] | None = None
    window: int | None = None

    @property
    def own_truth(self) -> float:
        """The answer of this module alone."""
        return math.exp(self.score - sum(child.score for child in self.children))

    def parts(self) -> Iterator["Match"]:
        for child in self.children:
            yield from child.parts()
        yield self


def log_sigmoid(logit: float) -> float:
    return min(logit, 0.0) - math.log1p(math.exp(-abs(logit)))


@dataclass
class Search:
    """`ordered_weights` are those of the neural And_Ordered, or None for the symbolic one."""

    text: str
    leaf_matches: Callable[[Leaf], list[Match]]
    ordered_weights: Sequence[float] | None
    sentence: float
    floor: float
    found: dict[int, list[Match]] = field(default_factory=dict)

    def run(self, node: Node) -> list[Match]:
        """Every node that runs leaves its matches in `found`, under its `id`."""
        if isinstance(node, Or):
            matches = self.run(node.left) + self.run(node.right)
        elif isinstance(node, AndOrdered):
            lefts = self.run(node.left)
            pairs = _pairs(lefts, self.run(node.right)) if lefts else ()
            matches = [match for left, right in pairs if (match := self._join(node, left, right))]
            if len(matches) > BEAM:
                matches = sorted(matches, key=attrgetter("bare_score"), reverse=True)[:BEAM]
        else:
            matches = self.leaf_matches(node)
        self.found[id(node)] = matches
        return matches

    def _join(self, node: AndOrdered, left: Match, right: Match) -> Match | None:
        bare_score, own, features = left.bare_score + right.bare_score, 0.0, None
        if bare_score < self.floor:
            return None
        if self.ordered_weights is None:
            if not gap_fits(node.gap, self.text, left.end, right.start):
                return None
        elif marks := distance_marks(node.gap, self.text, left.end, right.start):
            features = (*marks, math.exp(left.bare_score), math.exp(right.bare_score), self.sentence)
            own = log_sigmoid(sum(map(mul, features, self.ordered_weights)))
        else:
            return None
        if bare_score + own < self.floor:
            return None
        score = left.score + right.score + own
        return Match(left.start, right.end, score, bare_score + own, node, (left, right), features)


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
