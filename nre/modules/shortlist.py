"""Which of a label's many rules come closest to a text, so that only those are run in full."""

from collections.abc import Mapping, Sequence

import numpy as np

from nre.modules.phrases import Phrase
from nre.modules.reading import Reading
from nre.parser.tree import AndOrdered, Leaf, Node, leaves


def required_groups(node: Node) -> list[list[Leaf]]:
    """A match needs one leaf from each group."""
    if isinstance(node, AndOrdered):
        return required_groups(node.left) + required_groups(node.right)
    return [leaves(node)]


class Shortlist:
    """Scores each phrase as if its words' best partners, anywhere in the text, formed one window."""

    def __init__(
        self, rules: Sequence[tuple[Node, Mapping[Leaf, Phrase]]], weights: np.ndarray, queries: np.ndarray
    ) -> None:
        self.weights = weights
        phrases: dict[Phrase, int] = {}
        groups_of_rules = [
            # Index -1 is a certain match: it stands for the leaves that are not soft.
            [
                [phrases.setdefault(soft[leaf], len(phrases)) if leaf in soft else -1 for leaf in group]
                for group in required_groups(node)
            ]
            for node, soft in rules
        ]
        self.members, self.group_heads = _flatten([group for rule in groups_of_rules for group in rule])
        self.rule_heads = np.cumsum([0, *map(len, groups_of_rules[:-1])])
        vectors = {word: row for p in phrases for word, row in zip(p.words, p.vectors, strict=True)}
        numbers = {word: number for number, word in enumerate(vectors)}
        self.vectors = np.array(list(vectors.values())).reshape(-1, len(queries))
        self.words, self.phrase_heads = _flatten([[numbers[word] for word in p.words] for p in phrases])
        self.sizes = np.array([len(phrase.words) for phrase in phrases])
        self.queries = np.array([p.vectors.mean(0) for p in phrases]).reshape(-1, len(queries)) @ queries

    def ranking(self, reading: Reading, keys: np.ndarray) -> np.ndarray:
        """Places in the list of rules, the most promising first. `keys` is [words, rank]."""
        logits = np.zeros(len(self.sizes))
        if len(keys) and len(logits):
            always, weakest, mean, used, _, brevity = self.weights[:6]
            best = (reading.vectors @ self.vectors.T).max(0)[self.words]
            logits = always + weakest * np.minimum.reduceat(best, self.phrase_heads)
            logits += ((mean + used) * np.add.reduceat(best, self.phrase_heads) + brevity) / self.sizes
            logits += (keys @ self.queries.T).max(0)
        scores = np.append(-np.logaddexp(0, -logits), 0)
        groups = np.maximum.reduceat(scores[self.members], self.group_heads)
        return np.argsort(-np.add.reduceat(groups, self.rule_heads), kind="stable")


def _flatten(lists: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    items = np.array([item for members in lists for item in members], dtype=np.int64)
    return items, np.cumsum([0, *map(len, lists[:-1])])
