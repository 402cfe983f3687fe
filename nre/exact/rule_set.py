"""Which of many rules match each text, exactly as under `re`, only faster."""

from collections.abc import Iterator, Sequence

from nre.exact.prefilter import Prefilter
from nre.exact.symbolic import RuleTimeout, run_node
from nre.exact.tree_pattern import TreePattern, tree_pattern
from nre.parser.errors import printable
from nre.parser.render import to_syntax
from nre.parser.rules import Rule
from nre.parser.tree import Node
from nre.records import Span

_TEXTS_PER_PASS = 1024


class _Patterns(dict[int, TreePattern]):
    """One part of each rule as a regex, compiled when a text first needs it."""

    def __init__(self, nodes: Sequence[Node | None]) -> None:
        self.nodes = nodes

    def __missing__(self, index: int) -> TreePattern:
        node = self.nodes[index]
        assert node is not None
        return self.setdefault(index, tree_pattern(node))


class RuleSet:
    """A prefilter picks candidate rules. `re` checks them where it cannot be slow, else the modules do."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self._prefilter = Prefilter([to_syntax(rule.program.positive) for rule in rules])
        self._positives = _Patterns([rule.program.positive for rule in rules])
        self._negatives = _Patterns([rule.program.negative for rule in rules])

    def hits(self, texts: Sequence[str]) -> Iterator[tuple[int, list[int], list[int]]]:
        """For each text that some rule matches: its row, the rules that fire, and the vetoed ones."""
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

    def spans(self, index: int, text: str) -> list[Span] | None:
        """Where the leaves of a rule's positive part match; None if that part does not."""
        pattern = self._positives[index]
        if len(text) <= pattern.safe_length:
            return pattern.spans(text)
        return self._run_modules(index, self._positives, text, None)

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
            raise RuleTimeout(f"The rule on {rule.place}, {printable(rule.typed)},", row) from None
