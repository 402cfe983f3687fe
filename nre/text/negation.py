"""The stretches of a text that a negator governs. What that means for a label is left to the data."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import chain

import numpy as np
from ahocorasick_rs import AhoCorasick

from nre.text.passages import words_after, words_before
from nre.text.spelling import lower

# How far a negator reaches within its clause.
REACH_WORDS = 6
_BREAK = r"[,;:!?，。；：！？\n]|\.(?!\d)|\b(?:but|however|although|though|whereas|because)\b|但|却|仍|而是"
_CLAUSE_BREAK = re.compile(_BREAK, re.IGNORECASE)
_LONGEST_SCOPE = 120
_ASKING = ":：?？"
_COPULAS = ("is", "are", "was", "were", "been")


def lexicon(name: str) -> list[str]:
    text = (files("nre.text") / "lexicon" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def _any_of(phrases: Iterable[str]) -> str:
    """English ones are whole words. An apostrophe may be curly, a space or missing, as in `don t`."""
    longest_first = sorted(phrases, key=len, reverse=True)
    english, chinese = ("|".join(x for x in longest_first if x.isascii() == own) for own in (True, False))
    return rf"(?:\b(?:{english})\b|{chinese})".replace("'", "['’` ]?")


@cache
def _negators() -> tuple[re.Pattern[str], AhoCorasick]:
    """A pattern whose group 1 denies its whole clause and group 2 what follows, and how it can begin."""
    lists = [lexicon(f"{name}.txt") for name in ("not_negations", "closing_negations", "negations")]
    harmless, closing, opening = map(_any_of, lists)
    clause_end = rf"(?=\s*(?:{_BREAK}|[)）]|$))"
    answer = rf"[{_ASKING}]\s*{_any_of(lexicon('negative_answers.txt'))}{clause_end}"
    denial = rf"{answer}|{closing}{clause_end}|\b(?:{'|'.join(_COPULAS)}) (?:\w+ly )?{closing}"
    firsts = {re.split("[ ']", phrase)[0] for phrase in chain(*lists, _COPULAS, _ASKING)}
    return re.compile(rf"{harmless}|({denial})|({opening})", re.IGNORECASE), AhoCorasick(sorted(firsts))


def negated(text: str) -> list[tuple[int, int]]:
    """Each negator with the words that it denies, in order. Scopes may overlap."""
    pattern, firsts = _negators()
    # `re` would try every phrase at every word. A lone surrogate is an error to Rust.
    hits = firsts.find_matches_as_indexes(lower(text).encode(errors="replace").decode(), overlapping=True)
    scopes, end = [], 0
    for start in sorted({start for _, start, _ in hits}):
        if start >= end and (found := pattern.match(text, start)):
            end = found.end()
            if found.lastindex:
                scopes.append((_reach_back(text, start) if found[1] else start, _reach_on(text, end)))
    return sorted(scopes)


def _reach_back(text: str, start: int) -> int:
    first = max(start - _LONGEST_SCOPE, 0)
    first = max([first, *(found.end() for found in _CLAUSE_BREAK.finditer(text, first, start))])
    return words_before(text, first, start, 2 * REACH_WORDS)


def _reach_on(text: str, end: int) -> int:
    clause_break = _CLAUSE_BREAK.search(text, end, end + _LONGEST_SCOPE)
    return words_after(text, end, clause_break.start() if clause_break else end + _LONGEST_SCOPE, REACH_WORDS)


def is_negated(text: str, starts: np.ndarray) -> np.ndarray:
    """Whether each of these ascending offsets lies in a negator's scope."""
    inside = np.zeros(len(starts), dtype=bool)
    for scope in negated(text):
        inside[slice(*starts.searchsorted(scope))] = True
    return inside
