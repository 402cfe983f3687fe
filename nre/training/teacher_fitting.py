"""Fitting the views' weights and the rules' confidences to labels, so that scores are probabilities."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, sparse, special

from nre.model.signals import RuleSignals
from nre.model.teacher import OPPOSING, Teacher
from nre.training.config import CombinationConfig

FOLDS = 5


@dataclass(frozen=True)
class Scored:
    """Texts with their `views`' scores [views, texts, labels], and `offsets` that no weight changes.

    The offsets hold what the rules have left of the student's `doubt`.
    """

    signals: RuleSignals
    views: np.ndarray
    offsets: np.ndarray
    doubt: np.ndarray

    def select(self, rows: np.ndarray) -> Scored:
        return Scored(self.signals.select(rows), self.views[:, rows], self.offsets[rows], self.doubt[rows])


@dataclass(frozen=True)
class Combination:
    """A weight for each view, a bias for each label, and the teacher."""

    weights: np.ndarray
    bias: np.ndarray
    teacher: Teacher

    @classmethod
    def prior(cls, weights: np.ndarray, signals: RuleSignals, config: CombinationConfig) -> Combination:
        labels, confidences = signals.hits.shape[1], {kind: x for kind, (x, _) in config.confidences.items()}
        return cls(
            weights,
            np.zeros(labels),
            Teacher(confidences, np.zeros(len(signals.rule_columns)), np.zeros(labels)),
        )

    def student_logits(self, texts: Scored) -> np.ndarray:
        return np.tensordot(self.weights, texts.views, 1) + texts.offsets + self.bias

    def logits(self, texts: Scored) -> np.ndarray:
        return self.teacher.project(self.student_logits(texts), texts.signals)


def fit_combination(
    prior: Combination, texts: Scored, truth: np.ndarray, examples: np.ndarray, config: CombinationConfig
) -> Combination:
    """Logistic regression over (text, label) pairs, which keeps to the `prior` where labels are few.

    `examples` [labels] is how many the student had. Rare labels share a bias, which none could show alone.
    """
    rarity = np.average(np.log1p(examples), weights=examples + 1) - np.log1p(examples)
    signals, (count, labels), kinds = texts.signals, truth.shape, list(texts.signals.truths)
    rows, columns, rules = signals.fired
    truths = [signals.truths[kind] * (-1.0 if kind in OPPOSING else 1.0) for kind in kinds]
    biases = np.ones(truth.shape), np.broadcast_to(rarity, truth.shape)
    shared = [np.tensordot(prior.weights, texts.views, 1), *biases, *texts.views, *truths]
    blocks = [
        sparse.csr_array(np.stack(shared, axis=-1).reshape(truth.size, -1)),
        sparse.kron(np.ones((count, 1)), sparse.eye_array(labels)),
        sparse.csr_array(
            (np.ones(len(rows)), (rows * labels + columns, rules)),
            shape=(truth.size, len(signals.rule_columns)),
        ),
    ]
    # A true label that doubt has ruled out would make every weight grow to overcome it.
    is_open = (~signals.vetoed & (texts.offsets > config.ruled_out)).ravel()
    design = sparse.hstack(blocks, format="csr")[is_open]
    targets, offsets = truth.ravel()[is_open], texts.offsets.ravel()[is_open]
    groups: list[list[tuple[float, float]]] = [
        [config.scale, config.bias, config.rarity],
        [config.view] * len(prior.weights),
        [config.confidences[kind] for kind in kinds],
        [config.label_bias] * labels,
        [config.rule] * len(signals.rule_columns),
    ]
    (means, spreads), cuts = np.concatenate(groups).T, np.cumsum(list(map(len, groups)))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, drift = design @ weights + offsets, (weights - means) / spreads
        total = (np.logaddexp(0, logits) - targets * logits).sum() + drift @ drift / 2
        return total, design.T @ (special.expit(logits) - targets) + drift / spreads

    bounds = [(0 if cuts[1] <= place < cuts[2] else None, None) for place in range(len(means))]
    fitted = optimize.minimize(loss, means, jac=True, bounds=bounds, tol=1e-6).x
    (scale, bias, slope), changes, confidences, label_bias, shifts = np.split(fitted, cuts[:-1])
    learned = prior.teacher.confidences | dict(zip(kinds, confidences.tolist(), strict=True))
    teacher = replace(prior.teacher, confidences=learned, rule_shifts=shifts)
    return Combination(scale * prior.weights + changes, bias + slope * rarity + label_bias, teacher)


def cross_fitted_logits(
    prior: Combination, texts: Scored, truth: np.ndarray, examples: np.ndarray, config: CombinationConfig
) -> np.ndarray:
    """Each text's logits from a combination that was fitted without it."""
    logits, rows = np.zeros(truth.shape), np.arange(len(truth))
    for fold in range(FOLDS):
        inside, outside = rows[rows % FOLDS == fold], rows[rows % FOLDS != fold]
        fitted = fit_combination(prior, texts.select(outside), truth[outside], examples, config)
        logits[inside] = fitted.logits(texts.select(inside))
    return logits
