"""Precision and recall at the thresholds that the model could have had."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nre.model.evidence import evidence_for
from nre.model.model import Model
from nre.records import LabelledText, Prediction

STEPS = 200


class Point(NamedTuple):
    threshold: float
    recall: float
    precision: float


class Recorder:
    """Predicts as the model does and keeps what the curve and the drift notice need, so that it runs once."""

    def __init__(self, model: Model, labelled: Sequence[LabelledText]) -> None:
        self.model, self.labelled = model, [item for item in labelled if item.random]
        self.scores = dict.fromkeys((item.text for item in self.labelled), np.full(len(model.labels), -1.0))
        self.watch = model.watch_drift()

    def predict(self, texts: list[str]) -> list[Prediction]:
        predictions = self._predict(texts)
        self.watch.add(texts, predictions)
        return predictions

    def _predict(self, texts: list[str]) -> list[Prediction]:
        if (engine := self.model.engine) is None:
            return self.model.predict(texts)
        predictions = []
        for verdicts in self.model.verdicts(texts):
            for text, own, evidence in zip(
                verdicts.texts, verdicts.standings, evidence_for(engine, verdicts), strict=True
            ):
                predictions.append(Prediction([item.label for item in evidence], evidence))
                if text in self.scores:
                    self.scores[text] = own.copy()
        return predictions

    def curve(self) -> list[Point]:
        """From the highest threshold down, the model's own among them. Empty if there is nothing to draw."""
        truth = np.array([[label in item.labels for label in self.model.labels] for item in self.labelled])
        scores = np.array([self.scores[item.text] for item in self.labelled])
        return _points(scores, truth, self.model.threshold) if truth.any() else []


def _points(scores: np.ndarray, truth: np.ndarray, threshold: float) -> list[Point]:
    order = np.argsort(-scores, axis=None)[: (scores >= 0).sum()]
    ranked, right = scores.ravel()[order], truth.ravel()[order].cumsum()
    # Even steps of recall, and the last wrong label before each, since precision falls in between.
    steps = right.searchsorted(np.linspace(1, truth.sum(), STEPS).round())
    places = np.union1d(steps, steps - 1)
    thresholds = np.union1d(ranked[places[(places >= 0) & (places < len(ranked))]], [threshold])[::-1]
    given = (-ranked).searchsorted(-thresholds, side="right")
    return [
        Point(float(level), float(right[count - 1] / truth.sum()), float(right[count - 1] / count))
        for level, count in zip(thresholds, given, strict=True)
        if count
    ]
