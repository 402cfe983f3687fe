"""Passages cut into units (words, numbers, Chinese characters and marks), with their hashes."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np
import regex

from nre.text.markers import FIRST_TAG, Markers
from nre.text.negation import is_negated

_UNIT = regex.compile(r"(?V1)([[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+|\d+|\S)")
# What stands around two marked spans says more about their relation than their own words do.
MARKED_WEIGHT = 0.25
_MIX = np.uint64(0x9E3779B97F4A7C15)


@lru_cache(maxsize=20_000)
def unit_hashes(unit: str) -> tuple[int, int, bool]:
    """Those of its stem and of the whole unit, and whether it is a word."""
    # Only a number's length counts, so that no telephone or case number can enter a model.
    word = "0" * min(len(unit), 6) if unit[0].isdigit() else unit.lower()
    stem, whole = (zlib.crc32(part.encode(errors="replace")) for part in (word[:5], word))
    return stem, whole, unit[0].isalpha()


@dataclass(frozen=True, slots=True)
class Units:
    """The units of `count` passages, end to end. `owners` says which passage each belongs to.

    `hashes` is [3, units]: a unit's stem, the unit in its role, and its pair with the unit before.
    """

    count: int
    owners: np.ndarray
    hashes: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    is_word: np.ndarray
    negated: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, passages: Sequence[str], markers: Markers, focus: int = 0) -> Units:
        """The passages are cut as one string, since a call to numpy costs more than a short text does."""
        plain, roles = zip(*map(markers.lift, passages), strict=True)
        joined = "\n".join(plain)
        pieces = _UNIT.split(joined)
        cuts = np.fromiter(map(len, pieces), np.int64, len(pieces)).cumsum()
        starts, ends = cuts[:-1:2], cuts[1::2]
        offsets = np.cumsum([0, *(len(text) + 1 for text in passages)])
        owners = np.repeat(np.arange(len(passages)), np.diff(starts.searchsorted(offsets)))

        described = chain.from_iterable(map(unit_hashes, pieces[1::2]))
        hashes = np.fromiter(described, np.uint64, 3 * len(starts)).reshape(-1, 3).T.copy()
        is_word = hashes[2] > 0
        own_roles = np.concatenate(roles)[starts - owners]
        hashes[1] += own_roles.astype(np.uint64) << np.uint64(32)
        before = np.roll(hashes[1], 1) * (np.diff(owners, prepend=-1) == 0)
        hashes[2] = (before + np.uint64(1)) * _MIX + hashes[1]
        weights = _nearness(own_roles >= FIRST_TAG, owners, focus) if focus else np.ones(len(owners))
        places = starts - offsets[owners], ends - offsets[owners]
        return cls(len(plain), owners, hashes, *places, is_word, is_negated(joined, starts), weights)

    @property
    def roles(self) -> np.ndarray:
        return (self.hashes[1] >> np.uint64(32)).astype(int)

    def select(self, rows: Sequence[int] | np.ndarray) -> Units:
        """The units of these passages, which may repeat."""
        firsts, lasts = (self.owners.searchsorted(rows, side) for side in ("left", "right"))
        owners = np.repeat(np.arange(len(rows)), lasts - firsts)
        kept = np.arange(len(owners)) + (lasts - (lasts - firsts).cumsum())[owners]
        arrays = self.hashes, self.starts, self.ends, self.is_word, self.negated, self.weights
        return Units(len(rows), owners, *(array[..., kept] for array in arrays))


def _nearness(is_marked: np.ndarray, owners: np.ndarray, focus: int) -> np.ndarray:
    """[units]: 1 beside a marked span, and less further off. In a passage without one, all weigh alike."""
    far = len(owners) + 1
    places = np.arange(len(owners)) + 2 * far * owners
    marked = np.concatenate([[-far], places[is_marked], [np.iinfo(np.int64).max]])
    following = marked.searchsorted(places)
    gaps = np.minimum(places - marked[following - 1], marked[following] - places) - 1
    return np.where(is_marked, MARKED_WEIGHT, focus / (focus + gaps.clip(0) * (gaps < far - 1)))
