"""The view that stands in for the encoder in a fast model: word vectors, pooled by role, and a small net."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax

from nre.student.ngrams import Ngrams, joined, places_in
from nre.student.views import Passages, best_passage, in_passages
from nre.text.markers import BETWEEN

# The words that open and close the stretch between two marked spans say most about how they relate.
OPENING, CLOSING = 2, 3


@dataclass(frozen=True)
class Vocabulary:
    """`hashes` are sorted, and are those of words and of stems. Each has a row of `vectors`."""

    hashes: np.ndarray
    rows: np.ndarray
    vectors: np.ndarray

    def members(self, texts: Sequence[np.ndarray], pools: int) -> tuple[np.ndarray, ...]:
        """For each membership of a known word in a pool: its unit, the pool, its vector's row and its weight.

        Units and pools are counted through all texts. An unknown word has the vector of its stem.
        """
        (stems, words, _), owners = joined(texts)
        roles, words = (words >> np.uint64(32)).astype(int), words & np.uint64(2**32 - 1)
        rows = self._rows(words)
        rows[rows < 0] = self._rows(stems[rows < 0])
        known = np.flatnonzero(rows >= 0)
        between = known[roles[known] == BETWEEN]
        places, own = np.arange(len(between)), owners[between]
        opening = between[places - own.searchsorted(own) < OPENING]
        closing = between[own.searchsorted(own, side="right") - places <= CLOSING]
        units = np.concatenate([known, opening, closing])
        kinds = np.append(roles[known], np.repeat([pools - 2, pools - 1], [len(opening), len(closing)]))
        numbers = owners[units] * pools + kinds
        return units, numbers, rows[units], (np.bincount(numbers)[numbers] ** -0.5).astype(np.float32)

    def pooled(self, texts: Sequence[np.ndarray], pools: int) -> np.ndarray:
        """[texts, pools * width]."""
        _, numbers, rows, weights = self.members(texts, pools)
        sums = csr_array((weights, (numbers, rows)), shape=(len(texts) * pools, len(self.vectors)))
        return (sums @ self.vectors).reshape(len(texts), -1)

    def _rows(self, hashes: np.ndarray) -> np.ndarray:
        found = places_in(self.hashes, hashes)
        return np.where(found < 0, -1, self.rows[found])


@dataclass(frozen=True)
class VectorView:
    """One hidden layer. With one label a text, a last class stands for none."""

    vocabulary: Vocabulary
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray
    single_label: bool

    @property
    def pools(self) -> int:
        return len(self.hidden) // self.vocabulary.vectors.shape[1]

    def scores(self, texts: Sequence[Ngrams], passages: Sequence[Passages]) -> np.ndarray:
        """[texts, labels], as log-odds."""
        logits = self._activations(in_passages(texts, passages)) @ self.output + self.output_bias
        if self.single_label:
            logs = log_softmax(logits, axis=1)[:, :-1].clip(-16, -1e-7)
            logits = logs - np.log(-np.expm1(logs))
        return best_passage(logits, passages)

    def contributions(self, texts: Sequence[Ngrams], labels: Sequence[int]) -> np.ndarray:
        """What each unit of the texts adds to its text's label, the hidden units being as they are."""
        hashes = [text.hashes for text in texts]
        slopes = ((self._activations(hashes) > 0) * self.output.T[labels]) @ self.hidden.T
        units, numbers, rows, weights = self.vocabulary.members(hashes, self.pools)
        slopes = slopes.reshape(len(texts) * self.pools, -1)[numbers]
        adds = weights * np.einsum("nw,nw->n", slopes, self.vocabulary.vectors[rows])
        return np.bincount(units, adds, sum(own.shape[1] for own in hashes))

    def _activations(self, texts: Sequence[np.ndarray]) -> np.ndarray:
        return np.maximum(self.vocabulary.pooled(texts, self.pools) @ self.hidden + self.hidden_bias, 0)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = vars(self.vocabulary) | {name: getattr(self, name) for name in _LAYERS}
        return arrays | {"vectors": self.vocabulary.vectors.astype(np.float16)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], *, single_label: bool) -> VectorView:
        vocabulary = Vocabulary(arrays["hashes"], arrays["rows"], arrays["vectors"].astype(np.float32))
        return cls(vocabulary, **{name: arrays[name] for name in _LAYERS}, single_label=single_label)


_LAYERS = ("hidden", "hidden_bias", "output", "output_bias")
