"""A whole module tree as one regex: the quick way on texts too short for backtracking to hurt."""

from collections import Counter
from functools import cached_property, lru_cache

from nre.exact.backtracking import Backtracker
from nre.parser.phrases import fold
from nre.parser.regex.syntax import Syntax
from nre.parser.render import to_syntax
from nre.parser.tree import Find, Leaf, Node
from nre.records import Span

_MAX_GROUPS = 200


class TreePattern(Backtracker):
    def __init__(self, node: Node) -> None:
        super().__init__(to_syntax(node))
        self.node = node

    def spans(self, text: str, *, known_safe: bool = False) -> list[Span] | None:
        marked, leaves = self._marked
        is_safe = known_safe or len(text) <= self.safe_length or self.is_safe(text)
        if not (found := marked.plain.search(text) if is_safe else marked.search_with_limit(text)):
            return None
        groups, spans = found.regs, []
        for group, before, pattern in leaves:
            start, end = groups[group]
            if end > 0 and (start := start - before) < end:
                seen = text[start:end]
                spans.append(
                    Span(
                        start,
                        end,
                        seen,
                        pattern if isinstance(pattern, str) else pattern.get(fold(seen), seen),
                    )
                )
        return spans

    @cached_property
    def has_few_leaves(self) -> bool:
        """`re` copies all of a pattern's groups at each branch, so thousands make `spans` slow."""
        return len(self._marking[1]) <= _MAX_GROUPS

    @cached_property
    def _marking(self) -> tuple[Syntax, list[Leaf | list[str]]]:
        leaves: list[Leaf | list[str]] = []
        return to_syntax(self.node, leaves), leaves

    @cached_property
    def _marked(self) -> tuple[Backtracker, list[tuple[int, int, str | dict[str, str]]]]:
        """The regex with a group for each leaf; each leaf's group, its width before that, and its pattern."""
        syntax, leaves = self._marking
        marked = Backtracker(syntax)
        groups = marked.plain.groupindex
        return marked, [(groups[f"leaf{place}"], *_described(leaf)) for place, leaf in enumerate(leaves)]


def _described(leaf: Leaf | list[str]) -> tuple[int, str | dict[str, str]]:
    if isinstance(leaf, list):
        # Words that differ in case alone are told apart by the text itself.
        counts = Counter(map(fold, leaf))
        return 0, {fold(word): word for word in leaf if counts[fold(word)] == 1}
    return (len(leaf.phrase), leaf.phrase) if isinstance(leaf, Find) else (0, leaf.pattern)


tree_pattern = lru_cache(maxsize=1024)(TreePattern)
