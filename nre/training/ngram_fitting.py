"""Fitting the n-gram view: one support vector machine a label."""

import warnings

import numpy as np
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from nre.student.ngrams import NgramTable
from nre.student.views import NgramView
from nre.training.lessons import Lesson

SMOOTHING = 10


def fit_ngrams(table: NgramTable, matrix: csr_array, lesson: Lesson, *, from_hits: bool = False) -> NgramView:
    """Fit on `matrix[lesson.rows]`.

    Among hits, many negatives are positives that the rules missed. `from_hits` therefore keeps the fit
    loose and the classes balanced, so that it follows all of a label's words, not just its rules'.
    """
    rows = matrix[lesson.rows]
    present = (rows > 0).astype(np.float32).T
    text_counts = present.sum(1)
    weights = np.zeros((matrix.shape[1], lesson.targets.shape[1]), dtype=np.float32)
    bias = np.full(lesson.targets.shape[1], -1, dtype=np.float32)
    for label, targets in enumerate(lesson.targets.T):
        positive = targets > 0.5
        share = positive.mean()
        if share in (0, 1):
            bias[label] = 2 * share - 1
            continue
        scale = np.ones(matrix.shape[1], dtype=np.float32)
        if not from_hits:
            # An n-gram counts by how strongly it leans to one side, as in NBSVM.
            inside = present @ positive.astype(np.float32)
            odds = (inside + SMOOTHING * share) / (text_counts - inside + SMOOTHING * (1 - share))
            scale = (np.abs(np.log(odds * (1 - share) / share)) + 0.3).astype(np.float32)
        certainty = np.where(lesson.labelled, 3.0, np.abs(2 * targets - 1) + 0.01)
        balance = np.where(positive, ((1 - share) / share) ** (1.0 if from_hits else 0.5), 1)
        machine = LinearSVC(C=0.03 if from_hits else 0.15, dual=True, tol=0.1, random_state=0)
        scaled = csr_array((rows.data * scale[rows.indices], rows.indices, rows.indptr), shape=rows.shape)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            machine.fit(scaled, positive, sample_weight=certainty * balance)
        weights[:, label], bias[label] = machine.coef_[0] * scale, machine.intercept_[0]
    return NgramView(table, weights, bias)
