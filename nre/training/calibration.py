"""Setting the threshold, on scores of texts that the scorer did not train on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from scipy.stats import beta

from nre.model.decision import contenders
from nre.model.summary import Estimate

# From 0.5 outwards, so that of equally good thresholds the least extreme wins. The last gives hits only.
THRESHOLDS = np.append(expit(sorted(np.arange(-3.5, 9, 0.05), key=abs)), 1.5)
USUAL_PRECISION = 0.9
MOST_GAIN = 2.0
ASSUMED = 5
# With this many labelled texts, the precision needs no margin.
PLENTY = 1000


@dataclass(frozen=True)
class Calibration:
    threshold: float
    holds_hits: bool
    estimate: Estimate | None = None
    note: str | None = None


def calibrate(
    logits: np.ndarray,
    truth: np.ndarray,
    regex: np.ndarray,
    hits: np.ndarray,
    *,
    precision: float | None,
    single_label: bool,
) -> Calibration:
    """The most recall at the precision asked for; by default the best F1 at no less than the regexes'.

    All arrays are [texts, labels]. `regex` is what `nre match` gives, and `hits` every exact hit.
    """
    truth = truth > 0
    # Half outcome and half probability: with few labels, one lucky text must not move the threshold far.
    credit = (truth + expit(logits)) / 2
    regex_right = (regex & truth).sum()
    target = precision or (regex_right + 10 * USUAL_PRECISION) / (regex.sum() + 10)

    options = [contenders(logits, held, single_label=single_label) for held in (hits, hits & False)]
    given = np.array([[(scores >= t).sum() for t in THRESHOLDS] for scores in options])
    right = np.array([[credit[scores >= t].sum() for t in THRESHOLDS] for scores in options])
    # A small sample may have no text near the threshold, but new texts will. A few are therefore assumed.
    assumed = (ASSUMED - given / 10).clip(0) * (THRESHOLDS < 1)
    precisions = (right + assumed * THRESHOLDS) / (given + assumed).clip(1)
    if precision:
        margin = np.sqrt(target * (1 - target) / given.clip(1)) / 2 * (len(truth) < PLENTY)
        allowed, worth = precisions - margin.clip(0, 0.01) >= target, right / credit.sum()
    else:
        allowed, worth = precisions >= target, 2 * right / (given + credit.sum())
        allowed[0, -1] = True
        # For probabilities, F1 is best at half its own value. Few labels must not argue far against that.
        worth -= np.abs(THRESHOLDS.clip(max=1) - worth.max() / 2) / np.sqrt(len(truth))
    is_reached = allowed.any()
    # Out of reach, the best is the highest precision that the labels bear out.
    worth = np.where(allowed, worth, -1) if is_reached else beta.ppf(0.2, right + 1, given - right + 1)
    # Where the labels cannot tell, a student that is sure of itself may overrule a hit.
    worth[1] += 1e-9
    option, place = np.unravel_index(worth.argmax(), worth.shape)

    chosen = options[option] >= THRESHOLDS[place]
    correct, count, wanted = int((chosen & truth).sum()), int(chosen.sum()), int(truth.sum())
    estimate = Estimate(
        texts=len(truth),
        regex_precision=float(regex_right / max(regex.sum(), 1)),
        regex_recall=float(regex_right / wanted),
        precision=correct / max(count, 1),
        recall=correct / wanted,
        precision_interval=_interval(correct, count),
        recall_interval=_interval(correct, wanted),
        calibration_error=calibration_error(expit(logits), truth),
    )
    note = f"A precision of {target} cannot be shown with these labels; {precisions[option, place]:.2f} can."
    return Calibration(float(THRESHOLDS[place]), bool(option == 0), estimate, None if is_reached else note)


def calibrate_on_hits(
    hit_scores: np.ndarray, other_scores: np.ndarray, hit_count: int, *, precision: float | None
) -> Calibration:
    """Without labels: a new label must score as well as the weaker of the held-out hits do, rules aside.

    `other_scores` are those of the corpus's unmatched pairs. A gain beyond `MOST_GAIN` needs labels.
    """
    level = precision or USUAL_PRECISION
    threshold = np.quantile(
        hit_scores, np.interp(level, [0.6, 0.8, 0.9, 0.95, 1], [0, 0.03, 0.125, 0.25, 0.8])
    )
    room = int((MOST_GAIN * max((1 - level) / (1 - USUAL_PRECISION), 1) - 1) * hit_count)
    if room < other_scores.size:
        threshold = max(threshold, np.sort(other_scores)[-room - 1])
    return Calibration(max(float(threshold), 0.5), holds_hits=True)


def calibration_error(scores: np.ndarray, truth: np.ndarray) -> float:
    """The mean gap between score and outcome over ten bins, without the many pairs that score under 0.1."""
    bins = (scores[scores >= 0.1] * 10).astype(int).clip(max=9)
    return float(np.abs(np.bincount(bins, (scores - truth)[scores >= 0.1])).sum() / max(len(bins), 1))


def _interval(right: int, total: int) -> tuple[float, float]:
    low, high = beta.ppf([0.05, 0.95], right + 0.5, total - right + 0.5)
    return float(low), float(high)
