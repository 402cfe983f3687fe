"""Negative examples for marked texts: a hit with one of its markers moved to another word.

A rule's words then still stand in the text, but no longer say anything about the marked parts. Hits alone
never show that, and it is the commonest mistake of a student that learns from them.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nre.encoder.tokens import Tokens
from nre.text.markers import FIRST_TAG, roles_of
from nre.training.corpus import Corpus
from nre.training.student.lessons import Lesson

DECOYS_PER_HIT = 0.4
LEAST_MARKED_SHARE = 0.1
# A word right beside the marked one is often part of the same thing.
LEAST_MOVE = 3


class Decoys:
    def __init__(self, corpus: Corpus, tokens: Sequence[Tokens]) -> None:
        self.tokens, self.sources = tokens, corpus.marked_hits & ~corpus.labelled
        ids = np.concatenate([text.ids for text in tokens])
        is_marked = np.concatenate([text.roles for text in tokens]) >= FIRST_TAG
        self.is_markable = np.bincount(ids, is_marked) >= LEAST_MARKED_SHARE * np.bincount(ids)

    def added_to(self, lesson: Lesson, rng: np.random.Generator) -> Lesson:
        chances = lesson.repeats * self.sources[lesson.rows]
        if not (count := int(DECOYS_PER_HIT * chances.sum())):
            return lesson
        drawn = rng.choice(lesson.rows, count, p=chances / chances.sum())
        moved = [(row, decoy) for row in drawn if (decoy := self.move(self.tokens[row], rng)) is not None]
        return Lesson(
            np.append(lesson.rows, [row for row, _ in moved]).astype(int),
            np.pad(lesson.targets, ((0, len(moved)), (0, 0))),
            np.pad(lesson.labelled, (0, len(moved))),
            np.pad(lesson.repeats, (0, len(moved)), constant_values=1),
            dict(enumerate((decoy for _, decoy in moved), len(lesson.rows))),
        )

    def move(self, text: Tokens, rng: np.random.Generator) -> Tokens | None:
        """One span moves to a word of the kind that gets marked, and the spans keep their order."""
        cuts = np.flatnonzero(np.diff(text.roles, prepend=-1, append=-1)).tolist()
        runs = [(start, end, text.roles[start] - FIRST_TAG) for start, end in pairwise(cuts)]
        if not (spans := [run for run in runs if run[2] >= 0]):
            return None
        index = int(rng.integers(len(spans)))
        start, end, tag = spans[index]
        first = spans[index - 1][1] if index else 0
        last = spans[index + 1][0] if index + 1 < len(spans) else len(text)
        places = [*range(first, start - LEAST_MOVE + 1), *range(end + LEAST_MOVE - 1, last)]
        if not (places := [x for x in places if self.is_markable[text.ids[x]] and _is_word(text, x)]):
            return None
        place = int(rng.choice(places))
        spans[index] = place, place + 1, tag
        return replace(text, roles=roles_of(spans, len(text)))


def _is_word(text: Tokens, token: int) -> bool:
    start, end = text.starts[token], text.ends[token]
    return not any(
        beside.lower().islower() for beside in (text.text[start - 1 : start], text.text[end : end + 1])
    )
