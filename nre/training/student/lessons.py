"""What the student is shown in each round, and how often."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from nre.encoder.tokens import Tokens
from nre.training.corpus import Corpus

LABEL_REPEATS = 4.0
MOST_REPEATS = 6.0
HITS_ALONE, HITS_BESIDE_LABELS = 3000, 1400
NEGATIVES_PER_HIT, NEGATIVES_AMONG_NONE = 0.25, 1.5
REPEATS_BESIDE_POOL = 2.0


@dataclass(frozen=True)
class Lesson:
    """Rows of the corpus with target probabilities [rows, labels]; `labelled` ones have their true labels.

    `altered` gives the places in the lesson at which a text is read with other markers than its own.
    """

    rows: np.ndarray
    targets: np.ndarray
    labelled: np.ndarray
    repeats: np.ndarray
    altered: dict[int, Tokens] = field(default_factory=dict)

    @classmethod
    def of(cls, corpus: Corpus, targets: np.ndarray, repeats: np.ndarray) -> Lesson:
        """From arrays over the whole corpus. True labels replace other targets."""
        rows = np.flatnonzero(repeats)
        targets = np.where(corpus.labelled[:, None], corpus.truth, targets)
        return cls(rows, targets[rows], corpus.labelled[rows], repeats[rows])


def with_none(targets: np.ndarray) -> np.ndarray:
    """One more column, for no label, so that each row adds up to 1."""
    classes = np.column_stack([targets, (1 - targets.sum(1)).clip(0)])
    return classes / classes.sum(1, keepdims=True)


def all_texts(corpus: Corpus, targets: np.ndarray, without: np.ndarray) -> Lesson:
    """The labelled texts, and the others that have a target, which is not NaN."""
    repeats = np.where(corpus.labelled, REPEATS_BESIDE_POOL, ~np.isnan(targets[:, 0]))
    repeats[without] = 0
    return Lesson.of(corpus, targets, repeats)


def balanced(lesson: Lesson) -> Lesson:
    """The unlabelled texts of a rare label get more turns, and those of a common one or of none fewer."""
    if not (others := ~lesson.labelled).any():
        return lesson
    classes = np.where(lesson.targets.max(1) > 0.5, lesson.targets.argmax(1) + 1, 0)[others]
    turns, repeats = np.bincount(classes)[classes] ** -0.5, lesson.repeats.copy()
    repeats[others] = (turns / turns.mean()).clip(max=MOST_REPEATS)
    return replace(lesson, repeats=repeats)


def hits_and_labels(corpus: Corpus, ngram_scores: np.ndarray, without: np.ndarray) -> Lesson:
    """An unmatched text is unknown, not negative, so it is left out.

    Hits never show what a text without a label looks like. The vetoed texts do, and those that the n-gram
    view finds least like any label: more of them, the more labelled texts have none. A hit on marked
    spans needs neither, since it has decoys.
    """
    hits = (corpus.believed > 0.5) & ~corpus.labelled[:, None]
    # A label with few hits gets more turns, and a rule that the labels contradict gets fewer.
    weights = (hits / np.sqrt(hits.sum(0).clip(1))).sum(1) / hits.sum(1).clip(1)
    draws = HITS_BESIDE_LABELS if corpus.is_measured else HITS_ALONE
    repeats = (draws * weights / max(weights.sum(), 1e-9)).clip(0, MOST_REPEATS)
    repeats *= corpus.hit_trust
    silent = np.flatnonzero(~corpus.signals.hits.any(1) & ~corpus.labelled)
    if len(silent) and (not corpus.is_measured or corpus.none_share > 0):
        share, per_hit = 0.5, NEGATIVES_PER_HIT
        if corpus.is_measured:
            share, per_hit = corpus.none_share**2, NEGATIVES_AMONG_NONE * corpus.none_share**2
        by_likeness = np.argsort(ngram_scores[silent].max(1), kind="stable")
        unlikely = silent[by_likeness[: int(share * len(silent)) + 1]]
        repeats[unlikely] = min(per_hit * repeats[~corpus.marked_hits].sum() / len(unlikely), MOST_REPEATS)
        repeats[silent[corpus.signals.vetoed[silent].any(1)]] = 1
    repeats[corpus.labelled] = LABEL_REPEATS
    repeats[without] = 0
    return Lesson.of(corpus, corpus.believed, repeats)


def fold_lesson(corpus: Corpus, first: Lesson, rows: np.ndarray) -> Lesson:
    """The calibrating texts in `rows`, with some of the first lesson so that the student forgets nothing."""
    targets, repeats = corpus.believed, np.zeros(len(corpus.texts))
    # Hits are all positive, so they need more company than a random sample of labelled texts does.
    own, company = (LABEL_REPEATS, 1.5) if corpus.is_measured else (1, 2)
    repeats[first.rows] = first.repeats * min(company * len(rows) / max(first.repeats.sum(), 1), 1)
    repeats[rows] = own
    return Lesson.of(corpus, targets, repeats)
