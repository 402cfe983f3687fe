"""Fitting the n-gram view: one support vector machine a label."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from nre.student.ngrams import NgramTable
from nre.student.views import NgramView
from nre.training.student.lessons import Lesson

SMOOTHING = 10
CLOSENESS = 0.15
# Among hits, many negatives are positives that the rules missed. A loose fit follows all of a label's
# words, not just its rules'.
LOOSE = 0.03
LABEL_WEIGHT = 3.0

Line = tuple[np.ndarray, float]


def fit_plain(table: NgramTable, matrix: csr_array, lesson: Lesson, closeness: float = LOOSE) -> NgramView:
    """Fit on yes-or-no targets with balanced classes. An unlabelled text weighs as much as it is repeated."""
    rows, weights = matrix[lesson.rows], np.where(lesson.labelled, LABEL_WEIGHT, lesson.repeats)

    def fit(targets: np.ndarray) -> Line:
        positive = targets > 0.5
        balance = np.where(positive, weights[~positive].sum() / weights[positive].sum(), 1)
        return _machine(rows, positive, weights * balance, closeness)

    return _each_label(table, lesson, fit)


def fit_ngrams(table: NgramTable, matrix: csr_array, lesson: Lesson) -> NgramView:
    """Fit on a teacher's targets. An n-gram counts by how strongly it leans to one side, as in NBSVM."""
    rows = matrix[lesson.rows]
    present = (rows > 0).astype(np.float32).T
    text_counts = present.sum(1)

    def fit(targets: np.ndarray) -> Line:
        positive = targets > 0.5
        share, inside = positive.mean(), present @ positive.astype(np.float32)
        odds = (inside + SMOOTHING * share) / (text_counts - inside + SMOOTHING * (1 - share))
        scale = (np.abs(np.log(odds * (1 - share) / share)) + 0.3).astype(np.float32)
        certainty = np.where(lesson.labelled, LABEL_WEIGHT, np.abs(2 * targets - 1) + 0.01)
        balance = np.where(positive, np.sqrt((1 - share) / share), 1)
        scaled = csr_array((rows.data * scale[rows.indices], rows.indices, rows.indptr), shape=rows.shape)
        weights, bias = _machine(scaled, positive, certainty * balance, CLOSENESS)
        return weights * scale, bias

    return _each_label(table, lesson, fit)


def _each_label(table: NgramTable, lesson: Lesson, fit: Callable[[np.ndarray], Line]) -> NgramView:
    weights = np.zeros((len(table.hashes), lesson.targets.shape[1]), dtype=np.float32)
    bias = np.full(lesson.targets.shape[1], -1, dtype=np.float32)
    for label, targets in enumerate(lesson.targets.T):
        if (targets > 0.5).any():
            weights[:, label], bias[label] = (0, 1) if (targets > 0.5).all() else fit(targets)
    return NgramView(table, weights, bias)


def _machine(rows: csr_array, positive: np.ndarray, weights: np.ndarray, closeness: float) -> Line:
    machine = LinearSVC(C=closeness, dual=True, tol=0.1, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        machine.fit(rows, positive, sample_weight=weights)
    return machine.coef_[0], machine.intercept_[0]
