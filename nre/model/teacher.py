"""The teacher: the student's opinion, projected onto what the rules say."""

from dataclasses import dataclass

import numpy as np

from nre.model.signals import RuleSignals

OPPOSING = ("contrary", "rival_rule", "rival_tree")


@dataclass(frozen=True)
class Teacher:
    """`confidences` has one λ for each kind of truth, and `rule_shifts` moves that of each rule's hits.

    `silence` [labels] is the λ of "no hit, so not this label".
    """

    confidences: dict[str, float]
    rule_shifts: np.ndarray
    silence: np.ndarray

    def project(self, logits: np.ndarray, signals: RuleSignals) -> np.ndarray:
        """`q ∝ p exp(-Σ λ (1 - r))` in closed form: each rule adds its `λ r` to a label's logit.

        `logits` is [texts, labels], or has a last column for no label. A veto is a hard rule.
        """
        rows, columns, rules = signals.fired
        shifts = signals.hits * np.float32(self.confidences.get("exact", 0))
        np.add.at(shifts, (rows, columns), self.rule_shifts[rules])
        shifts = shifts.clip(0) - ~signals.hits * self.silence.astype(np.float32)
        for kind, truths in signals.truths.items():
            if kind != "exact" and (confidence := self.confidences.get(kind)):
                shifts += truths * np.float32(-confidence if kind in OPPOSING else confidence)
        shifts[signals.vetoed] = -np.inf
        projected = logits.astype(np.float32)
        projected[:, : shifts.shape[1]] += shifts
        return projected
