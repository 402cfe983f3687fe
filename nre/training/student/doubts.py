"""What a label's examples are usually like, so that the student can doubt a text that is not."""

import numpy as np

from nre.student.ngrams import NgramView
from nre.student.student import DENIAL_RAMP
from nre.training.config import DoubtConfig
from nre.training.student.training_set import TrainingSet

MOST_EXAMPLES = 2000


def usual_examples(
    data: TrainingSet, view: NgramView, allowed: np.ndarray, doubt: DoubtConfig, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each label: how few words its examples may have, how common those are, and what a denial costs."""
    known = data.corpus.known & allowed[:, None]
    rows = np.sort(rng.permutation(np.flatnonzero(known.any(1)))[:MOST_EXAMPLES])
    units, known = data.units.select(rows), known[rows]
    words, commonness = view.table.known_words(units)
    least = [
        np.quantile(words[own], doubt.short_quantile, method="lower") if own.any() else 0 for own in known.T
    ]
    denied = (((view.denial(units) > np.mean(DENIAL_RAMP)) & known).sum(0) - 1) / (known.sum(0) + 10)
    costs = doubt.denial_cost * np.interp(denied, (doubt.usual_denial / 2, doubt.usual_denial), (1, 0))
    usual = commonness @ known / known.sum(0).clip(1)
    return np.array(least, dtype=np.float32), usual.astype(np.float32), costs.astype(np.float32)
