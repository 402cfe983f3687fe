"""The report's counts: overall, by label, by kind of evidence and by rule."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

from nre.parser.rules import Rule
from nre.records import Kind
from nre.review.comparison import Comparison, compare
from nre.review.report.cases import Case


@dataclass(slots=True)
class Tally:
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
    hits: Tally = field(default_factory=Tally)
    soft: Tally = field(default_factory=Tally)
    overlap: int = 0
    conflict: int = 0
    vetoed: int = 0


def by_rule(cases: Sequence[Case], rules: Sequence[Rule]) -> list[RuleFigures]:
    figures = [RuleFigures(rule) for rule in rules]
    by_line = {item.rule.line: item for item in figures}
    for case in cases:
        fired = [figures[index] for index in case.firings.fired]
        disagree = len({item.rule.label for item in fired}) > 1
        for item in fired:
            item.hits.add(case, item.rule.label)
            item.overlap += len(fired) > 1
            item.conflict += disagree
        for index in case.firings.vetoed:
            figures[index].vetoed += 1
        for finding in case.findings:
            if finding.model and finding.model.kind == "soft" and finding.model.rule is not None:
                by_line[finding.model.rule].soft.add(case, finding.label)
    return figures


def by_kind(cases: Sequence[Case]) -> dict[str, Tally]:
    tallies = {kind: Tally() for kind in get_args(Kind)}
    for case in cases:
        for finding in case.findings:
            if finding.model:
                tallies[finding.model.kind].add(case, finding.label)
    return tallies


def count_texts(cases: Sequence[Case], labels: Sequence[str]) -> dict[str | None, Counter[str]]:
    """For each label, and for any under None: the texts in each group, and those of `regex` and `model`."""
    counts: dict[str | None, Counter[str]] = {label: Counter() for label in [None, *labels]}
    for case in cases:
        overall = set()
        for finding in case.findings:
            groups = finding.groups() + ["regex"] * bool(finding.regex) + ["model"] * bool(finding.model)
            counts[finding.label].update(groups)
            overall.update(groups)
        counts[None].update(overall)
    return counts


def score(cases: Sequence[Case], labels: Sequence[str]) -> Comparison | None:
    """What `nre eval` gives on the randomly labelled texts; None if there are none."""
    scored = [case.findings for case in cases if case.is_scored]
    gold = [[x.label for x in findings if x.true] for findings in scored]
    regex = [[x.label for x in findings if x.regex] for findings in scored]
    model = [[x.label for x in findings if x.model] for findings in scored]
    return compare(gold, labels, regex, model) if scored else None
