"""The n-gram view: a linear model over the TF-IDF of stems, units and pairs of units."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np

from nre.student.arrays import group_sums, log_odds, places_in
from nre.student.batch import Batch
from nre.student.units import Units
from nre.text.markers import BETWEEN

_NEGATED = np.uint64(1 << 62)
# The support that any word between two markers lends to their relation, so that a bare negator counts.
LEAST_SUPPORT = 1e-4


def features_of(units: Units) -> np.ndarray:
    """[3, units]. A negated n-gram is a feature of its own, so the data decide what it means."""
    return units.hashes ^ (units.negated * _NEGATED)


class Entries(NamedTuple):
    """The cells of a sparse matrix [passages, n-grams], row by row.

    `places` is each feature's cell, and `masses` has the summed weights of each cell's units.
    """

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    masses: np.ndarray
    places: np.ndarray

    def times(self, weights: np.ndarray, count: int) -> np.ndarray:
        """[count, classes], for `weights` [n-grams, classes]. Row by row, it stays in the cache."""
        cuts = self.rows.searchsorted(np.arange(count + 1)).tolist()
        return np.array([self.values[a:b] @ weights.take(self.columns[a:b], 0) for a, b in pairwise(cuts)])

    def by_unit(self, units: Units, weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """What each unit adds to its passage's label. A pair's share goes half to each of its units."""
        adds = self.values * weights[self.columns, labels[self.rows]] / self.masses
        stems, words, pairs = adds[self.places] * units.weights
        passed_back = pairs / 2 * (np.diff(units.owners, prepend=-1) == 0)
        return stems + words + pairs - passed_back + np.roll(passed_back, -1)


@dataclass(frozen=True)
class NgramTable:
    """`hashes` are sorted, and the last one stands for every unknown n-gram."""

    hashes: np.ndarray
    idf: np.ndarray
    marks_negation: bool

    def columns(self, hashes: np.ndarray) -> np.ndarray:
        return places_in(self.hashes, hashes) % len(self.hashes)

    def entries(self, units: Units) -> Entries:
        columns = self.columns(features_of(units) if self.marks_negation else units.hashes)
        keys = columns + units.owners * len(self.hashes)
        cells, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        rows, columns = np.divmod(cells, len(self.hashes))
        # Unknown n-grams differ from each other, and each dilutes the known ones.
        is_known = columns < len(self.hashes) - 1
        masses = np.bincount(places.ravel(), np.tile(units.weights, len(keys)))
        values = (
            np.where(is_known, 1 + np.log(counts), np.sqrt(counts)) * self.idf[columns] * (masses / counts)
        )
        norms = np.sqrt(np.bincount(rows, values**2, units.count)).clip(1e-6)
        return Entries(rows, columns, (values * is_known / norms[rows]).astype(np.float32), masses, places)

    def known_words(self, units: Units) -> tuple[np.ndarray, np.ndarray]:
        """[passages]: their number, and their commonness: the mean share of training texts that hold one."""
        places = places_in(self.hashes, units.hashes[0])
        is_known = (places >= 0) & units.is_word
        count = np.bincount(units.owners, is_known, units.count)
        shares = np.bincount(units.owners, is_known * np.exp(1 - self.idf[places]), units.count)
        return count, shares / count.clip(1)


@dataclass(frozen=True)
class NgramView:
    """`weights` is [n-grams, classes]. Under a `softmax`, a last class stands for no label."""

    name: ClassVar[str] = "ngrams"
    table: NgramTable
    weights: np.ndarray
    bias: np.ndarray
    softmax: bool

    def scores(self, batch: Batch) -> np.ndarray:
        sums = batch.entries(self.table).times(self.weights, len(batch.passages))
        return log_odds(sums + self.bias, single_label=self.softmax)

    def contributions(self, batch: Batch, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        units = batch.units.select(rows)
        return self.table.entries(units).by_unit(units, self.weights, labels)

    def denial(self, units: Units) -> np.ndarray:
        """[passages, labels]: the share of a label's support that is negated.

        Words whose negated form speaks for the label itself, as in "can't log in", are not denied. In a
        marked passage, only the words between the markers count.
        """
        shares = np.zeros((units.count, len(self.bias) - self.softmax), dtype=np.float32)
        if not len(rows := np.unique(units.owners[units.negated])):
            return shares
        units = units.select(rows)
        between = units.roles == BETWEEN
        counts = between | (np.bincount(units.owners, between) == 0)[units.owners]
        stated, at = self._support(features_of(units)), np.flatnonzero(units.negated & counts)
        denied = self._support(units.hashes[:, at]) - stated[at] + LEAST_SUPPORT * between[at, None]
        denied = group_sums(denied, units.owners[at], len(rows)).clip(0)
        shares[rows] = denied / (
            denied + group_sums(stated * counts[:, None], units.owners, len(rows)) + 1e-9
        )
        return shares

    def _support(self, hashes: np.ndarray) -> np.ndarray:
        """[units, labels]. Squaring lets the few telling words outweigh the many others."""
        columns = self.table.columns(hashes)
        adds = (self.weights[columns] * self.table.idf[columns, None]).sum(0)
        return np.square(adds.clip(0))[:, : len(self.bias) - self.softmax]

    def state(self) -> dict[str, np.ndarray]:
        fields = vars(self.table) | {"weights": self.weights, "bias": self.bias, "softmax": self.softmax}
        return {name: np.asarray(value) for name, value in fields.items()}

    @classmethod
    def from_state(cls, state: dict[str, np.ndarray]) -> NgramView:
        table = NgramTable(state["hashes"], state["idf"], state["marks_negation"].item())
        return cls(table, state["weights"], state["bias"], state["softmax"].item())
