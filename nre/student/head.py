"""From pooled vectors to log-odds: the part that the encoder's view and the word vectors' view share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nre.student.arrays import log_odds


class Pools(NamedTuple):
    """Which tokens make up each pool, and with what weight. Pools are counted through all passages."""

    members: np.ndarray
    numbers: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, members: np.ndarray, numbers: np.ndarray, power: float) -> Pools:
        """A pool is its members' sum, divided by their number to this `power`."""
        order = np.argsort(numbers, kind="stable")
        numbers = numbers[order]
        return cls(members[order], numbers, (np.bincount(numbers)[numbers] ** -power).astype(np.float32))


@dataclass(frozen=True)
class Head:
    """`weights` is [features, classes]. Under a `softmax`, a last class stands for no label.

    With a `centre` [pools, width], each pool is standardised and then has the length in `lengths` [pools].
    With `hidden` weights, a layer of rectifiers comes first. `forms` [classes, axes, axes] add a quadratic
    term over the features' main `axes`.
    """

    weights: np.ndarray
    bias: np.ndarray
    softmax: np.ndarray
    centre: np.ndarray | None = None
    spread: np.ndarray | None = None
    lengths: np.ndarray | None = None
    hidden: np.ndarray | None = None
    hidden_bias: np.ndarray | None = None
    axes: np.ndarray | None = None
    forms: np.ndarray | None = None

    def scores(self, pooled: np.ndarray) -> np.ndarray:
        """[passages, pools, width] to [passages, labels]."""
        features = self._features(pooled)[0]
        logits = self._activations(features) @ self.weights + self.bias
        if self.axes is not None and self.forms is not None:
            main = features @ self.axes
            logits += (main @ self.forms * main).sum(2).T / np.square(main).sum(1, keepdims=True).clip(1e-12)
        return log_odds(logits, single_label=bool(self.softmax))

    def contributions(
        self, pooled: np.ndarray, labels: np.ndarray, pools: Pools, vectors: np.ndarray
    ) -> np.ndarray:
        """What each member, with its row of `vectors`, adds to its passage's label in the linear term."""
        features, scales = self._features(pooled)
        slopes = self.weights.T[labels]
        if self.hidden is not None:
            slopes = (slopes * (self._activations(features) > 0)) @ self.hidden.T
        slopes = (slopes.reshape(pooled.shape) * scales).reshape(-1, pooled.shape[2])
        if self.centre is not None:
            vectors = vectors - self.centre[pools.numbers % len(self.centre)]
        return pools.weights * np.einsum("nw,nw->n", slopes[pools.numbers], vectors)

    def _features(self, pooled: np.ndarray) -> tuple[np.ndarray, np.ndarray | float]:
        """[passages, pools * width], and the factors that the pools were scaled by."""
        if self.centre is None or self.spread is None or self.lengths is None:
            return pooled.reshape(len(pooled), -1), 1.0
        centred = pooled - self.centre
        norms = np.linalg.norm(centred / self.spread, axis=2, keepdims=True).clip(1e-6)
        scales = self.lengths[:, None] / norms / self.spread
        return (centred * scales).reshape(len(pooled), -1), scales

    def _activations(self, features: np.ndarray) -> np.ndarray:
        return features if self.hidden is None else np.maximum(features @ self.hidden + self.hidden_bias, 0)

    def state(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in vars(self).items() if array is not None}
