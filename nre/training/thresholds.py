"""Choosing thresholds from the scores of texts that the scorer did not train on."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from nre.model.decision import standings
from nre.training.config import CalibrationConfig

# The last one gives the hits only.
THRESHOLDS = np.append(expit(np.arange(-3.5, 9, 0.05)), 1.5)


@dataclass(frozen=True)
class Outcomes:
    """Tables [texts, labels]. `truth` has rows for the first texts only; the others are unlabelled."""

    logits: np.ndarray
    truth: np.ndarray
    single_label: bool

    def given(self, held: np.ndarray, margins: np.ndarray | float, threshold: float) -> np.ndarray:
        return standings(self.logits, held, margins, single_label=self.single_label) >= threshold

    def right(self, given: np.ndarray) -> np.ndarray:
        """[labels]: how many of the given labels should be right.

        That is the sum of their probabilities, corrected by what the labelled ones show. Only half of the
        correction counts, so that one lucky text cannot move a threshold far.
        """
        chances, labelled = expit(self.logits) * given, len(self.truth)
        surprise = (self.truth * given[:labelled] - chances[:labelled]).sum(0)
        return chances.sum(0) + surprise / 2 * len(given) / labelled


@dataclass(frozen=True)
class Thresholds:
    threshold: float
    margins: np.ndarray
    holds_hits: bool
    precision: float


def default_target(regex: np.ndarray, truth: np.ndarray, config: CalibrationConfig) -> float:
    """The regexes' precision. Few labelled hits leave it high, so doubt never lowers the target."""
    right = (regex & truth).sum() + config.hoped_hits * config.hoped_precision
    return min(float(right / (regex.sum() + config.hoped_hits)), config.most_target)


def label_floors(
    regex: np.ndarray, truth: np.ndarray, target: float, config: CalibrationConfig
) -> np.ndarray:
    """[labels]: the precision below which a label would be living off the others."""
    usual = default_target(regex, truth, config)
    own = ((regex & truth).sum(0) + config.hoped_hits * usual) / (regex.sum(0) + config.hoped_hits)
    return np.minimum(own, target) - config.label_slack


def choose_thresholds(
    outcomes: Outcomes,
    helds: tuple[np.ndarray, np.ndarray],
    target: float,
    floors: np.ndarray,
    config: CalibrationConfig,
) -> Thresholds:
    """The most recall at the `target`, or else the best precision.

    `helds` are the hits that stand if the student may overrule hits, and if it may not.
    """
    candidates = THRESHOLDS[min(config.least_threshold, target) <= THRESHOLDS]
    options = []
    for holds_hits, held in enumerate(helds):
        scores = standings(outcomes.logits, held, single_label=outcomes.single_label)
        counts, right = np.array(
            [[(given := scores >= x).sum(0), outcomes.right(given)] for x in candidates]
        ).swapaxes(0, 1)
        # Each label stops where it would fall below its floor, or at the latest where it is all but certain.
        is_sound = (right >= floors * counts) | (candidates[:, None] >= floors)
        places = np.maximum(is_sound.argmax(0), np.arange(len(candidates))[:, None])
        counts, right = (np.take_along_axis(x, places, 0).sum(1) for x in (counts, right))
        for place, precision in enumerate((right / counts.clip(1)).tolist()):
            margins = logit(candidates[places[place]].clip(max=0.999)) - logit(min(candidates[place], 0.999))
            # Where the labels cannot tell, hits stand.
            worth = (
                (1, right[place] + 0.5 * holds_hits)
                if precision >= target
                else (0, precision - counts[place].clip(1) ** -0.5)
            )
            options.append(
                (worth, Thresholds(float(candidates[place]), margins, bool(holds_hits), precision))
            )
    return max(options, key=lambda option: option[0])[1]


def threshold_without_labels(
    hit_scores: np.ndarray,
    other_scores: np.ndarray,
    hit_count: float,
    precision: float | None,
    config: CalibrationConfig,
) -> float:
    """A new label must score as well as the weaker of the held-out hits do, rules aside.

    `other_scores` are those of unmatched pairs, among texts that have `hit_count` hits.
    """
    doubt = (1 - config.precision) / max(1 - (precision or config.precision), 0.01)
    threshold = np.quantile(hit_scores, min(config.hit_quantile * doubt, 0.8))
    room = int((config.most_gain * max(1 / doubt, 1) - 1) * hit_count)
    if room < other_scores.size:
        threshold = max(threshold, np.sort(other_scores)[-room - 1])
    return max(float(threshold), 0.5)
