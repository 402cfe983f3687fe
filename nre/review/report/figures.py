"""The report's counts: overall, by label, by kind of evidence and by rule."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import sqrt
from statistics import NormalDist
from typing import get_args

from nre.parser.rules import Rule
from nre.records import Kind
from nre.review.comparison import Comparison, compare
from nre.review.report.cases import Case


@dataclass(slots=True)
class LabelCounts:
    """Of the `given` labels, `scored` are on randomly labelled texts, and `right` of those are true."""

    given: int = 0
    scored: int = 0
    right: int = 0

    def add(self, case: Case, label: str) -> None:
        self.given += 1
        if case.truth and case.is_scored:
            self.scored += 1
            self.right += label in case.truth.labels


@dataclass(slots=True)
class RuleFigures:
    """Of its `hits`, another rule also fires on `overlap`, and one of another label on `conflict`."""

    rule: Rule
    hits: LabelCounts = field(default_factory=LabelCounts)
    soft: LabelCounts = field(default_factory=LabelCounts)
    overlap: int = 0
    conflict: int = 0
    vetoed: int = 0


def by_rule(cases: Sequence[Case], rules: Sequence[Rule]) -> list[RuleFigures]:
    figures = {(rule.label, rule.line): RuleFigures(rule) for rule in rules}
    for case in cases:
        fired = [figures[finding.label, line] for finding in case.findings for line in finding.fired]
        disagree = len({item.rule.label for item in fired}) > 1
        for item in fired:
            item.hits.add(case, item.rule.label)
            item.overlap += len(fired) > 1
            item.conflict += disagree
        for finding in case.findings:
            for veto in finding.vetoes:
                figures[finding.label, veto.line].vetoed += 1
            if finding.soft_rule is not None:
                figures[finding.label, finding.soft_rule].soft.add(case, finding.label)
    return list(figures.values())


def by_kind(cases: Sequence[Case]) -> dict[str, LabelCounts]:
    tallies = {kind: LabelCounts() for kind in get_args(Kind)}
    for case in cases:
        for finding in case.findings:
            if finding.new:
                tallies[finding.new.kind].add(case, finding.label)
    return tallies


def count_texts(cases: Sequence[Case], labels: Sequence[str]) -> dict[str | None, Counter[str]]:
    """For each label, and for any under None: the texts in each group, and those each side labels."""
    counts: dict[str | None, Counter[str]] = {label: Counter() for label in [None, *labels]}
    for case in cases:
        overall = set()
        for finding in case.findings:
            groups = finding.groups() + ["new"] * bool(finding.new)
            if finding.old:
                groups += ["old", "old_wrong"] if finding.true is False else ["old"]
            counts[finding.label].update(groups)
            overall.update(groups)
        counts[None].update(overall)
    return counts


def score(cases: Sequence[Case], labels: Sequence[str]) -> Comparison | None:
    """What `nre eval` gives on the randomly labelled texts; None if there are none."""
    scored = [case.findings for case in cases if case.is_scored]
    gold = [[x.label for x in findings if x.true] for findings in scored]
    old = [[x.label for x in findings if x.old] for findings in scored]
    new = [[x.label for x in findings if x.new] for findings in scored]
    return compare(gold, labels, old, new) if scored else None


def unnamed_labels(cases: Sequence[Case], labels: Sequence[str]) -> list[tuple[str, int]]:
    """The true labels that no rule names, with their numbers of texts. No figure counts them."""
    true = Counter(label for case in cases if case.truth for label in case.truth.labels)
    return [(label, count) for label, count in true.most_common() if label not in labels]


def interval(right: float, total: float) -> tuple[float, float]:
    """Wilson's 90% interval of a share."""
    z = NormalDist().inv_cdf(0.95)
    centre = right + z * z / 2
    reach = z * sqrt(right * (total - right) / max(total, 1) + z * z / 4)
    return (centre - reach) / (total + z * z), (centre + reach) / (total + z * z)
