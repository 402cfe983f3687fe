"""What the student is shown in each round, and how often."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from nre.training.corpus import Corpus

LABEL_REPEATS = 4.0
MOST_REPEATS = 6.0
HITS_ALONE, HITS_BESIDE_LABELS = 3000, 1400
NEGATIVES_PER_HIT = 0.25
SHARPNESS = 1.5
POOL_REPEATS = 1.3
LAST_REPEATS = 3.0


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
    repeats = np.where(corpus.labelled, LABEL_REPEATS, POOL_REPEATS)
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
    repeats *= corpus.hit_trust()
    silent = np.flatnonzero(~hits.any(1) & ~corpus.labelled)
    if not corpus.is_measured and len(silent):
        unlikely = silent[np.argsort(ngram_scores[silent].max(1), kind="stable")[: len(silent) // 2 + 1]]
        repeats[unlikely] = min(NEGATIVES_PER_HIT * repeats.sum() / len(unlikely), MOST_REPEATS)
        repeats[silent[corpus.signals.vetoed[silent].any(1)]] = 1
    repeats[corpus.labelled] = LABEL_REPEATS
    repeats[without] = 0
    return Lesson.of(corpus, hits.astype(np.float32), repeats)


def teacher_targets(corpus: Corpus, logits: np.ndarray) -> np.ndarray:
    """Sharpened, since a student learns more from a firm answer. Without labels, hits are the truth."""
    targets = expit(SHARPNESS * logits)
    return targets if corpus.is_measured else np.maximum(targets, corpus.signals.hits)


def last_pass(corpus: Corpus, targets: np.ndarray, rows: np.ndarray) -> Lesson:
    """The calibrating texts in `rows`, among others so that the student forgets nothing."""
    others = np.setdiff1d(np.arange(len(targets)), corpus.calibrating)
    repeats = np.zeros(len(targets))
    # Hits are all positive, so they need more company than a random sample of labelled texts does.
    own, company = (LAST_REPEATS, 1) if corpus.is_measured else (1, 3)
    repeats[others] = min(company * len(rows) / max(len(others), 1), 1)
    repeats[rows] = own
    return Lesson.of(corpus, targets, repeats)
