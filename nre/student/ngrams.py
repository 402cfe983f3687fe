"""A text's words, characters and their pairs, as hashes, and the TF-IDF table over them."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np
import regex
from scipy.sparse import csr_array

from nre.text.markers import Markers

LEAST_TEXTS = 3
_UNIT = regex.compile(r"(?V1)([[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+|\d+|\S)")
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, slots=True)
class Ngrams:
    """`hashes` is [kinds, units]: a unit's stem, the unit in its role, and its pair with the unit before."""

    hashes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray


@lru_cache(maxsize=100_000)
def unit_hashes(unit: str) -> tuple[int, int]:
    """Those of its stem and of the whole unit."""
    # Only a number's length counts, so that no telephone or case number can enter a model.
    word = "0" * min(len(unit), 6) if unit[0].isdigit() else unit.lower()
    return zlib.crc32(word[:5].encode(errors="replace")), zlib.crc32(word.encode(errors="replace"))


def ngrams_of(texts: Sequence[str], markers: Markers) -> list[Ngrams]:
    """The texts are cut as one string, since a call to numpy costs more than a short text's arithmetic."""
    if not texts:
        return []
    plain, roles = zip(*map(markers.lift, texts), strict=True)
    pieces = _UNIT.split("\n".join(plain))
    cuts = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
    starts, ends = cuts[:-1:2], cuts[1::2]
    offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    firsts = starts.searchsorted(offsets)
    owners = np.repeat(np.arange(len(texts)), np.diff(firsts))

    hashes = np.zeros((3, len(starts)), dtype=np.uint64)
    pairs = chain.from_iterable(map(unit_hashes, pieces[1::2]))
    hashes[:2] = np.fromiter(pairs, np.uint64, 2 * len(starts)).reshape(-1, 2).T
    hashes[1] += np.concatenate(roles)[starts - owners].astype(np.uint64) << np.uint64(32)
    hashes[2, 1:] = hashes[1, :-1] * (owners[1:] == owners[:-1])
    hashes[2] = (hashes[2] + np.uint64(1)) * _MIX + hashes[1]
    starts, ends = starts - offsets[owners], ends - offsets[owners]
    return [Ngrams(hashes[:, a:b], starts[a:b], ends[a:b]) for a, b in pairwise(firsts.tolist())]


def joined(texts: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The texts' hashes end to end, and the text that each unit belongs to."""
    return np.concatenate(texts, axis=1), np.repeat(np.arange(len(texts)), [x.shape[1] for x in texts])


def places_in(table: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Each hash's place in a sorted table, or -1. Searching for sorted, distinct ones is twice as fast."""
    distinct, inverse = np.unique(hashes, return_inverse=True)
    found = table.searchsorted(distinct).clip(max=len(table) - 1)
    return np.where(table[found] == distinct, found, -1)[inverse].reshape(hashes.shape)


@dataclass(frozen=True)
class NgramTable:
    """The n-grams that several different texts share. Rare ones would identify people, and are left out."""

    hashes: np.ndarray
    idf: np.ndarray

    @classmethod
    def count(cls, distinct_texts: Sequence[Ngrams]) -> NgramTable:
        each = [np.unique(text.hashes) for text in distinct_texts]
        hashes, counts = np.unique(np.concatenate(each), return_counts=True)
        shared = counts >= LEAST_TEXTS
        idf = 1 + np.log((1 + len(each)) / (1 + counts[shared]))
        # The last entry stands for every unknown n-gram.
        return cls(np.append(hashes[shared], np.iinfo(np.uint64).max), np.append(idf, 0).astype(np.float32))

    def columns(self, hashes: np.ndarray) -> np.ndarray:
        return places_in(self.hashes, hashes) % len(self.hashes)

    def matrix(self, texts: Sequence[np.ndarray]) -> csr_array:
        """Unit-length rows, one for each array of hashes."""
        columns = self.columns(np.concatenate(texts, axis=1).T.ravel()).astype(np.int32)
        row_starts = np.cumsum([0, *(hashes.size for hashes in texts)]).astype(np.int32)
        ones = np.ones(len(columns), dtype=np.float32)
        rows = csr_array((ones, columns, row_starts), shape=(len(texts), len(self.hashes)))
        rows.sum_duplicates()
        rows.data = (1 + np.log(rows.data)) * self.idf[rows.indices]
        rows.data /= np.repeat(np.sqrt(rows.power(2).sum(1)).clip(1e-6), np.diff(rows.indptr))
        return rows
