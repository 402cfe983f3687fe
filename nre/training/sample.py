"""Whether the labelled texts are a fair sample. Only then can they say what to expect."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import hypergeom

# The chance of calling a fair sample unfair, and the least difference in odds that matters.
FALSE_ALARMS, LEAST_ODDS_RATIO = 0.002, 1.6


def why_unfair(
    hits: np.ndarray, truth: np.ndarray, other_hits: np.ndarray, labels: Sequence[str]
) -> str | None:
    """`hits` and `truth` [texts, labels] are the labelled texts', and `other_hits` the others'."""
    if (truth == truth[0]).all():
        return "they all have the same label" if truth.any() else "none has a label that a rule names"
    ours, theirs = (np.column_stack([x.any(1), x]).sum(0) for x in (hits, other_hits))
    total, drawn = len(hits) + len(other_hits), len(hits)
    tails = np.minimum(
        hypergeom.cdf(ours, total, ours + theirs, drawn), hypergeom.sf(ours - 1, total, ours + theirs, drawn)
    )
    # Half of the false alarms go to the test of all rules together, and half to the labels' own.
    levels = FALSE_ALARMS / 4 / np.array([1, *[len(labels)] * len(labels)])
    ratios = np.log((ours + 0.5) / (drawn - ours + 0.5) * (len(other_hits) - theirs + 0.5) / (theirs + 0.5))
    if not (differs := (tails < levels) & (np.abs(ratios) > np.log(LEAST_ODDS_RATIO))).any():
        return None
    worst = int(np.where(differs, tails / levels, np.inf).argmin())
    rules = f"the rules for {labels[worst - 1]}" if worst else "the rules"
    rates = ours[worst] / drawn, theirs[worst] / len(other_hits)
    return f"{rules} hit {rates[0]:.0%} of them, and {rates[1]:.0%} of the other texts"
