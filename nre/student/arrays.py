"""Small pieces of arithmetic in numpy alone, since scipy would slow every start."""

import numpy as np


def sigmoid(logits: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -np.asarray(logits)))


def logit(chances: np.ndarray | float) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(chances) - np.log1p(-np.asarray(chances))


def log_odds(logits: np.ndarray, *, single_label: bool) -> np.ndarray:
    """[rows, classes] to [rows, labels]. With one label a text, a last class stands for none."""
    if not single_label:
        return logits
    powers = np.exp(logits - logits.max(1, keepdims=True), dtype=np.float64)
    return logit((powers[:, :-1] / powers.sum(1, keepdims=True)).clip(1e-7, 1 - 1e-7)).astype(np.float32)


def best_of_others(scores: np.ndarray, least: float) -> np.ndarray:
    """[rows, labels]: for each label, the best score of the others, and at least `least`."""
    ranked = np.sort(np.column_stack([scores, np.full(len(scores), least, scores.dtype)]), axis=1)
    return np.where(scores == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])


def group_sums(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """[count, width]: the sums of the rows of `values` [rows, width], whose `groups` ascend."""
    sums = np.zeros((count, values.shape[1]), dtype=np.float32)
    if len(firsts := np.flatnonzero(np.diff(groups, prepend=-1))):
        sums[groups[firsts]] = np.add.reduceat(values, firsts)
    return sums


def places_in(table: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Each hash's place in a sorted table, or -1. Searching for sorted, distinct ones is twice as fast."""
    distinct, inverse = np.unique(hashes, return_inverse=True)
    found = table.searchsorted(distinct).clip(max=len(table) - 1)
    return np.where(table[found] == distinct, found, -1)[inverse].reshape(hashes.shape)
