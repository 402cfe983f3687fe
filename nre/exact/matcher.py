"""Run a whole rule file exactly as `re` would, only faster."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nre.exact.prefilter import Prefilter
from nre.exact.symbolic import RuleTimeout, run_node
from nre.exact.tree_pattern import TreePattern, tree_pattern
from nre.parser.errors import printable
from nre.parser.render import to_syntax
from nre.parser.rules import Rule
from nre.parser.tree import Node
from nre.records import Evidence, Prediction, Span

_TEXTS_PER_PASS = 1024


@dataclass(slots=True)
class Firings:
    """Indices into the rules, ascending. A rule is vetoed where both of its parts match."""

    fired: list[int]
    vetoed: list[int]


class _Patterns(dict[int, TreePattern]):
    """One part of each rule as a regex, compiled when a text first needs it."""

    def __init__(self, nodes: Sequence[Node | None]) -> None:
        self.nodes = nodes

    def __missing__(self, index: int) -> TreePattern:
        node = self.nodes[index]
        assert node is not None
        return self.setdefault(index, tree_pattern(node))


class Matcher:
    """A prefilter picks candidate rules. `re` checks them where it cannot be slow, else the modules do."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = self.all_rules = list(rules)
        self.labels = list(dict.fromkeys(rule.label for rule in self.rules))
        self._prefilter = Prefilter([to_syntax(rule.program.positive) for rule in self.rules])
        self._positives = _Patterns([rule.program.positive for rule in self.rules])
        self._negatives = _Patterns([rule.program.negative for rule in self.rules])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rules,)

    def run(self, texts: Sequence[str]) -> list[Firings]:
        """Do not change the results: the texts that no rule matches share one, which spares the collector."""
        firings = [Firings([], [])] * len(texts)
        for row, fired, vetoed in self._hits(texts):
            firings[row] = Firings(fired, vetoed)
        return firings

    def spans(self, rule_index: int, text: str) -> list[Span]:
        """Where the leaves of a rule's positive part match; empty if that part does not."""
        pattern = self._positives[rule_index]
        if len(text) <= pattern.safe_length:
            return pattern.spans(text) or []
        return self._run_modules(rule_index, self._positives, text, None) or []

    def predict(self, texts: Sequence[str], *, single_label: bool = False) -> list[Prediction]:
        """Each label's evidence is its first firing rule."""
        predictions = [Prediction([], []) for _ in texts]
        for row, fired, _ in self._hits(texts):
            if single_label and len(fired) > 1:
                votes = Counter(self.rules[index].label for index in fired)
                fired = [max(fired, key=lambda index: votes[self.rules[index].label])]
            prediction = predictions[row]
            for index in fired:
                rule = self.rules[index]
                if rule.label not in prediction.labels:
                    prediction.labels.append(rule.label)
                    spans = self.spans(index, texts[row])
                    prediction.evidence.append(Evidence(rule.label, 1.0, "exact", rule.line, spans))
        return predictions

    def _hits(self, texts: Sequence[str]) -> Iterator[tuple[int, list[int], list[int]]]:
        positives, negatives = self._positives, self._negatives
        for offset in range(0, len(texts), _TEXTS_PER_PASS):
            batch = texts[offset : offset + _TEXTS_PER_PASS]
            for place, candidates in self._prefilter.candidates(batch).items():
                text, row = batch[place], offset + place
                fired: list[int] = []
                vetoed: list[int] = []
                for index in candidates:
                    if self._matches(index, positives, text, row):
                        is_vetoed = negatives.nodes[index] and self._matches(index, negatives, text, row)
                        (vetoed if is_vetoed else fired).append(index)
                if fired or vetoed:
                    yield row, fired, vetoed

    def _matches(self, index: int, part: _Patterns, text: str, row: int) -> bool:
        pattern = part[index]
        if len(text) <= pattern.safe_length:
            return pattern.plain.search(text) is not None
        if part is self._positives and not self._prefilter.admits(index, text):
            return False
        return self._run_modules(index, part, text, row) is not None

    def _run_modules(self, index: int, part: _Patterns, text: str, row: int | None) -> list[Span] | None:
        node, rule = part.nodes[index], self.rules[index]
        assert node is not None
        try:
            return run_node(node, text)
        except RuleTimeout:
            raise RuleTimeout(f"The rule on line {rule.line}, {printable(rule.source)},", row) from None
