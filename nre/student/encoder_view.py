"""The encoder's view: the tuned transformer's states, pooled by role."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from nre.student.batch import Batch
from nre.student.head import Head, Pools
from nre.text.markers import BETWEEN, FIRST_TAG, Markers


def pool_count(markers: Markers) -> int:
    """One for all tokens and, with markers, one for the stretch between them and one for each span."""
    return 2 + len(markers.tags) if markers.tags else 1


def pools_of(roles: Sequence[np.ndarray], markers: Markers) -> Pools:
    """For passages end to end, each between its opening and its closing token."""
    owners, joined = np.repeat(np.arange(len(roles)), list(map(len, roles))), np.concatenate(roles)
    places, firsts = np.arange(len(owners)) + 2 * owners + 1, owners * pool_count(markers)
    marked = (joined == BETWEEN) | (joined >= FIRST_TAG)
    kinds = np.where(joined == BETWEEN, 1, joined - FIRST_TAG + 2)
    return Pools.of(np.append(places, places[marked]), np.append(firsts, (firsts + kinds)[marked]), 1.0)


def pool(states: Tensor, roles: Sequence[np.ndarray], markers: Markers) -> Tensor:
    """[all tokens, width] to [passages, pools, width]."""
    pools, count = pools_of(roles, markers), pool_count(markers)
    parts = pools.members, pools.numbers.searchsorted(np.arange(len(roles) * count)), pools.weights
    members, offsets, weights = (torch.from_numpy(part).to(states.device) for part in parts)
    sums = torch.nn.functional.embedding_bag(members, states, offsets, mode="sum", per_sample_weights=weights)
    return sums.view(len(roles), count, -1)


@dataclass(frozen=True)
class EncoderView:
    name: ClassVar[str] = "encoder"
    head: Head

    def scores(self, batch: Batch) -> np.ndarray:
        roles = [tokens.roles for tokens in batch.tokens]
        return self.head.scores(pool(torch.cat(batch.top), roles, batch.layout.markers).cpu().numpy())

    def contributions(self, batch: Batch, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        tokens, markers, units = (
            [batch.tokens[row] for row in rows],
            batch.layout.markers,
            batch.units.select(rows),
        )
        states, roles = torch.cat([batch.top[row] for row in rows]).cpu(), [own.roles for own in tokens]
        pools = pools_of(roles, markers)
        adds = self.head.contributions(
            pool(states, roles, markers).numpy(), labels, pools, states.numpy()[pools.members]
        )
        # Offsets are counted through all passages, to find each token's unit in one search.
        step = max(len(own.text) for own in tokens) + 1
        starts = np.concatenate([np.pad(own.starts, 1) + step * row for row, own in enumerate(tokens)])
        owners = (units.ends + step * units.owners).searchsorted(starts[pools.members], side="right")
        return np.bincount(owners, adds, len(units.owners) + 1)[:-1]

    def state(self) -> dict[str, np.ndarray]:
        return self.head.state()

    @classmethod
    def from_state(cls, state: dict[str, np.ndarray]) -> EncoderView:
        return cls(Head(**state))
