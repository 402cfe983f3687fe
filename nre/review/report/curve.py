"""Precision and recall at the thresholds that the model could have had."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from nre.decision import contenders, held_hits
from nre.model import Model
from nre.records import LabelledText
from nre.student.teacher import Signals

STEPS = 200


class Point(NamedTuple):
    threshold: float
    recall: float
    precision: float


def precision_recall(model: Model, labelled: Sequence[LabelledText]) -> list[Point]:
    """From the highest threshold down, the model's own among them. Empty if there is nothing to draw."""
    labelled = [item for item in labelled if item.random]
    truth = np.array([[label in item.labels for label in model.labels] for item in labelled], dtype=bool)
    if model.engine is None or not truth.any():
        return []
    texts = [item.text for item in labelled]
    signals = Signals.of_rules(model.matcher, texts, single_label=model.single_label)
    held = held_hits(signals, model.engine.held_rules)
    scores = contenders(logit(model.scores(texts)), held, single_label=model.single_label)
    scores[[not text for text in texts]] = -1

    order = np.argsort(-scores, axis=None)[: (scores >= 0).sum()]
    ranked, right = scores.ravel()[order], truth.ravel()[order].cumsum()
    # Even steps of recall, and the last wrong label before each, since precision falls in between.
    steps = right.searchsorted(np.linspace(1, truth.sum(), STEPS).round())
    places = np.union1d(steps, steps - 1)
    thresholds = np.union1d(ranked[places[(places >= 0) & (places < len(ranked))]], [model.threshold])[::-1]
    given = (-ranked).searchsorted(-thresholds, side="right")
    return [
        Point(float(threshold), float(right[count - 1] / truth.sum()), float(right[count - 1] / count))
        for threshold, count in zip(thresholds, given, strict=True)
        if count
    ]
