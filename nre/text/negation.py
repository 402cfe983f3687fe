"""The stretches of a text that a negator governs. What that means for a label is left to the data."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import numpy as np

from nre.text.passages import words_after, words_before

# How far a negator reaches within its clause.
REACH_WORDS = 6
_BREAK = r"[,;:!?，。；：！？\n]|\.(?!\d)|\b(?:but|however|although|though|whereas|because)\b|但|却|仍|而是"
_CLAUSE_BREAK = re.compile(_BREAK, re.IGNORECASE)
_LONGEST_SCOPE = 120


def lexicon(name: str) -> list[str]:
    text = (files("nre.text") / "lexicon" / name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if not line.startswith("#")]


def _any_of(phrases: Iterable[str], chinese: bool) -> str:
    """An apostrophe may be curly, a space or missing, as in `don t`."""
    own = sorted((x for x in phrases if x.isascii() != chinese), key=len, reverse=True)
    return "(?:" + "|".join(own).replace("'", "['’` ]?") + (")" if chinese else r")\b")


@cache
def _negators(chinese: bool) -> re.Pattern[str]:
    """Group 1 denies its whole clause, and group 2 what follows."""
    harmless, closing, opening, answers = (
        _any_of(lexicon(f"{name}.txt"), chinese)
        for name in ("not_negations", "closing_negations", "negations", "negative_answers")
    )
    clause_end = rf"(?=\s*(?:{_BREAK}|[)）]|$))"
    answer = rf"[:：?？]\s*{answers}{clause_end}"
    if not chinese:
        denial = rf"{answer}|\b{closing}{clause_end}|\b(?:is|are|was|were|been) (?:\w+ly )?{closing}"
        return re.compile(rf"\b{harmless}|({denial})|\b({opening})", re.IGNORECASE)
    # Knowing the first character lets `re` skip ahead.
    firsts = {x[0] for x in re.split(r"\(\?:|\|", harmless + closing + opening) if x} | set(":：?？")
    return re.compile(
        rf"(?=[{''.join(sorted(firsts))}])(?:{harmless}|({answer}|{closing}{clause_end})|({opening}))"
    )


def negated(text: str) -> list[tuple[int, int]]:
    """Each negator with the words that it denies, in order. Scopes may overlap."""
    scopes = []
    for chinese in (False,) if text.isascii() else (False, True):
        for found in _negators(chinese).finditer(text):
            if found.lastindex:
                start, end = found.span()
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
