"""The few whole words and phrases that a learned label rests on."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

import numpy as np

from nre.text.words import word_spans

MOST_PHRASES, MOST_WORDS = 5, 3
# A phrase must add this share of what the best one adds, and a word this share of its phrase's best.
LEAST_SHARE, NEIGHBOUR_SHARE = 0.3, 0.35
# In a long text, only the clauses around this many of the strongest units are cut into words.
STRONGEST = 12
_CLAUSE = re.compile(r"[^，。；：！？,;!?\n]+")


def telling_phrases(
    text: str, starts: np.ndarray, ends: np.ndarray, adds: np.ndarray
) -> list[tuple[int, int]]:
    """In the text's order. `starts`, `ends` and `adds` have one entry a unit."""
    strongest = np.sort(starts[np.argsort(-adds, kind="stable")[:STRONGEST]]).tolist()
    clauses = [x.span() for x in _CLAUSE.finditer(text)]
    words = [
        word
        for start, end in clauses
        if bisect_left(strongest, start) < bisect_left(strongest, end)
        for word in word_spans(text, start, end)
    ]
    sums, firsts, lasts = [0.0, *accumulate(adds.tolist())], starts.tolist(), ends.tolist()
    worth = [sums[bisect_left(firsts, end)] - sums[bisect_right(lasts, start)] for start, end in words]

    phrases: dict[str, tuple[float, int, int]] = {}
    taken: set[int] = set()
    for seed in sorted(range(len(words)), key=lambda place: -worth[place]):
        if len(phrases) == 2 * MOST_PHRASES or (phrases and worth[seed] <= 0):
            break
        if seed not in taken:
            run = _grown(text, words, worth, seed, taken)
            taken.update(run)
            start, end = words[min(run)][0], words[max(run)][1]
            # A lone character or number says little, and comes only where nothing else does.
            weight = 1 if end - start > 1 and not text[start:end].isdigit() else 0.1
            phrases.setdefault(text[start:end].lower(), (weight * sum(worth[x] for x in run), start, end))
    best = sorted(phrases.values(), reverse=True)[:MOST_PHRASES]
    return sorted(
        (start, end) for value, start, end in best if value >= min(LEAST_SHARE * best[0][0], best[0][0])
    )


def _grown(
    text: str, words: list[tuple[int, int]], worth: list[float], seed: int, taken: set[int]
) -> list[int]:
    """The seed, and the words right beside it that help."""
    run = [seed]
    while len(run) < MOST_WORDS:
        sides = [(min(run) - 1, min(run) - 1), (max(run) + 1, max(run))]
        beside = [
            place
            for place, left in sides
            if 0 <= place < len(words) and place not in taken
            if text[words[left][1] : words[left + 1][0]] in ("", " ", "-")
        ]
        is_lone = words[max(run)][1] - words[min(run)][0] == 1
        best = max(beside, key=worth.__getitem__, default=None)
        if best is None or worth[best] <= (0 if is_lone else NEIGHBOUR_SHARE * worth[seed]):
            break
        run.append(best)
    return run
