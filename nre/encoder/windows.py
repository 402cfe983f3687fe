"""Reading sequences of any length: in overlapping windows, batched by length."""

from collections.abc import Callable, Iterator
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from nre.encoder.layers import Runs

BATCH_TOKENS = 1024
# Gives a batch's states from its entries [tokens, ...] and their places in their windows [tokens].
Read = Callable[[Tensor, Tensor, Runs], Tensor]

# Once glibc has freed a block this large, it reuses smaller ones. Until then every batch gets fresh
# pages from the system, which costs a third of its time.
torch.empty(31 * 2**20, dtype=torch.uint8)


def read_in_windows(packed: Tensor, lengths: np.ndarray, size: int, read: Read) -> Tensor:
    """`packed` has sequences of these `lengths` end to end, and so has the result.

    A window has at most `size` entries, and begins and ends with its sequence's first and last entry.
    """
    starts = lengths.cumsum() - lengths
    cuts = [
        (start, start + length - 1, *(start + x for x in cut))
        for start, length in zip(starts.tolist(), lengths.tolist(), strict=True)
        for cut in _cuts(length, size)
    ]
    cuts.sort(key=lambda cut: cut[3] - cut[2])
    opening, closing, first, end, keep_from, keep_to = np.array(cuts).T
    sizes = end - first + 2
    ends = sizes.cumsum()
    places = np.arange(ends[-1]) - np.repeat(ends - sizes, sizes)
    entries = places + np.repeat(first - 1, sizes)
    entries[ends - sizes], entries[ends - 1] = opening, closing
    kept = np.flatnonzero((entries >= np.repeat(keep_from, sizes)) & (entries < np.repeat(keep_to, sizes)))
    back = np.empty(len(packed), dtype=np.int64)
    back[entries[kept]] = kept

    batches = np.split(sizes, np.flatnonzero(np.diff(ends // BATCH_TOKENS)) + 1)
    totals = [int(batch.sum()) for batch in batches]
    rows, spots = (torch.from_numpy(x).to(packed.device).split(totals) for x in (entries, places))
    states = [
        read(packed.index_select(0, own), at, [(x, len(list(run))) for x, run in groupby(batch.tolist())])
        for own, at, batch in zip(rows, spots, batches, strict=True)
    ]
    return torch.cat(states).index_select(0, torch.from_numpy(back).to(packed.device))


def _cuts(length: int, size: int) -> Iterator[tuple[int, int, int, int]]:
    """For each window, the range of inner entries that it reads and the range whose states it gives."""
    closing, overlap = length - 1, size // 8
    if length <= size:
        yield 1, closing, 0, length
        return
    step = size - 2 - 2 * overlap
    for start in range(1, closing, step):
        stop = start + step
        read = max(start - overlap, 1), min(stop + overlap, closing)
        yield *read, start if start > 1 else 0, stop if stop < closing else length
