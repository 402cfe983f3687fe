"""Self-training of a plain n-gram classifier, from the hits outwards.

Where labels differ in their vocabulary, as spam and mail do, this comes close to a fully labelled fit. It
also undoes the rules' mistakes, because each text is scored by a classifier that did not train on it.
"""

import numpy as np

from nre.student.views import NgramView
from nre.training.student.lessons import Lesson
from nre.training.student.ngram_fitting import LOOSE, fit_plain
from nre.training.workspace import Workspace

PARTS, ROUNDS = 4, 6
CLOSENESS = 0.3
TRIAL_ROUNDS = 2
LEAST_F1 = 0.9


def words_decide(work: Workspace) -> bool:
    """Whether spreading, without the calibrating texts' labels, gets nearly all of those labels right."""
    rows, truth = work.corpus.calibrating, work.corpus.truth
    if work.tuner is None or not work.corpus.is_measured or work.corpus.is_mostly_labelled:
        return False
    given = _verdicts(work, spread(work, rows, TRIAL_ROUNDS))[rows]
    return bool(2 * truth[rows][given].sum() >= LEAST_F1 * (given.sum() + truth[rows].sum() + 1))


def spread(work: Workspace, without: np.ndarray, rounds: int = ROUNDS) -> np.ndarray:
    """Margins [texts, labels]. The rows in `without` teach nothing."""
    corpus = work.corpus
    weights = np.where(corpus.signals.hits.any(1), corpus.hit_trust, corpus.none_share)
    targets, margins = corpus.believed, np.zeros_like(corpus.truth)
    for done in range(rounds):
        for part in range(PARTS):
            inside = work.rows % PARTS == part
            left_out = np.append(np.flatnonzero(inside), without)
            view = _fit(work, targets, weights, left_out, CLOSENESS if done else LOOSE)
            margins[inside] = view.margins(work.matrix[inside])
        targets, weights = _verdicts(work, margins), _certainty(work, margins)
    return margins


def view_of(work: Workspace, margins: np.ndarray, without: np.ndarray) -> NgramView:
    """The classifier that `spread` arrived at."""
    return _fit(work, _verdicts(work, margins), _certainty(work, margins), without, CLOSENESS)


def _verdicts(work: Workspace, margins: np.ndarray) -> np.ndarray:
    is_best = margins == margins.max(1, keepdims=True)
    return (margins > 0) & (is_best | (not work.options.single_label)) & ~work.corpus.signals.vetoed


def _certainty(work: Workspace, margins: np.ndarray) -> np.ndarray:
    """If the labels say that every text has one, a text that gets none is unknown."""
    best = margins.max(1)
    return np.abs(best).clip(max=1) * np.where(best > 0, 1, work.corpus.none_share)


def _fit(
    work: Workspace, targets: np.ndarray, weights: np.ndarray, without: np.ndarray, closeness: float
) -> NgramView:
    weights = np.where(work.corpus.labelled, 1, weights)
    weights[without] = 0
    return fit_plain(work.table, work.matrix, Lesson.of(work.corpus, targets, weights), closeness)
