"""The student's two views. Each scores a text by its best passage, and says what it relied on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from nre.modules.network import Encoded, Network
from nre.modules.sentence import pool, pooling_weights
from nre.student.ngrams import Ngrams, NgramTable

Passages = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class NgramView:
    """A linear classifier for each label: `weights` is [n-grams, labels]."""

    table: NgramTable
    weights: np.ndarray
    bias: np.ndarray

    def scores(self, texts: Sequence[Ngrams], passages: Sequence[Passages]) -> np.ndarray:
        """[texts, labels]."""
        pieces = [
            text.hashes[:, slice(*text.starts.searchsorted(passage))]
            for text, own in zip(texts, passages, strict=True)
            for passage in own
        ]
        return _best(self.table.matrix(pieces) @ self.weights + self.bias, passages)

    def contributions(self, text: Ngrams, label: int) -> np.ndarray:
        """What each unit adds to the label's score. A pair's share goes half to each of its units."""
        columns = self.table.columns(text.hashes)
        _, inverse, counts = np.unique(columns.ravel(), return_inverse=True, return_counts=True)
        repeats = counts[inverse].reshape(columns.shape)
        values = (1 + np.log(repeats)) * self.table.idf[columns]
        length = max(np.sqrt((values**2 / repeats).sum()), 1e-6)
        stems, words, pairs = values * self.weights[columns, label] / repeats / length
        passed_back = np.append(pairs[1:], 0)[: len(pairs)] / 2
        return stems + words + pairs + passed_back - np.roll(passed_back, 1)


@torch.no_grad()
def encoder_scores(network: Network, encoded: Sequence[Encoded], passages: Sequence[Passages]) -> np.ndarray:
    """[texts, labels], as log-odds."""
    pooled = []
    for item, own in zip(encoded, passages, strict=True):
        assert item.tokens is not None and item.top_states is not None
        for passage in own:
            part = slice(*item.tokens.starts.searchsorted(passage))
            pooled.append(pool(item.top_states[part], item.tokens.roles[part], network.encoder.markers))
    return _best(network.reader.log_odds(network.reader(torch.stack(pooled))), passages)


@torch.no_grad()
def encoder_contributions(network: Network, item: Encoded, label: int) -> np.ndarray:
    """What each token's state adds to the label's logit."""
    assert item.tokens is not None and item.top_states is not None
    shares = pooling_weights(item.tokens.roles, network.encoder.markers)
    by_pool = network.reader.weight[label].view(len(shares), -1) @ item.top_states.T
    return (shares * by_pool.cpu().numpy()).sum(0)


def _best(scores: np.ndarray, passages: Sequence[Passages]) -> np.ndarray:
    return np.maximum.reduceat(scores, np.cumsum([0, *map(len, passages[:-1])]))
