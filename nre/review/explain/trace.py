"""One rule on one text: every module's answer, and the module that stopped the rule."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

from nre.exact.symbolic import gap_fits, leaf_spans, run_node
from nre.model.engine import Engine, Verdicts
from nre.modules.executor import Outcome
from nre.modules.ordered import doubt_of
from nre.modules.search import Match, Search
from nre.parser.errors import printable
from nre.parser.rpn import action
from nre.parser.rules import Rule
from nre.parser.tree import AndOrdered, Find, Leaf, Node, Or, Program, walk

# Lower than in prediction, so that near misses show.
FLOOR = -6.0
YES = 0.5
LONGEST_QUOTE = 40


@dataclass(frozen=True)
class Trace:
    """`program` is the tree that ran, which the neural parser may have rewritten."""

    text: str
    program: Program
    outcome: Outcome

    def matches(self, node: Node) -> list[Match]:
        return self.outcome.found.get(id(node), [])

    def answers(self, node: Node, match: Match | None = None) -> Iterator[tuple[Node, Match]]:
        """The match of each node under `node`: its part in `match`, or else its own best."""
        match = match or max(self._accepted(node), key=attrgetter("score"), default=None)
        if shown := match or max(self.matches(node), key=attrgetter("bare_score"), default=None):
            yield node, shown
        if isinstance(node, AndOrdered | Or):
            for place, child in enumerate((node.left, node.right)):
                part = match.children[place] if match and match.node is node else None
                yield from self.answers(child, match if match in self.matches(child) else part)

    def closeness(self, node: Node) -> float:
        """The share of the node that is in the text. Markers and joins count for less than words."""
        present, total = self._weighed(node)
        return present / total

    def _weighed(self, node: Node) -> tuple[float, float]:
        best = max((math.exp(match.bare_score) for match in self.matches(node)), default=0.0)
        if isinstance(node, Or):
            return max(self._weighed(node.left), self._weighed(node.right), key=lambda x: x[0] / x[1])
        if isinstance(node, AndOrdered):
            left, right = self._weighed(node.left), self._weighed(node.right)
            return left[0] + right[0] + 0.1 * best, left[1] + right[1] + 0.1
        weight = 1.0 if isinstance(node, Find) and node.can_go_soft else 0.1
        return weight * best, weight

    def obstacle(self, node: Node) -> tuple[Node, str] | None:
        """The first module under `node` that says no, and why; None if the node matches."""
        if self._accepted(node):
            return None
        if isinstance(node, Or):
            return self.obstacle(max(node.left, node.right, key=self.closeness))
        if isinstance(node, AndOrdered):
            return self.obstacle(node.left) or self.obstacle(node.right) or (node, self._misplaced(node))
        best = max(self.matches(node), key=attrgetter("bare_score"), default=None)
        if best is None:
            return node, f"Not found: {action(node)} is not in the text."
        if math.exp(best.bare_score) >= YES:
            return node, f"Denied: {self.quote(best)} is negated, or the opposite of {action(node)}."
        return (
            node,
            f"Not found: the nearest to {action(node)} is {self.quote(best)}, at {best.own_truth:.2f}.",
        )

    def _accepted(self, node: Node) -> list[Match]:
        return [match for match in self.matches(node) if all(x.own_truth >= YES for x in match.parts())]

    def _misplaced(self, node: AndOrdered) -> str:
        lefts, rights = self._accepted(node.left), self._accepted(node.right)
        first = min(lefts, key=attrgetter("end"))
        if not (later := [right for right in rights if right.start >= first.end]):
            return f"Wrong order: {self.quote(first)} must come before {self.quote(rights[-1])}."
        pairs = (
            (max((left for left in lefts if left.end <= right.start), key=attrgetter("end")), right)
            for right in later[:100]
        )
        left, right = min(pairs, key=lambda pair: pair[1].start - pair[0].end)
        both, distance, gap = f"{self.quote(left)} and {self.quote(right)}", right.start - left.end, node.gap
        if gap.maximum is not None and distance > gap.maximum:
            return f"Too far: {both} are {distance:,} characters apart, and the rule allows {gap.maximum:,}."
        if distance < gap.minimum:
            return f"Too near: {both} are {distance:,} characters apart, and the rule needs {gap.minimum:,}."
        if not gap_fits(gap, self.text, left.end, right.start):
            return f"Wrong gap: what stands between {both} does not match {gap.pattern}."
        return f"Doubted: {both} stand as the rule asks, but And_Ordered does not accept them in this text."

    def quote(self, match: Match) -> str:
        words, half = self.text[match.start : match.end].strip(), LONGEST_QUOTE // 2
        shown = words if len(words) <= LONGEST_QUOTE else f"{words[:half]}…{words[-half:]}"
        return f'"{printable(shown)}"'


def trace_exactly(rules: Sequence[Rule], index: int, text: str) -> Trace:
    """The symbolic modules' answers. Where a part matches, they are the match that `re` finds."""
    program = rules[index].program
    found: dict[int, list[Match]] = {}
    best: list[Match | None] = [None, None]
    for place, part in enumerate(filter(None, (program.positive, program.negative))):
        search = Search(text, _exact_leaves(part, text), None, 0.0, FLOOR)
        best[place] = next(iter(search.run(part)), None)
        found |= _completed(search, part)
    positive, negative = best
    truth = float(positive is not None and negative is None)
    return Trace(text, program, Outcome(index, truth, 0.0, positive, negative, found))


def _exact_leaves(part: Node, text: str) -> Callable[[Leaf], list[Match]]:
    spans = run_node(part, text)

    def matches(leaf: Leaf) -> list[Match]:
        places = leaf_spans(leaf, text)
        if spans is not None:
            pattern = leaf.phrase if isinstance(leaf, Find) else leaf.pattern
            edges = {0, len(text), *(edge for span in spans for edge in (span.start, span.end))}
            empty = sorted((x for x in places if x[0] == x[1]), key=lambda x: x[0] not in edges)
            places = [(span.start, span.end) for span in spans if span.pattern == pattern] + empty
        return [Match(start, end, 0.0, 0.0, leaf) for start, end in places]

    return matches


def trace_softly(engine: Engine, verdicts: Verdicts, column: int) -> list[Trace]:
    """The neural modules' answers for each rule of a label, on the verdicts' one text."""
    network = engine.learned.network
    executor = copy.copy(engine.tuned if engine.columns[column] >= 0 else engine.general)
    assert network and executor
    executor.floor = FLOOR
    tagger = executor.tagger(network.readings(verdicts.encoded)[0])
    sentences = verdicts.sentences if engine.columns[column] >= 0 else None
    sentence = None if sentences is None else sentences.item(0, column)
    text, weights = tagger.reading.text, executor.ordered_weights

    def trace(outcome: Outcome) -> Trace:
        program, soft = executor.rules[outcome.rule].program, executor.soft[outcome.rule]
        assert isinstance(outcome.found, dict)
        search = Search(
            text, lambda x: tagger.tag(x, soft), weights, doubt_of(sentence), FLOOR, outcome.found
        )
        _completed(search, program.positive)
        return Trace(text, program, outcome)

    return list(map(trace, executor.run(tagger, executor.by_label[engine.matcher.labels[column]], sentence)))


def _completed(search: Search, root: Node) -> dict[int, list[Match]]:
    """Also run what the search skipped after an earlier module had failed."""
    for node in reversed(list(walk(root))):
        if id(node) not in search.found:
            search.run(node)
    return search.found
