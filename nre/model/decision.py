"""From the teacher's scores to labels."""

import numpy as np

from nre.model.signals import RuleSignals
from nre.student.arrays import sigmoid

HELD, LOST = 2.0, -1.0
# A student with this much doubt about a text may not overrule a hit.
MOST_DOUBT = 1.0


def held_hits(signals: RuleSignals, held_rules: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """[texts, labels]: the exact hits that the model may not overrule."""
    held = signals.hits & (doubt > MOST_DOUBT)
    rows, columns, _ = signals.fired[:, held_rules[signals.fired[2]]]
    held[rows, columns] = True
    return held


def standings(
    logits: np.ndarray, held: np.ndarray, margins: np.ndarray | float = 0.0, *, single_label: bool
) -> np.ndarray:
    """What meets the threshold: each probability, less its label's margin in log-odds.

    A held hit stands above every threshold, and a label that is vetoed or lost to another below all.
    """
    scores = np.where(
        held, HELD, np.where(np.isneginf(logits), LOST, sigmoid(logits.astype(float) - margins))
    )
    if single_label:
        winners = (logits.clip(-1e3, 1e3) + 1e4 * held).argmax(1)
        scores[np.arange(scores.shape[1]) != winners[:, None]] = LOST
    return scores
