"""Cut a module tree down to the branches whose words a text holds, however long its word lists are."""

from collections import defaultdict
from collections.abc import Callable

from ahocorasick_rs import BytesAhoCorasick

from nre.parser.phrases import fold
from nre.parser.tree import AndOrdered, Find, Node, Or, alternatives, any_of

# Given the numbers of the words that are present: what is left of a tree, or None if it cannot match.
_Prune = Callable[[set[int]], Node | None]


class Pruner:
    def __init__(self, node: Node) -> None:
        self._words: dict[bytes, int] = {}
        self._prune = self._plan(node)
        self._automaton = BytesAhoCorasick(list(self._words))

    def prune(self, text: str) -> Node | None:
        hits = self._automaton.find_matches_as_indexes(_folded(text), overlapping=True)
        return self._prune({word for word, _, _ in hits})

    def _plan(self, node: Node) -> _Prune:
        if isinstance(node, Or):
            return self._plan_choice(alternatives(node))
        if isinstance(node, AndOrdered):
            left, right, gap = self._plan(node.left), self._plan(node.right), node.gap
            return lambda words: (
                ((x := left(words)) and (y := right(words)) and AndOrdered(x, y, gap)) or None
            )
        word = self._required(node)
        return lambda words: node if word is None or word in words else None

    def _plan_choice(self, branches: list[Node]) -> _Prune:
        plans, waiting = [self._plan(branch) for branch in branches], defaultdict(list)
        for place, branch in enumerate(branches):
            waiting[self._required(branch)].append(place)
        always = waiting.pop(None, [])

        def prune(words: set[int]) -> Node | None:
            places = sorted([*always, *(place for word in words for place in waiting.get(word, ()))])
            kept = [branch for place in places if (branch := plans[place](words))]
            return any_of(kept) if kept else None

        return prune

    def _required(self, node: Node) -> int | None:
        """A word that every match of the tree holds, if one is plain to see."""
        if isinstance(node, AndOrdered):
            return self._required(node.right) if (left := self._required(node.left)) is None else left
        is_word = isinstance(node, Find) and node.phrase
        return self._words.setdefault(_folded(is_word), len(self._words)) if is_word else None


def _folded(text: str) -> bytes:
    return fold(text).encode("utf-8", "surrogatepass")
