"""The rules' phrases as word vectors, made once for all texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from nre.parser.rules import Rule
from nre.parser.tree import Find, Leaf, Node, leaves
from nre.text.polarity import negated_words
from nre.text.words import word_spans, words_of

LookUp = Callable[[Sequence[str]], np.ndarray]


@dataclass(frozen=True, slots=True, eq=False)
class Phrase:
    """`negated` says whether a match must be negated; None if the rule's other parts see to that."""

    words: tuple[str, ...]
    vectors: np.ndarray
    negated: bool | None = False
    vetoing: bool = False


def soft_leaves(rules: Sequence[Rule], look_up: LookUp, neural: str) -> list[dict[Leaf, Phrase]]:
    """For each rule, the phrase of each leaf that goes soft. Equal phrases are one object."""
    words = cache(lambda phrase: tuple(words_of(phrase)))
    is_negated = cache(lambda phrase: bool(negated_words(phrase, word_spans(phrase)).any()))
    shared = cache(lambda own, negated, vetoing: Phrase(own, look_up(own), negated, vetoing))

    def finds(part: Node | None, letter: str) -> list[Find]:
        found = leaves(part) if part and letter in neural else []
        return [leaf for leaf in found if isinstance(leaf, Find) and leaf.can_go_soft and words(leaf.phrase)]

    def phrases(part: list[Find]) -> dict[Leaf, Phrase]:
        others = None if any(is_negated(leaf.phrase) for leaf in part) else False
        return {
            leaf: shared(words(leaf.phrase), is_negated(leaf.phrase) or others, leaf.negative)
            for leaf in part
        }

    parts = [(finds(rule.program.positive, "P"), finds(rule.program.negative, "N")) for rule in rules]
    # One batch fills the cache of word vectors.
    look_up(
        [word for positive, negative in parts for leaf in positive + negative for word in words(leaf.phrase)]
    )
    return [phrases(positive) | phrases(negative) for positive, negative in parts]
