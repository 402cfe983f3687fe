"""Opposites, which word vectors mistake for synonyms."""

from collections import defaultdict
from functools import cache, lru_cache

from nre.text.negation import lexicon
from nre.text.words import HAN


@cache
def pole_words() -> list[list[str]]:
    """Groups of near-synonyms. The pole opposite to number `n` is number `n ^ 1`."""
    return [pole.split("|") for line in lexicon("opposites.tsv") for pole in line.split("\t")]


@cache
def _poles_by_word() -> dict[str, list[int]]:
    poles = defaultdict(list)
    for pole, words in enumerate(pole_words()):
        for word in words:
            poles[word].append(pole)
    return dict(poles)


@lru_cache(maxsize=65536)
def poles_of(word: str) -> tuple[int, ...]:
    """A Chinese compound, such as 价格上涨, takes the poles of the word that ends or begins it."""
    parts = (word, word[-2:], word[:2]) if HAN.match(word) else (word,)
    return next((tuple(_poles_by_word()[part]) for part in parts if part in _poles_by_word()), ())
