"""From the teacher's scores to labels."""

import numpy as np
from scipy.special import expit

from nre.model.teacher import Signals


def held_hits(signals: Signals, held_rules: np.ndarray) -> np.ndarray:
    """[texts, labels]: the exact hits of the rules that the model may not overrule."""
    held = np.zeros_like(signals.vetoed)
    for row, label, rule in signals.fired():
        held[row, label] |= held_rules[rule]
    return held


def contenders(logits: np.ndarray, held: np.ndarray, *, single_label: bool) -> np.ndarray:
    """What meets the threshold: probabilities, 2 for a held hit, and -1 for a label that lost to another."""
    scores = np.where(held, 2.0, np.where(np.isneginf(logits), -1.0, expit(logits.astype(np.float64))))
    if single_label:
        winners = (logits.clip(-1e3, 1e3) + 1e4 * held).argmax(1)
        scores[np.arange(scores.shape[1]) != winners[:, None]] = -1
    return scores
