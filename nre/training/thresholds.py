"""Choosing thresholds from the scores of texts that the scorer did not train on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln, expit, logit, softmax

from nre.model.decision import LOST, standings
from nre.training.config import CalibrationConfig

# The last one gives the hits only.
THRESHOLDS = np.append(expit(np.arange(-3.5, 9, 0.05)), 1.5)


@dataclass(frozen=True)
class Outcomes:
    """Tables [texts, labels]. `truth` has rows for the first texts only; the others are unlabelled."""

    logits: np.ndarray
    hits: np.ndarray
    truth: np.ndarray
    single_label: bool

    @cached_property
    def chances(self) -> np.ndarray:
        return expit(self.logits)

    def standings(self, held: np.ndarray, margins: np.ndarray | float = 0.0) -> np.ndarray:
        return standings(self.logits, held, ~self.hits * margins, single_label=self.single_label)

    def tally(self, scores: np.ndarray, thresholds: np.ndarray, config: CalibrationConfig) -> np.ndarray:
        """[2, thresholds, labels]: how many labels are given, and how many of those should be right."""
        givens = (scores >= x for x in thresholds)
        return np.stack([[given.sum(0), self.right(given, config)] for given in givens], axis=1)

    def right(self, given: np.ndarray, config: CalibrationConfig) -> np.ndarray:
        """[labels]: how many of the given labels should be right.

        That is the sum of their probabilities, corrected by what the labelled ones show. Unless those are
        many, only half of the correction counts, so that one lucky text cannot move a threshold far.
        """
        chances, labelled = self.chances * given, len(self.truth)
        surprise = (self.truth * given[:labelled] - chances[:labelled]).sum(0)
        trust = max(1 - config.score_prior_texts / labelled, 0.5)
        return chances.sum(0) + surprise * trust * len(given) / labelled


@dataclass(frozen=True)
class Thresholds:
    threshold: float
    margins: np.ndarray
    holds_hits: bool
    precision: float


def default_target(regex: np.ndarray, truth: np.ndarray, config: CalibrationConfig) -> float:
    """The regexes' precision, as its posterior mean.

    Most owners' rules are precise, so a few labelled hits leave it high, and doubt never lowers the target.
    Once the hits show that these rules are not, the hope no longer counts.
    """
    # Two beta priors, as counts of right and wrong hits: the hope, and a flat one.
    rights = np.array([config.hoped_hits * config.hoped_precision, 1])
    wrongs = np.array([config.hoped_hits * (1 - config.hoped_precision), 1])
    right, wrong = rights + (regex & truth).sum(), wrongs + (regex & ~truth).sum()
    weights = softmax(betaln(right, wrong) - betaln(rights, wrongs) + np.log([config.hope, 1 - config.hope]))
    return min(float(weights @ (right / (right + wrong))), config.most_target)


def shrunk_precisions(
    hits: np.ndarray, truth: np.ndarray, usual: float, config: CalibrationConfig
) -> np.ndarray:
    """[columns]: that of each column's labelled `hits`, or the `usual` one as far as they are few."""
    return ((hits & truth).sum(0) + config.label_prior_hits * usual) / (hits.sum(0) + config.label_prior_hits)


def label_floors(
    regex: np.ndarray, truth: np.ndarray, target: float, config: CalibrationConfig
) -> np.ndarray:
    """[labels]: the precision below which a label would be living off the others."""
    own = shrunk_precisions(regex, truth, default_target(regex, truth, config), config)
    return np.minimum(own, target) - config.label_slack


def choose_thresholds(
    outcomes: Outcomes,
    held: np.ndarray,
    target: float,
    floors: np.ndarray,
    config: CalibrationConfig,
    *,
    hits_suffice: bool = False,
) -> Thresholds:
    """The most recall at the `target`, or else the best precision.

    `held` are the hits that stand even if the student may overrule the others. Where the target is the
    regexes' own precision, the `hits_suffice` to meet it.
    """
    # Where a few labels make the hits look worse than that, each is credited with the difference.
    count, right = outcomes.tally(outcomes.standings(outcomes.hits), THRESHOLDS[-1:], config).sum((1, 2))
    credit = max(target - right / max(count, 1), 0) * hits_suffice
    gap = config.widest_gap * max(len(outcomes.truth) / config.gap_labels, 1)
    least = config.least_single_threshold if outcomes.single_label else config.least_threshold
    candidates = THRESHOLDS[max(least, target - gap) <= THRESHOLDS]
    log_odds, options = logit(candidates.clip(max=0.999)), []
    for holds_hits, standing in ((False, held), (True, outcomes.hits)):
        places, recalled, counts, precisions = _sweep(outcomes, standing, candidates, floors, credit, config)
        for place, (threshold, precision) in enumerate(zip(candidates.tolist(), precisions, strict=True)):
            is_reached = precision >= target or (hits_suffice and holds_hits and threshold > 1)
            found = recalled[place] / (1 + config.holding_gain * holds_hits)
            worth = found if is_reached else precision - counts[place].clip(1) ** -0.5
            margins = log_odds[places[place]] - log_odds[place]
            options.append(((is_reached, worth), Thresholds(threshold, margins, holds_hits, precision)))
    return max(options, key=lambda option: option[0])[1]


def _sweep(
    outcomes: Outcomes,
    held: np.ndarray,
    candidates: np.ndarray,
    floors: np.ndarray,
    credit: float,
    config: CalibrationConfig,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[float]]:
    """For each candidate as the shared threshold: the places of the labels' own among the candidates, the
    numbers of right and of given labels, and the precision."""
    scores = outcomes.standings(held)
    hits, others = (
        outcomes.tally(np.where(own, scores, LOST), candidates, config)
        for own in (outcomes.hits, ~outcomes.hits)
    )
    (counts, right), credits = hits + others, credit * hits[0]
    # Each label stops where it would fall below its floor. A threshold at the floor is high enough.
    is_sound = (right + credits >= floors * counts) | (candidates[:, None] >= floors)
    places = np.maximum(is_sound.argmax(0), np.arange(len(candidates))[:, None])
    counts, right = (hits + np.take_along_axis(others, places[None], 1)).sum(2)
    # A lower threshold loses no right label, whatever one unlucky text does to their estimate.
    recalled = np.maximum.accumulate(right[::-1])[::-1]
    # Half a wrong label is added, so that a handful of clear cases cannot show a high precision.
    return places, recalled, counts, ((right + credits.sum(1)) / (counts + 0.5)).tolist()


def threshold_without_labels(
    scores: np.ndarray, hit_count: float, precision: float | None, config: CalibrationConfig
) -> float:
    """Even odds, moved by the precision asked for. A gain beyond `most_gain` needs labels.

    `scores` are those of unmatched pairs, among texts that have `hit_count` hits.
    """
    caution = (1 - config.precision) / max(1 - (precision or config.precision), 0.01)
    room = int((config.most_gain * max(1 / caution, 1) - 1) * hit_count)
    return max(caution / (1 + caution), float(np.sort(scores)[-room - 1]) if room < scores.size else 0)


def margins_without_labels(examples: np.ndarray, config: CalibrationConfig) -> np.ndarray:
    """[labels], in log-odds. A student is too sure of a label that it learned from few `examples`."""
    return config.scarcity_margin * np.log(config.enough_examples / (examples + 1)).clip(0)
