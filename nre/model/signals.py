"""What the rules say about a batch of texts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nre.exact.matcher import Firings, Matcher
from nre.student.arrays import best_of_others


@dataclass(frozen=True)
class RuleSignals:
    """The tables are [texts, labels]. `fired` is [3, hits]: each hit's row, column and rule.

    `truths` are those of the teacher's rules: an `exact` hit, a `rival_rule`'s hit where a text has one
    label, the best `soft` match, and a match of a rule's opposite (`contrary`).
    """

    firings: Sequence[Firings]
    rule_columns: np.ndarray
    fired: np.ndarray
    vetoed: np.ndarray
    truths: dict[str, np.ndarray]

    @classmethod
    def of(cls, matcher: Matcher, firings: Sequence[Firings], *, single_label: bool) -> RuleSignals:
        columns = {label: column for column, label in enumerate(matcher.labels)}
        rule_columns = [columns[rule.label] for rule in matcher.rules]
        rows, labels, _ = hits = _hit_table(firings, rule_columns)
        exact, vetoed = np.zeros((2, len(firings), len(columns)), dtype=bool)
        exact[rows, labels] = True
        for row, own in enumerate(firings):
            if own.vetoed or own.barred:
                vetoed[row, [*own.barred, *(rule_columns[rule] for rule in own.vetoed)]] = True
        truths = {"exact": exact, "rival_rule": (exact.sum(1, keepdims=True) > exact) & single_label}
        return cls(firings, np.array(rule_columns), hits, vetoed & ~exact, truths)

    @property
    def hits(self) -> np.ndarray:
        return self.truths["exact"]

    def with_soft(self, truth: np.ndarray, contrary: np.ndarray) -> RuleSignals:
        return replace(self, truths=self.truths | {"soft": truth, "contrary": contrary * ~self.hits})

    @property
    def tree_truths(self) -> np.ndarray:
        """Those of the best matches. A hit that the modules did not judge is true."""
        return np.where(self.hits & (self.truths["soft"] == 0), 1, self.truths["soft"])

    def remaining(self, doubt: np.ndarray) -> np.ndarray:
        """An exact hit is the owner's word, and ends doubt about a text or a label. A soft match does not."""
        return ~self.hits * doubt

    def with_rival_trees(self) -> RuleSignals:
        """For when the trees of all labels have run: the best truth among the other labels' trees."""
        return replace(self, truths=self.truths | {"rival_tree": best_of_others(self.tree_truths, 0)})

    def select(self, rows: np.ndarray) -> RuleSignals:
        firings = [self.firings[row] for row in rows.tolist()]
        truths = {kind: table[rows] for kind, table in self.truths.items()}
        hits = _hit_table(firings, self.rule_columns)
        return RuleSignals(firings, self.rule_columns, hits, self.vetoed[rows], truths)


def _hit_table(firings: Sequence[Firings], rule_columns: Sequence[int] | np.ndarray) -> np.ndarray:
    fired = [(row, rule_columns[rule], rule) for row, own in enumerate(firings) for rule in own.fired]
    return np.array(fired, dtype=int).reshape(-1, 3).T


def in_any_spelling(given: Firings, folded: Firings, rule_columns: Sequence[int]) -> Firings:
    """A rule fires in either spelling of a text, and a veto or a bar holds in either."""
    if given == folded:
        return given
    barred, matched = {*given.barred, *folded.barred}, {*given.fired, *folded.fired}
    vetoed = {*given.vetoed, *folded.vetoed, *(rule for rule in matched if rule_columns[rule] in barred)}
    return Firings(sorted(matched - vetoed), sorted(vetoed), sorted(barred))
