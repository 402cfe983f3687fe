"""The teacher: the student's opinion, projected onto what the rules say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from nre.distill.teacher import project
from nre.exact.matcher import Firings, Matcher

SUPPORTING = ("exact", "soft")
OPPOSING = ("contrary", "rival_rule")


@dataclass
class Signals:
    """What is known about each text and label. All arrays are [texts, labels].

    `views` are the student's scores. `truths` are the rules': an exact hit, the best soft match, a match
    of a rule's opposite, and an exact hit for another label where a text has only one.
    """

    firings: list[Firings]
    rule_columns: list[int]
    truths: dict[str, np.ndarray]
    vetoed: np.ndarray
    views: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of_rules(cls, matcher: Matcher, texts: Sequence[str], *, single_label: bool) -> Signals:
        firings = matcher.run(texts, single_label=single_label)
        columns = {label: column for column, label in enumerate(matcher.labels)}
        rule_columns = [columns[rule.label] for rule in matcher.rules]
        exact, vetoed, soft, contrary = np.zeros((4, len(texts), len(columns)), dtype=np.float32)
        for row, firing in enumerate(firings):
            for table, indices in ((exact, firing.fired), (vetoed, firing.vetoed)):
                for index in indices:
                    table[row, rule_columns[index]] = 1
            if firing.barred:  # No rule of a barred label is among those that fired.
                vetoed[row, firing.barred] = 1
        rival_rule = (exact.sum(1, keepdims=True) > exact).astype(np.float32) * single_label
        truths = {"exact": exact, "soft": soft, "contrary": contrary, "rival_rule": rival_rule}
        return cls(firings, rule_columns, truths, vetoed > exact)

    def select(self, rows: np.ndarray) -> Signals:
        truths, views = ({name: table[rows] for name, table in x.items()} for x in (self.truths, self.views))
        return Signals(
            [self.firings[row] for row in rows], self.rule_columns, truths, self.vetoed[rows], views
        )

    def fired(self) -> Iterator[tuple[int, int, int]]:
        """Each exact hit's row, label and rule."""
        for row, firing in enumerate(self.firings):
            for rule in firing.fired:
                yield row, self.rule_columns[rule], rule

    @property
    def hits(self) -> np.ndarray:
        return self.truths["exact"] > 0

    def add_view(self, name: str, scores: np.ndarray) -> None:
        self.views[name] = scores
        if name == "ngrams":
            # Labels compete: a score means less beside a higher one. With no rival, that is the margin, -1.
            ranked = np.sort(np.pad(scores, ((0, 0), (1, 0)), constant_values=-1), axis=1)
            self.views["rival_ngrams"] = np.where(scores == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])


@dataclass(frozen=True)
class Teacher:
    """`weights` has one entry a view and one confidence λ for each kind of rule truth.

    `rule_shifts` moves the confidence of each rule's exact hits, in the order of the rules.
    """

    weights: dict[str, float]
    label_bias: np.ndarray
    rule_shifts: np.ndarray

    def student_logits(self, signals: Signals) -> np.ndarray:
        logits = np.broadcast_to(self.label_bias, signals.vetoed.shape).astype(np.float32)
        for name, scores in signals.views.items():
            logits += self.weights[name] * scores
        return logits

    def logits(self, signals: Signals) -> np.ndarray:
        """Log-odds [texts, labels]. A match supports its label, a veto forbids it, silence says nothing."""
        supporting, opposing = (
            [kind for kind in side if kind == "exact" or signals.truths[kind].any()]
            for side in (SUPPORTING, OPPOSING)
        )
        kinds = [*supporting, *opposing]
        said = np.stack([*(signals.truths[kind] for kind in kinds), signals.vetoed], axis=1)
        truths = np.ones((*said.shape, 2), dtype=np.float32)
        truths[:, : len(supporting), :, 0] -= said[:, : len(supporting)]
        truths[:, len(supporting) :, :, 1] -= said[:, len(supporting) :]
        confidences = np.empty_like(said)
        confidences[:] = np.array([*(self.weights[kind] for kind in kinds), np.inf])[:, None]
        for row, label, rule in signals.fired():
            confidences[row, 0, label] += self.rule_shifts[rule]
        tensors = map(torch.from_numpy, (self.student_logits(signals), truths, confidences.clip(0)))
        return project(*tensors, strength=1.0, multi_label=True).numpy()
