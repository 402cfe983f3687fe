"""Micro-averaged measures over tables of [texts, labels]."""

import numpy as np
from sklearn.metrics import precision_recall_curve

from nre.model.decision import standings


def precision_recall(given: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    right = (given & truth).sum()
    return float(right / max(given.sum(), 1)), float(right / truth.sum())


def shown(given: np.ndarray, truth: np.ndarray) -> str:
    return "{:.3f} / {:.3f}".format(*precision_recall(given, truth))


def ranked(logits: np.ndarray, *, single_label: bool) -> np.ndarray:
    """Scores to put a threshold on. A label that cannot be given scores -1."""
    return standings(logits, np.zeros(logits.shape, dtype=bool), single_label=single_label)


def threshold_at(scores: np.ndarray, truth: np.ndarray, precision: float) -> float:
    """The lowest threshold that keeps this precision; infinite if there is none."""
    precisions, _, thresholds = precision_recall_curve(truth.ravel(), scores.ravel())
    return float(thresholds[(precisions[:-1] >= precision - 1e-9) & (thresholds >= 0)].min(initial=np.inf))


def recall_at(scores: np.ndarray, truth: np.ndarray, precision: float) -> float:
    """The threshold is picked on the scored texts themselves, which flatters every method alike."""
    return precision_recall(scores >= threshold_at(scores, truth, precision), truth)[1]


def best_f1(scores: np.ndarray, truth: np.ndarray) -> float:
    """The F1 at the threshold that suits the scored texts best."""
    precisions, recalls, thresholds = precision_recall_curve(truth.ravel(), scores.ravel())
    f1 = 2 * precisions * recalls / (precisions + recalls).clip(1e-12)
    return float(f1[:-1][thresholds >= 0].max(initial=0))


def macro_f1(given: np.ndarray, truth: np.ndarray, labels: list[str]) -> float:
    """SemEval's official score: `A-B` and `B-A` are one relation, and the wrong direction is wrong."""
    relations = np.array(["-".join(sorted(label.split("-"))) for label in labels])
    scores = []
    for relation in np.unique(relations):
        own, true = given[:, relations == relation], truth[:, relations == relation]
        scores.append(2 * (own & true).sum() / max(own.sum() + true.sum(), 1))
    return float(np.mean(scores))
