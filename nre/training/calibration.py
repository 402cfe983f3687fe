"""From held-out scores to the weights, thresholds and estimate of the model that is shipped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit
from scipy.stats import beta

from nre.model.decision import MOST_DOUBT, held_hits, standings
from nre.model.summary import Estimate, LabelEstimate
from nre.training.config import TrainConfig
from nre.training.corpus import Corpus
from nre.training.options import FitOptions
from nre.training.teacher_fitting import Combination, Scored, cross_fitted_logits, fit_combination
from nre.training.thresholds import (
    Outcomes,
    Thresholds,
    choose_thresholds,
    default_target,
    label_floors,
    margins_without_labels,
    shrunk_precisions,
    threshold_without_labels,
)

SHIFTS = np.linspace(-2, 2, 81)


@dataclass(frozen=True)
class Calibration:
    """`gain` is the number of labels given for each of the regexes'."""

    combination: Combination
    thresholds: Thresholds
    gain: float = 1.0
    estimate: Estimate | None = None
    notes: tuple[str, ...] = ()
    doubt_holds: bool = True


def calibrate(
    corpus: Corpus,
    held_out: Scored,
    reference: Sequence[Scored],
    weights: np.ndarray,
    rare_rules: np.ndarray,
    options: FitOptions,
    config: TrainConfig,
) -> Calibration:
    """`held_out` has the calibrating texts. `reference` has each fold's scores, and last the model's own."""
    prior = Combination.prior(weights, held_out.signals, config.combination)
    if corpus.is_measured:
        found = _on_labels(corpus, held_out, reference[:-1], prior, rare_rules, options, config)
    else:
        found = _without_labels(corpus, reference[:-1], prior, options, config)
    if found.thresholds.threshold > 1:
        return found
    shift = _matching_shift(found, reference, options.single_label)
    return replace(found, combination=replace(found.combination, bias=found.combination.bias + shift))


def _on_labels(
    corpus: Corpus,
    held_out: Scored,
    folds: Sequence[Scored],
    prior: Combination,
    rare_rules: np.ndarray,
    options: FitOptions,
    config: TrainConfig,
) -> Calibration:
    rows = corpus.calibrating
    truth, single_label, labels = corpus.truth[rows], options.single_label, corpus.matcher.labels
    matched = corpus.matcher.predict([corpus.texts[row] for row in rows], single_label=single_label)
    regex = np.array([[label in found.labels for label in labels] for found in matched])
    examples = corpus.known.sum(0)
    combination = fit_combination(prior, held_out, truth, examples, config.combination)
    logits = cross_fitted_logits(prior, held_out, truth, examples, config.combination)

    # Unlabelled texts show how many scores lie near a threshold, which few labelled ones cannot.
    others = [own.select(np.arange(fold, len(own.offsets), len(folds))) for fold, own in enumerate(folds)]
    parts = held_out, *others
    outcomes = Outcomes(
        np.concatenate([logits, *map(combination.logits, others)]),
        np.concatenate([x.signals.hits for x in parts]),
        truth,
        single_label,
    )
    # Holding a noisy rule's hit against the student would lose more than its doubts could.
    usual, doubted = default_target(regex, truth, config.calibration), regex & (held_out.doubt > MOST_DOUBT)
    sureness = shrunk_precisions(doubted.ravel(), truth.ravel(), usual, config.calibration)
    doubt_holds = bool(sureness >= config.calibration.least_held_precision)
    held = np.concatenate([held_hits(x.signals, rare_rules, x.doubt * doubt_holds) for x in parts])
    target = options.precision or usual
    floors = label_floors(regex, truth, target, config.calibration)
    chosen = choose_thresholds(
        outcomes, held, target, floors, config.calibration, hits_suffice=not options.precision
    )

    scores = outcomes.standings(outcomes.hits if chosen.holds_hits else held, chosen.margins)
    given = scores[: len(truth)] >= chosen.threshold
    estimate = _estimate(labels, logits, truth, regex, given, chosen, config.calibration.interval_inflation)
    note = f"A precision of {target:.2f} cannot be shown with these labels; {chosen.precision:.2f} can."
    gain = float(given.sum() / max(regex.sum(), 1))
    return Calibration(
        combination, chosen, gain, estimate, (note,) * (chosen.precision < target), doubt_holds
    )


def _without_labels(
    corpus: Corpus, folds: Sequence[Scored], prior: Combination, options: FitOptions, config: TrainConfig
) -> Calibration:
    margins = margins_without_labels(corpus.known.sum(0), config.calibration) * (options.student != "none")
    scores, hit_count = [], 0
    for own in folds:
        hits = own.signals.hits
        scores.append(standings(prior.logits(own), hits, margins, single_label=options.single_label)[~hits])
        hit_count += int(hits.any(1).sum() if options.single_label else hits.sum())
    others = np.concatenate(scores)
    threshold = threshold_without_labels(others, hit_count, options.precision, config.calibration)
    chosen = Thresholds(threshold, margins, True, config.calibration.precision)
    return Calibration(prior, chosen, 1 + int((others >= threshold).sum()) / max(hit_count, 1))


def _matching_shift(found: Calibration, reference: Sequence[Scored], single_label: bool) -> float:
    """The thresholds were set on the folds. With this bias, their mean gives as many labels as they do."""
    chosen = found.thresholds

    def given(texts: Scored, shifts: np.ndarray) -> np.ndarray:
        """[shifts]: the number of labels given, counted softly near the threshold."""
        logits, held = found.combination.logits(texts), texts.signals.hits & chosen.holds_hits
        is_open = standings(logits, held, single_label=single_label) >= 0
        least = logit(chosen.threshold) + texts.signals.remaining(chosen.margins)
        leads = np.where(held, np.inf, logits - least)[is_open]
        return expit(3 * (leads + shifts[:, None])).sum(1)

    gaps = given(reference[-1], SHIFTS) - np.mean([given(texts, np.zeros(1)) for texts in reference[:-1]])
    # A few texts near the threshold are no reason for a long shift.
    return float(SHIFTS[(np.square(gaps) + 16 * SHIFTS**2).argmin()])


def _estimate(
    labels: Sequence[str],
    logits: np.ndarray,
    truth: np.ndarray,
    regex: np.ndarray,
    given: np.ndarray,
    chosen: Thresholds,
    inflation: float,
) -> Estimate:
    counts = np.stack([truth, regex, regex & truth, given, given & truth]).sum(1)
    true, regex_given, regex_right, count, right = counts.sum(1).tolist()
    own = (
        expit(logit(chosen.threshold) + chosen.margins).tolist()
        if chosen.threshold < 1
        else [chosen.threshold] * len(labels)
    )

    def interval(total: int) -> tuple[float, float]:
        low, high = beta.ppf(
            [0.05, 0.95], right / inflation + 0.5, (total - right) / inflation + 0.5
        ).tolist()
        return low * (right > 0), high if right < total else 1.0

    return Estimate(
        texts=len(truth),
        regex_precision=regex_right / max(regex_given, 1),
        regex_recall=regex_right / max(true, 1),
        precision=right / max(count, 1),
        recall=right / max(true, 1),
        precision_interval=interval(count),
        recall_interval=interval(true),
        calibration_error=calibration_error(expit(logits), truth),
        by_label=[
            LabelEstimate(*row[:2], *row[2]) for row in zip(labels, own, counts.T.tolist(), strict=True)
        ],
    )


def calibration_error(scores: np.ndarray, truth: np.ndarray) -> float:
    """The mean gap between score and outcome over ten bins, without the many pairs that score under 0.1."""
    bins = (scores[scores >= 0.1] * 10).astype(int).clip(max=9)
    return float(np.abs(np.bincount(bins, (scores - truth)[scores >= 0.1])).sum() / max(len(bins), 1))
