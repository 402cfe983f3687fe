"""Micro-averaged measures over tables of [texts, labels]."""

import numpy as np
from sklearn.metrics import precision_recall_curve

from nre.model.decision import contenders


def precision_recall(given: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    right = (given & truth).sum()
    return float(right / max(given.sum(), 1)), float(right / truth.sum())


def shown(given: np.ndarray, truth: np.ndarray) -> str:
    return "{:.3f} / {:.3f}".format(*precision_recall(given, truth))


def ranked(logits: np.ndarray, *, single_label: bool) -> np.ndarray:
    """Scores to put a threshold on. A label that cannot be given scores -1."""
    return contenders(logits, np.zeros(logits.shape, dtype=bool), single_label=single_label)


def threshold_at(scores: np.ndarray, truth: np.ndarray, precision: float) -> float:
    """The lowest threshold that keeps this precision; infinite if there is none."""
    precisions, _, thresholds = precision_recall_curve(truth.ravel(), scores.ravel())
    return float(thresholds[(precisions[:-1] >= precision - 1e-9) & (thresholds >= 0)].min(initial=np.inf))


def recall_at(scores: np.ndarray, truth: np.ndarray, precision: float) -> float:
    """The threshold is picked on the scored texts themselves, which flatters every method alike."""
    return precision_recall(scores >= threshold_at(scores, truth, precision), truth)[1]


def macro_f1(given: np.ndarray, truth: np.ndarray, labels: list[str]) -> float:
    """SemEval's official score: `A-B` and `B-A` are one relation, and the wrong direction is wrong."""
    relations = np.array(["-".join(sorted(label.split("-"))) for label in labels])
    scores = []
    for relation in np.unique(relations):
        own, true = given[:, relations == relation], truth[:, relations == relation]
        scores.append(2 * (own & true).sum() / max(own.sum() + true.sum(), 1))
    return float(np.mean(scores))
