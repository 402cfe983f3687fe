"""One rule on one text: every module's answer, and the module that stopped the rule."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from nre.exact.symbolic import gap_fits, leaf_spans, run_node
from nre.modules.network import Asker
from nre.modules.outcomes import Path
from nre.modules.paths import Match, Search
from nre.modules.soft import Executor, Trunk
from nre.parser.rpn import action
from nre.parser.rules import Rule
from nre.parser.tree import AndOrdered, Find, Leaf, Node, Or, Program, walk
from nre.review.explain.obstacles import Obstacle

# Lower than in prediction, so that near misses show.
FLOOR = -12.0
YES = 0.5
LONGEST_QUOTE = 40


@dataclass(frozen=True)
class Trace:
    """`program` is the tree that ran, which the neural parser may have rewritten.

    `found` has each node's matches, and `truths` each neural module's own answer, with and without denials.
    Both go by `id`. `shown` is the match that the model itself gave as its reason.
    """

    text: str
    rule: int
    program: Program
    found: dict[int, list[Match]]
    truths: dict[int, list[float]] = field(default_factory=dict)
    shown: Match | None = None

    def matches(self, node: Node) -> list[Match]:
        return self.found.get(id(node), [])

    def own_truth(self, match: Match, *, undenied: bool = False) -> float:
        return self.truths[id(match)][undenied] if match.question else 1.0

    def truth(self, match: Match, *, undenied: bool = False) -> float:
        return math.prod(self.own_truth(part, undenied=undenied) for part in match.parts())

    def accepted(self, node: Node) -> list[Match]:
        """The matches to which every module says yes, best first."""
        matches = [x for x in self.matches(node) if all(self.own_truth(part) >= YES for part in x.parts())]
        return sorted(matches, key=self.truth, reverse=True)

    def nearest(self, node: Node) -> Match | None:
        return max(self.matches(node), key=lambda match: self.truth(match, undenied=True), default=None)

    def answers(self, node: Node, match: Match | None = None) -> Iterator[tuple[Node, Match]]:
        """The match of each node under `node`: its part in `match`, or else its own best."""
        match = match or next(iter(self.accepted(node)), None)
        if shown := match or self.nearest(node):
            yield node, shown
        if isinstance(node, AndOrdered | Or):
            for place, child in enumerate((node.left, node.right)):
                if match and match.node is node:
                    yield from self.answers(child, match.children[place])
                else:
                    yield from self.answers(child, match if match and match.node in walk(child) else None)

    def closeness(self, node: Node) -> float:
        """The share of the node that is in the text. Markers and joins count for less than words."""
        present, total = self._weighed(node)
        return present / total

    def _weighed(self, node: Node) -> tuple[float, float]:
        best = self.truth(match, undenied=True) if (match := self.nearest(node)) else 0.0
        if isinstance(node, Or):
            return max(self._weighed(node.left), self._weighed(node.right), key=lambda x: x[0] / x[1])
        if isinstance(node, AndOrdered):
            left, right = self._weighed(node.left), self._weighed(node.right)
            return left[0] + right[0] + 0.1 * best, left[1] + right[1] + 0.1
        weight = 1.0 if isinstance(node, Find) and node.can_go_soft else 0.1
        return weight * best, weight

    def obstacle(self, node: Node) -> Obstacle | None:
        """The first module under `node` that says no, and why; None if the node matches."""
        if self.accepted(node):
            return None
        if isinstance(node, Or):
            return self.obstacle(max(node.left, node.right, key=self.closeness))
        if isinstance(node, AndOrdered):
            return self.obstacle(node.left) or self.obstacle(node.right) or self._misplaced(node)
        if (best := self.nearest(node)) is None:
            return Obstacle("not_found", (action(node),), node=node)
        if self.truth(best, undenied=True) >= YES:
            return Obstacle("negated", (action(node), self.quote(best)), node=node)
        return Obstacle("unlike", (action(node), self.quote(best)), (self.truth(best),), node)

    def _misplaced(self, node: AndOrdered) -> Obstacle:
        lefts, rights = (
            sorted(self.accepted(x), key=lambda match: match.end) for x in (node.left, node.right)
        )
        if not (later := [right for right in rights if right.start >= lefts[0].end]):
            return Obstacle("order", (self.quote(lefts[0]), self.quote(rights[-1])), node=node)
        pairs = (([left for left in lefts if left.end <= right.start][-1], right) for right in later[:100])
        left, right = min(pairs, key=lambda pair: pair[1].start - pair[0].end)
        both, distance, gap = (self.quote(left), self.quote(right)), right.start - left.end, node.gap
        if gap.maximum is not None and distance > gap.maximum:
            return Obstacle("too_far", both, (distance, gap.maximum), node)
        if distance < gap.minimum:
            return Obstacle("too_near", both, (distance, gap.minimum), node)
        if not gap_fits(gap, self.text, left.end, right.start):
            return Obstacle("gap", (*both, gap.pattern), node=node)
        return Obstacle("doubted", both, node=node)

    def quote(self, match: Match) -> str:
        words, half = self.text[match.start : match.end].strip(), LONGEST_QUOTE // 2
        return words if len(words) <= LONGEST_QUOTE else f"{words[:half]}…{words[-half:]}"


def trace_exactly(rules: Sequence[Rule], index: int, text: str) -> Trace:
    """The symbolic modules' answers. Where a part matches, they are the match that `re` finds."""
    program = rules[index].program
    found: dict[int, list[Match]] = {}
    for part in filter(None, (program.positive, program.negative)):
        found |= _completed(Search(text, _exact_leaves(part, text)), part)
    return Trace(text, index, program, found)


def _exact_leaves(part: Node, text: str) -> Callable[[Leaf], list[Match]]:
    spans = run_node(part, text)

    def matches(leaf: Leaf) -> list[Match]:
        places = leaf_spans(leaf, text)
        if spans is not None:
            pattern = leaf.phrase if isinstance(leaf, Find) else leaf.pattern
            edges = {0, len(text), *(edge for span in spans for edge in (span.start, span.end))}
            empty = sorted((x for x in places if x[0] == x[1]), key=lambda x: x[0] not in edges)
            places = [(span.start, span.end) for span in spans if span.pattern == pattern] + empty
        return [Match(start, end, 0.0, leaf) for start, end in places]

    return matches


@torch.no_grad()
def trace_softly(
    executor: Executor, rules: Sequence[int], text: str, trunk: Trunk | None, reason: Path | None = None
) -> list[Trace]:
    """The neural modules' answers for some rules, and for the match that the model gave as a `reason`."""
    [tags], _ = executor.finder.tag([text], np.ones((1, len(executor.finder.phrases)), dtype=bool))
    truths: dict[int, list[float]] = {}
    traces = []
    for rule in rules:
        program = executor.rules[rule].program
        found: dict[int, list[Match]] = {}
        for part, letter in ((program.positive, "P"), (program.negative, "N")):
            found |= (
                _completed(replace(executor.search(rule, tags, letter), floor=FLOOR), part) if part else {}
            )
        shown = reason.positive if reason and reason.rule == rule else None
        traces.append(Trace(text, rule, program, found, truths, shown))
    matches = [match for trace in traces for own in trace.found.values() for match in own]
    matches += reason.positive.parts() if reason else ()
    asker = Asker()
    if rows := {id(match): asker.add(0, match)[-1] for match in matches if match.question}:
        tokens, states = executor.soft.read([text], trunk)
        answers = executor.soft.answer(asker.questions(tokens), tokens, states).sigmoid().tolist()
        truths |= {key: answers[row] for key, row in rows.items()}
    return traces


def _completed(search: Search, root: Node) -> dict[int, list[Match]]:
    """Also run what a search skips after an earlier module has failed."""
    for node in reversed(list(walk(root))):
        if id(node) not in search.found:
            search.run(node)
    return search.found
