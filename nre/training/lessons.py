"""What the student is shown in each round, and how often."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nre.training.corpus import Corpus

LABEL_REPEATS = 4.0
MOST_REPEATS = 6.0
HITS_ALONE, HITS_BESIDE_LABELS = 3000, 1400
NEGATIVES_PER_HIT = 0.25
REPEATS_BESIDE_POOL = 2.0
MOSTLY_LABELLED = 0.8


@dataclass(frozen=True)
class Lesson:
    """Rows of the corpus with target probabilities [rows, labels]; `labelled` ones have their true labels."""

    rows: np.ndarray
    targets: np.ndarray
    labelled: np.ndarray
    repeats: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, targets: np.ndarray, repeats: np.ndarray) -> Lesson:
        """From arrays over the whole corpus. True labels replace other targets."""
        rows = np.flatnonzero(repeats)
        targets = np.where(corpus.labelled[:, None], corpus.truth, targets)
        return cls(rows, targets[rows], corpus.labelled[rows], repeats[rows])


def all_texts(corpus: Corpus, targets: np.ndarray, without: np.ndarray) -> Lesson:
    """The labelled texts, and the others that have a target, which is not NaN."""
    repeats = np.where(corpus.labelled, REPEATS_BESIDE_POOL, ~np.isnan(targets[:, 0]))
    repeats[without] = 0
    return Lesson.of(corpus, targets, repeats)


def hits_and_labels(corpus: Corpus, ngram_scores: np.ndarray, without: np.ndarray) -> Lesson:
    """An unmatched text is unknown, not negative, so it is left out.

    If labels cannot show what a text without a label looks like, the vetoed texts do, and those that
    the n-gram view finds least like any label.
    """
    hits = corpus.signals.hits & ~corpus.labelled[:, None]
    # A label with few hits gets more turns, and a rule that the labels contradict gets fewer.
    weights = (hits / np.sqrt(hits.sum(0).clip(1))).sum(1) / hits.sum(1).clip(1)
    draws = HITS_BESIDE_LABELS if corpus.is_measured else HITS_ALONE
    repeats = (draws * weights / max(weights.sum(), 1e-9)).clip(0, MOST_REPEATS)
    repeats *= corpus.hit_trust
    silent = np.flatnonzero(~hits.any(1) & ~corpus.labelled)
    if not corpus.is_measured and len(silent):
        unlikely = silent[np.argsort(ngram_scores[silent].max(1), kind="stable")[: len(silent) // 2 + 1]]
        repeats[unlikely] = min(NEGATIVES_PER_HIT * repeats.sum() / len(unlikely), MOST_REPEATS)
        repeats[silent[corpus.signals.vetoed[silent].any(1)]] = 1
    repeats[corpus.labelled] = LABEL_REPEATS
    repeats[without] = 0
    return Lesson.of(corpus, hits.astype(np.float32), repeats)


def fold_lesson(corpus: Corpus, first: Lesson, rows: np.ndarray) -> Lesson:
    """The calibrating texts in `rows`, with some of the first lesson so that the student forgets nothing."""
    targets, repeats = corpus.known, np.zeros(len(corpus.texts))
    # Hits are all positive, so they need more company than a random sample of labelled texts does.
    own, company = (LABEL_REPEATS, 1.5) if corpus.is_measured else (1, 2)
    if corpus.labelled.mean() > MOSTLY_LABELLED and first.repeats.sum() > 10 * len(rows):
        own, company = 2, 1
    repeats[first.rows] = first.repeats * min(company * len(rows) / max(first.repeats.sum(), 1), 1)
    repeats[rows] = own
    return Lesson.of(corpus, targets, repeats)
