"""Texts that are the same, or nearly so, and must not count as independent."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from nre.records import LabelledText
from nre.student.units import Units
from nre.text.markers import Markers

_SPACING = re.compile(r"[\s.,;:!?，。；：！？]+")


def wording(text: str) -> str:
    """The same for texts that differ only in case, spacing and stops."""
    return _SPACING.sub("", text.casefold()) or text.strip()


def merge_labelled(labelled: Sequence[LabelledText]) -> tuple[list[LabelledText], list[str]]:
    """One item for each wording, with the labels of most of its copies; and the texts whose copies disagree.

    A text without a majority is left out.
    """
    copies = defaultdict(list)
    for item in labelled:
        copies[wording(item.text)].append(item)
    merged, conflicts = [], []
    for items in copies.values():
        (labels, count), *others = Counter(tuple(sorted(item.labels)) for item in items).most_common(2)
        if others:
            conflicts.append(items[0].text)
        if not others or others[0][1] < count:
            merged.append(replace(items[0], labels=labels, random=any(item.random for item in items)))
    return merged, conflicts


def near_duplicates(texts: Sequence[str], count: int, markers: Markers, cosine: float) -> np.ndarray:
    """A group for each text. Those that share nearly all n-grams with one of the first `count` join its."""
    units = Units.of(texts, markers)
    _, columns = np.unique(units.hashes[1:], return_inverse=True)
    rows = csr_array((np.ones(columns.size, np.float32), (np.tile(units.owners, 2), columns.ravel()))).sign()
    near = NearestNeighbors(radius=1 - cosine, metric="cosine").fit(rows).radius_neighbors_graph(rows[:count])
    near.resize(len(texts), len(texts))
    return connected_components(near)[1]
