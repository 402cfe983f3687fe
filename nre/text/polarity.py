"""Opposites and negation, which word vectors mistake for similarity."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np
import regex

from nre.text.words import HAN

NEGATED_WORDS = 3
_CLAUSE_BREAK = regex.compile(r"[,.;:!?，。；：！？\n]|\bbut\b|但")


def _lines(name: str) -> list[str]:
    text = (files("nre.text") / "lexicon" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def _any_of(phrases: Iterable[str]) -> str:
    longest_first = sorted(phrases, key=len, reverse=True)
    return "|".join(
        phrase if HAN.match(phrase) else phrase.replace("'", "['’]") + r"\b" for phrase in longest_first
    )


@cache
def pole_words() -> list[list[str]]:
    """Groups of near-synonyms. The pole opposite to number `n` is number `n ^ 1`."""
    return [pole.split("|") for line in _lines("opposites.tsv") for pole in line.split("\t")]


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


@cache
def _negator() -> regex.Pattern[str]:
    harmless, negators = _any_of(_lines("not_negations.txt")), _any_of(_lines("negations.txt"))
    return regex.compile(f"(?i)(?:{harmless})|({negators})")


@cache
def _negator_starts() -> frozenset[str]:
    return frozenset(phrase[: 1 if HAN.match(phrase) else 2] for phrase in _lines("negations.txt"))


def negated_words(text: str, spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """Which words are a negator or follow one closely in its clause."""
    negated = np.zeros(len(spans), dtype=bool)
    openings = _negator_starts()
    for index, (start, _) in enumerate(spans):
        if text[start] not in openings and text[start : start + 2].lower() not in openings:
            continue
        if (found := _negator().match(text, start)) and found[1]:
            clause_break = _CLAUSE_BREAK.search(text, found.end(), found.end() + 100)
            clause_end = clause_break.start() if clause_break else len(text)
            following = spans[index : index + 2 * NEGATED_WORDS]
            own = sum(begin < found.end() for begin, _ in following)
            reached = sum(begin < clause_end for begin, _ in following)
            negated[index : index + min(own + NEGATED_WORDS, reached)] = True
    return negated
