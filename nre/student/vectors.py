"""The view that stands in for the encoder where that costs too much: word vectors, pooled by role."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nre.student.arrays import group_sums, places_in
from nre.student.batch import Batch
from nre.student.head import Head, Pools
from nre.student.units import Units
from nre.text.markers import BETWEEN, Markers

# The words that open and close the stretch between two marked spans say most about how they relate.
OPENING, CLOSING = 2, 3


@dataclass(frozen=True)
class VectorTable:
    """`hashes` are sorted, and are those of words and of stems. Each has a row of `vectors`."""

    hashes: np.ndarray
    rows: np.ndarray
    vectors: np.ndarray

    def pool(self, units: Units, markers: Markers) -> tuple[np.ndarray, Pools, np.ndarray]:
        """[passages, pools, width], the pools, and their members' vectors. An unknown word has its stem's."""
        places = places_in(self.hashes, units.hashes[1] & np.uint64(2**32 - 1))
        places[places < 0] = places_in(self.hashes, units.hashes[0, places < 0])
        roles, count, known = units.roles, markers.role_count + 2, np.flatnonzero(places >= 0)
        between = known[roles[known] == BETWEEN]
        order, owners = np.arange(len(between)), units.owners[between]
        opening = between[order - owners.searchsorted(owners) < OPENING]
        closing = between[owners.searchsorted(owners, side="right") - order <= CLOSING]
        members = np.concatenate([known, opening, closing])
        kinds = np.append(roles[known], np.repeat([count - 2, count - 1], [len(opening), len(closing)]))
        pools = Pools.of(members, units.owners[members] * count + kinds, 0.5)
        vectors = self.vectors[self.rows[places[pools.members]]]
        sums = group_sums(vectors * pools.weights[:, None], pools.numbers, units.count * count)
        return sums.reshape(units.count, count, -1), pools, vectors


@dataclass(frozen=True)
class VectorView:
    name: ClassVar[str] = "vectors"
    table: VectorTable
    head: Head

    def scores(self, batch: Batch) -> np.ndarray:
        return self.head.scores(self.table.pool(batch.units, batch.layout.markers)[0])

    def contributions(self, batch: Batch, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        units = batch.units.select(rows)
        pooled, pools, vectors = self.table.pool(units, batch.layout.markers)
        adds = self.head.contributions(pooled, labels, pools, vectors)
        return np.bincount(pools.members, adds, len(units.owners))

    def state(self) -> dict[str, np.ndarray]:
        return self.head.state() | vars(self.table) | {"vectors": self.table.vectors.astype(np.float16)}

    @classmethod
    def from_state(cls, state: dict[str, np.ndarray]) -> VectorView:
        rest = dict(state)
        table = VectorTable(rest.pop("hashes"), rest.pop("rows"), rest.pop("vectors").astype(np.float32))
        return cls(table, Head(**rest))
