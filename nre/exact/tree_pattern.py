"""A whole module tree as one regex: the quick way on texts too short for backtracking to hurt."""

from functools import cached_property, lru_cache

from nre.exact.backtracking import Backtracker
from nre.parser.render import to_syntax
from nre.parser.tree import Find, Leaf, Node
from nre.records import Span


class TreePattern(Backtracker):
    def __init__(self, node: Node) -> None:
        super().__init__(to_syntax(node))
        self.node = node

    def spans(self, text: str) -> list[Span] | None:
        marked, leaves = self._marked
        if not (found := marked.search(text)):
            return None
        groups, spans = found.regs, []
        for group, before, pattern in leaves:
            start, end = groups[group]
            if end > 0 and (start := start - before) < end:
                spans.append(Span(start, end, text[start:end], pattern))
        return spans

    @cached_property
    def _marked(self) -> tuple[Backtracker, list[tuple[int, int, str]]]:
        """The regex with a group for each leaf; each leaf's group, its width before that, and its pattern."""
        leaves: list[Leaf] = []
        marked = Backtracker(to_syntax(self.node, leaves), self.safe_length)
        groups = [marked.plain.groupindex[f"leaf{place}"] for place in range(len(leaves))]
        return marked, [
            (group, len(leaf.phrase), leaf.phrase) if isinstance(leaf, Find) else (group, 0, leaf.pattern)
            for group, leaf in zip(groups, leaves, strict=True)
        ]


tree_pattern = lru_cache(maxsize=1024)(TreePattern)
