"""Which of many rules match each text, exactly as under `re`, only faster."""

from collections.abc import Collection, Sequence
from functools import cached_property

from nre.exact.prefilter import Prefilter
from nre.exact.pruning import Pruner
from nre.exact.searching import quick_search
from nre.exact.symbolic import RuleTimeout, run_node
from nre.exact.tree_pattern import TreePattern
from nre.parser.errors import printable
from nre.parser.render import to_syntax
from nre.parser.rules import Rule
from nre.parser.tree import Node
from nre.records import Span

# The rules that match one text, in order. A vetoed rule stands as `~index`.
Hits = tuple[int, ...]

_TEXTS_PER_PASS = 4096


class _Part:
    """One side of a rule. `re` runs it where it cannot be slow, and the modules elsewhere."""

    def __init__(self, node: Node) -> None:
        self.node, self.pattern = node, TreePattern(node)
        self.limit = self.pattern.safe_length
        self.search = quick_search(to_syntax(node)) or self.pattern.plain.search

    @cached_property
    def pruner(self) -> Pruner:
        return Pruner(self.node)

    def matching(self, rows: Collection[int], texts: Sequence[str], longest: int) -> list[int]:
        """The rows whose texts match."""
        if longest > self.limit and (long := [row for row in rows if len(texts[row]) > self.limit]):
            found = [row for row in sorted(long) if self._matches_long(texts[row], row)]
            return found + self.matching(set(rows).difference(long), texts, -1)
        search = self.search
        return [row for row in rows if search(texts[row])]

    def _matches_long(self, text: str, row: int) -> bool:
        return (self.search(text) if self.pattern.is_safe(text) else self.by_modules(text, row)) is not None

    def spans(self, text: str) -> list[Span] | None:
        if self.pattern.has_few_leaves and (len(text) <= self.limit or self.pattern.is_safe(text)):
            return self.pattern.spans(text, known_safe=True)
        return self.by_modules(text, None)

    def by_modules(self, text: str, row: int | None) -> list[Span] | None:
        try:
            return run_node(node, text) if (node := self.pruner.prune(text)) else None
        except RuleTimeout as error:
            raise RuleTimeout(error.rule, row) from None


class _Parts(dict[int, _Part]):
    """Each is compiled when a text first needs it."""

    def __init__(self, nodes: Sequence[Node | None]) -> None:
        self.nodes = nodes

    def __missing__(self, index: int) -> _Part:
        node = self.nodes[index]
        assert node is not None
        return self.setdefault(index, _Part(node))


class RuleSet:
    """A prefilter picks the texts that each rule could match, and only those are tried."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rules = rules
        self._prefilter = Prefilter([to_syntax(rule.program.positive) for rule in rules])
        self._positives = _Parts([rule.program.positive for rule in rules])
        self._negatives = _Parts([rule.program.negative for rule in rules])

    def hits(self, texts: Sequence[str]) -> list[Hits]:
        hits: list[Hits] = []
        for offset in range(0, len(texts), _TEXTS_PER_PASS):
            hits += self._pass(texts[offset : offset + _TEXTS_PER_PASS], offset)
        return hits

    def spans(self, index: int, text: str) -> list[Span] | None:
        """Where the leaves of a rule's positive part match; None if that part does not."""
        try:
            return self._positives[index].spans(text)
        except RuleTimeout:
            raise self._timeout(index, None) from None

    def _pass(self, texts: Sequence[str], offset: int) -> list[Hits]:
        # One rule meets all its texts at once, which keeps the loops tight.
        hits: list[Hits] = [()] * len(texts)
        longest = max(map(len, texts))
        for index, candidates in self._prefilter.candidates(texts):
            try:
                rows = self._positives[index].matching(candidates, texts, longest)
                if rows and self._negatives.nodes[index]:
                    vetoed = self._negatives[index].matching(rows, texts, longest)
                    for row in vetoed:
                        hits[row] += (~index,)
                    rows = list(set(rows).difference(vetoed)) if vetoed else rows
            except RuleTimeout as error:
                raise self._timeout(index, offset + (error.row or 0)) from None
            fired = (index,)
            for row in rows:
                hits[row] += fired
        return hits

    def _timeout(self, index: int, row: int | None) -> RuleTimeout:
        rule = self.rules[index]
        return RuleTimeout(f"The rule on {rule.place}, {printable(rule.typed)},", row)
