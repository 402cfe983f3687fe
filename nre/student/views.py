"""The n-gram and encoder views. Each scores a text by its best passage, and says what it relied on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array

from nre.student.network import Encoded, Network
from nre.student.ngrams import Ngrams, NgramTable, joined
from nre.student.sentence import pool, pooling_weights

Passages = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class NgramView:
    """A linear classifier for each label: `weights` is [n-grams, labels]."""

    table: NgramTable
    weights: np.ndarray
    bias: np.ndarray

    def scores(self, texts: Sequence[Ngrams], passages: Sequence[Passages]) -> np.ndarray:
        """[texts, labels]."""
        return best_passage(self.margins(self.table.matrix(in_passages(texts, passages))), passages)

    def margins(self, rows: csr_array) -> np.ndarray:
        """[rows, labels], for rows that the table made."""
        return rows @ self.weights + self.bias

    def contributions(self, texts: Sequence[Ngrams], labels: Sequence[int]) -> np.ndarray:
        """What each unit of the texts adds to its text's label. A pair's share goes half to each unit."""
        hashes, owners = joined([text.hashes for text in texts])
        columns = self.table.columns(hashes)
        keys = (columns + owners * len(self.weights)).ravel()
        _, inverse, counts = np.unique(keys, return_inverse=True, return_counts=True)
        repeats = counts[inverse].reshape(columns.shape)
        values = (1 + np.log(repeats)) * self.table.idf[columns]
        lengths = np.sqrt(np.bincount(owners, (values**2 / repeats).sum(0))).clip(1e-6)[owners]
        stems, words, pairs = values * self.weights[columns, np.array(labels)[owners]] / repeats / lengths
        passed_back = pairs / 2 * (np.diff(owners, prepend=-1) == 0)
        return stems + words + pairs - passed_back + np.roll(passed_back, -1)


@torch.no_grad()
def encoder_scores(network: Network, encoded: Sequence[Encoded], passages: Sequence[Passages]) -> np.ndarray:
    """[texts, labels], as log-odds."""
    pooled = []
    for item, own in zip(encoded, passages, strict=True):
        assert item.tokens is not None and item.top_states is not None
        for passage in own:
            part = slice(*item.tokens.starts.searchsorted(passage))
            pooled.append(pool(item.top_states[part], item.tokens.roles[part], network.encoder.markers))
    return best_passage(network.reader.log_odds(network.reader(torch.stack(pooled))), passages)


@torch.no_grad()
def encoder_contributions(network: Network, item: Encoded, label: int) -> np.ndarray:
    """What each token's state adds to the label's logit."""
    assert item.tokens is not None and item.top_states is not None
    shares = pooling_weights(item.tokens.roles, network.encoder.markers)
    return (shares * network.reader.by_pool(item.top_states, shares, label).cpu().numpy()).sum(0)


def in_passages(texts: Sequence[Ngrams], passages: Sequence[Passages]) -> list[np.ndarray]:
    """Each passage's hashes. A text's first passage is the whole."""
    return [
        text.hashes[:, slice(*text.starts.searchsorted(passage))] if place else text.hashes
        for text, own in zip(texts, passages, strict=True)
        for place, passage in enumerate(own)
    ]


def best_passage(scores: np.ndarray, passages: Sequence[Passages]) -> np.ndarray:
    return np.maximum.reduceat(scores, np.cumsum([0, *map(len, passages[:-1])]))
