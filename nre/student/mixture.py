"""Naive Bayes over the n-grams, with a class for each label and topics for the texts that have none.

It weighs every word that goes with a label, where a trained view leans on the few that the rules name. But
it is far too sure of itself, so it only corrects the n-gram view.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nre.student.arrays import logit
from nre.student.batch import Batch
from nre.student.ngrams import Entries, NgramTable

# In the choice between labels: the weights of the classes' log-likelihoods, and of the n-gram view's own.
SHARPNESS, KEPT = 1.75, 0.25
# The most that the two scores can be, in log-odds.
MOST_WHICH, MOST_ANY = 8.0, 4.0


@dataclass(frozen=True)
class Mixture:
    """`ratios` [n-grams, labels + topics] has the log of how much commoner an n-gram is in a class.

    `weights` has those of its scores: `which` label a passage has and, with topics, whether it has `any`.
    """

    table: NgramTable
    ratios: np.ndarray
    labels: int
    weights: Mapping[str, float]

    def scores(self, batch: Batch, log_odds: np.ndarray) -> dict[str, np.ndarray]:
        """[passages, labels] each. `log_odds` are the n-gram view's."""
        likelihoods = _flat(batch.entries(self.table)).times(self.ratios, len(batch.passages))
        own, topics = likelihoods[:, : self.labels], likelihoods[:, self.labels :]
        scores = {"which": which_label(own, log_odds)}
        if topics.size:
            odds = _log_sum(own) - _log_sum(topics)
            scores["any"] = odds.clip(-MOST_ANY, MOST_ANY).repeat(self.labels, 1)
        return scores

    def contributions(self, batch: Batch, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """What each unit adds to its passage's label, against the average label and the average topic."""
        units = batch.units.select(rows)
        return _flat(self.table.entries(units)).by_unit(units, self._leads, labels)

    @cached_property
    def _leads(self) -> np.ndarray:
        own, topics = self.ratios[:, : self.labels], self.ratios[:, self.labels :]
        leads = self.weights["which"] * SHARPNESS * (own - own.mean(1, keepdims=True))
        return leads + self.weights["any"] * (own - topics.mean(1, keepdims=True)) if topics.size else leads


def flattened(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Square roots, at unit length in each row, so that a few rare n-grams cannot decide."""
    return np.sqrt(values / np.bincount(rows, values).clip(1e-9)[rows], dtype=np.float32)


def which_label(likelihoods: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """[rows, labels]: how the n-gram view's `log_odds` move once their summed chance is shared out anew."""
    own = -np.logaddexp(0, -log_odds.astype(float))
    mixed = KEPT * own + SHARPNESS * likelihoods
    chances = np.exp(_log_sum(own).clip(max=0) + mixed - _log_sum(mixed))
    return (logit(chances.clip(max=1 - 1e-7)) - log_odds).clip(-MOST_WHICH, MOST_WHICH).astype(np.float32)


def _flat(cells: Entries) -> Entries:
    return cells._replace(values=flattened(cells.values, cells.rows))


def _log_sum(logs: np.ndarray) -> np.ndarray:
    return np.logaddexp.reduce(logs, axis=1, keepdims=True)
