"""What the teacher is expected to say on average, and the rule confidences that make it say so.

Under fixed confidences, a student that learns from its own teacher drifts until it echoes the rules. So
each λ is the Lagrange multiplier of a constraint, as in posterior regularisation: a rule's hits get their
label as often as the rule is right, and unmatched texts as often as the rules miss it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from nre.model.signals import RuleSignals
from nre.model.teacher import Teacher
from nre.training.config import ExpectationConfig

DAMPING, LONGEST_STEP = 0.7, 2.0


def chances(logits: np.ndarray, labels: int) -> np.ndarray:
    """[texts, labels], from `logits` that may have a last column for no label."""
    return softmax(logits, 1)[:, :labels] if logits.shape[1] > labels else expit(logits)


def teachers_chances(teacher: Teacher, logits: np.ndarray, signals: RuleSignals) -> np.ndarray:
    return chances(teacher.project(logits, signals), signals.hits.shape[1])


@dataclass(frozen=True)
class Expectations:
    """`precisions` has one entry a rule. `missed` is each label's share of the texts that miss its rules."""

    signals: RuleSignals
    precisions: np.ndarray
    missed: np.ndarray
    config: ExpectationConfig

    @classmethod
    def estimate(
        cls,
        signals: RuleSignals,
        truth: np.ndarray,
        labelled: np.ndarray,
        fair: np.ndarray,
        config: ExpectationConfig,
    ) -> Expectations:
        """Any `labelled` hit says how right its rule is. Only a `fair` sample says what the rules miss."""
        (rows, columns, rules), count = signals.fired, len(signals.rule_columns)
        fired, right = (
            np.bincount(rules, x, count) for x in (labelled[rows], (labelled[:, None] & truth)[rows, columns])
        )
        # A rule with few labelled hits is taken to be like the usual rule, not like the one that fires most.
        votes = 1 / (fired + 3)
        usual = (right @ votes + config.rule_precision) / (fired @ votes + 1)
        precisions = (right + config.rule_prior_texts * usual) / (fired + config.rule_prior_texts)

        best, silent = np.zeros(truth.shape), ~signals.hits
        np.maximum.at(best, (rows, columns), precisions[rules])
        found, missed = best.sum(0) + 1, (truth & silent)[fair].sum(0)
        # Rules that hit most texts leave few to miss.
        recall = max(config.rule_recall, signals.hits.any(1).mean())
        ratio = (missed.sum() + 1 / recall - 1) / (fair.mean() * found.sum() + 1)
        # A label with few hits may be a common one with poor rules.
        expected = ratio * (0.7 * found + 0.3 * found.mean()) / silent.sum(0).clip(1)
        prior = config.share_prior_texts
        shares = (missed + prior) / (silent[fair].sum(0) + prior / expected)
        return cls(signals, precisions, shares.clip(1e-5, 0.9), config)

    @property
    def precision(self) -> float:
        """That of all hits together."""
        rules = self.signals.fired[2]
        return float(self.precisions[rules].mean()) if len(rules) else self.config.rule_precision

    def first_teacher(self) -> Teacher:
        return Teacher(
            {"exact": self.config.usual_confidence},
            np.zeros(len(self.precisions)),
            np.zeros(len(self.missed)),
        )

    def label_shares(self) -> np.ndarray:
        hits = self.signals.hits.mean(0)
        return (self.missed * (1 - hits) + hits * self.precisions.mean()).clip(1e-3, 0.9)

    def refit(self, teacher: Teacher, logits: np.ndarray, rounds: int) -> Teacher:
        """Move each λ towards meeting its constraint, given the student's `logits` for all texts."""
        (rows, columns, rules), silent, config = self.signals.fired, ~self.signals.hits, self.config
        count = len(self.precisions)
        fired, together = np.bincount(rules, minlength=count), np.zeros(silent.shape)
        np.add.at(together, (rows, columns), 1)
        # Rules that fire together share a step.
        overlap = (np.bincount(rules, together[rows, columns], count) + 1) / (fired + 1)
        for _ in range(rounds):
            said = teachers_chances(teacher, logits, self.signals)
            on_hits = (np.bincount(rules, said[rows, columns], count) + self.precisions / 2) / (fired + 0.5)
            shifts, silence = teacher.rule_shifts, teacher.silence
            short = logit(self.precisions) - logit(on_hits.clip(1e-4, 1 - 1e-4)) - config.rule_slack * shifts
            over = logit(((said * silent).sum(0) / silent.sum(0).clip(1)).clip(1e-6, 1 - 1e-6)) - logit(
                self.missed
            )
            over -= config.silence_slack * (silence - silence.mean())
            shifts = shifts + DAMPING * short.clip(-LONGEST_STEP, LONGEST_STEP) / overlap
            silence = silence + DAMPING * over.clip(-LONGEST_STEP, LONGEST_STEP)
            teacher = Teacher(teacher.confidences, shifts.clip(-config.usual_confidence), silence)
        return teacher
