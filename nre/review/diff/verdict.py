"""Which of two sides is better on labelled texts, and how sure that is.

Both tests are paired by text: the bootstrap gives the interval, and randomisation gives the p-value,
which stays valid when the sides differ on only a few texts.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from nre.review.metrics import Counts

METRICS = ("precision", "recall", "f1")
SIGNIFICANCE = 0.05
DRAWS = 10_000


@dataclass(frozen=True)
class Difference:
    """`interval` is the 95% interval of `new - old`. `p_value` is how often two equally good sides would
    lie this far apart. `better` is None where that is one time in 20 or more.
    """

    old: float
    new: float
    interval: tuple[float, float]
    p_value: float
    better: Literal["old", "new"] | None


@dataclass(frozen=True)
class Verdict:
    """`differences` has precision, recall and f1, micro-averaged as in `nre eval`."""

    texts: int
    differences: dict[str, Difference]

    def to_dict(self) -> dict[str, Any]:
        return {"texts": self.texts} | {name: asdict(found) for name, found in self.differences.items()}


def _metrics(totals: np.ndarray) -> np.ndarray:
    """[..., metrics] from [..., right | given | true]."""
    right, given, true = np.moveaxis(totals, -1, 0)
    return np.stack([right / given.clip(1), right / true.clip(1), 2 * right / (given + true).clip(1)], -1)


def judge(pairs: Iterable[tuple[Counts, Counts]]) -> Verdict | None:
    """`pairs` has the old and the new side's counts for each text. Without any there is no verdict."""
    # Texts with equal counts are interchangeable, so the cost does not grow with their number.
    groups = Counter((old.right, old.given, old.true, new.right, new.given, new.true) for old, new in pairs)
    if not groups:
        return None
    keys, sizes = map(np.array, zip(*sorted(groups.items()), strict=True))
    old, new, texts = keys[:, :3], keys[:, 3:], int(sizes.sum())
    before, after = _metrics(sizes @ old), _metrics(sizes @ new)

    rng = np.random.default_rng(0)
    resampled = rng.multinomial(texts, sizes / texts, DRAWS)
    low, high = np.quantile(_metrics(resampled @ new) - _metrics(resampled @ old), [0.025, 0.975], axis=0)
    swapped = rng.binomial(sizes, 0.5, (DRAWS, len(sizes))) @ (new - old)
    by_chance = _metrics(sizes @ new - swapped) - _metrics(sizes @ old + swapped)
    p_values = ((abs(by_chance) >= abs(after - before) - 1e-12).sum(0) + 1) / (DRAWS + 1)

    differences = {}
    for name, row in zip(METRICS, np.stack([before, after, low, high, p_values], 1).tolist(), strict=True):
        first, second, lowest, highest, p_value = row
        winner: Literal["old", "new"] = "new" if second > first else "old"
        better = winner if p_value < SIGNIFICANCE else None
        differences[name] = Difference(first, second, (lowest, highest), p_value, better)
    return Verdict(texts, differences)
