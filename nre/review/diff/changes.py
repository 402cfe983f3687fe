"""The labels that only one of two sides gives, by label and by the rule behind them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from nre.records import Evidence, Kind, Span
from nre.review.diff.verdict import Verdict, judge
from nre.review.metrics import Counts
from nre.review.report.cases import Case, Finding, Side, labels_of

Direction = Literal["added", "removed"]
EXAMPLES = 2


@dataclass(frozen=True)
class Example:
    """`true` says whether the text truly has the label, where that is known."""

    place: str
    text: str
    spans: list[Span]
    true: bool | None


@dataclass
class Cause:
    """The labels that one rule of the new side added, or that one of the old side gave and are now removed.

    `rule` is its place and `source` its text; both are None for learned labels. `true` and `false` count
    the labelled texts among the `count`. The `examples` put changes for the worse first.
    """

    direction: Direction
    kind: Kind
    rule: str | None
    source: str | None
    count: int = 0
    true: int = 0
    false: int = 0
    examples: list[Example] = field(default_factory=list)

    def add(self, example: Example, most_examples: int) -> None:
        self.count += 1
        self.true += example.true is True
        self.false += example.true is False
        harmful = self.direction == "removed"
        self.examples = sorted([*self.examples, example], key=lambda x: x.true is not harmful)[:most_examples]


@dataclass(frozen=True)
class LabelChanges:
    """`old` and `new` count the texts to which each side gives the label. The largest cause comes first."""

    label: str
    old: int
    new: int
    causes: list[Cause]

    def total(self, direction: Direction, of: Literal["count", "true", "false"] = "count") -> int:
        return sum(getattr(cause, of) for cause in self.causes if cause.direction == direction)


@dataclass(frozen=True)
class Diff:
    """`changed` texts have other labels than before. `labels` are those that changed, the most changed first.

    The `verdict` rests on the texts that were labelled at random, not on those picked for being hard.
    """

    texts: int
    changed: int
    labelled: int
    labels: list[LabelChanges]
    verdict: Verdict | None

    def to_dict(self) -> dict[str, Any]:
        totals = [{"added": own.total("added"), "removed": own.total("removed")} for own in self.labels]
        labels = [asdict(own) | total for own, total in zip(self.labels, totals, strict=True)]
        return vars(self) | {"labels": labels, "verdict": self.verdict and self.verdict.to_dict()}


def changes_in(case: Case) -> Iterator[tuple[Direction, Evidence, bool | None]]:
    """Each label that only one side gives, with that side's evidence and whether it is true."""
    for finding in case.findings:
        if finding.new and not finding.old:
            yield "added", finding.new, finding.true
        elif finding.old and not finding.new:
            yield "removed", finding.old, finding.true


def _counts(findings: list[Finding]) -> tuple[Counts, Counts]:
    true = sum(bool(finding.true) for finding in findings)
    old, new = [bool(x.true) for x in findings if x.old], [bool(x.true) for x in findings if x.new]
    return Counts(sum(old), len(old), true), Counts(sum(new), len(new), true)


def diff(cases: Iterable[Case], old: Side, new: Side, *, examples: int = EXAMPLES) -> Diff:
    """Reads the `cases` once, and keeps only their examples."""
    sides = {"added": new, "removed": old}
    rules = {(name, x.line): (x.place, x.typed) for name, side in sides.items() for x in side.matcher.rules}
    causes: dict[str, dict[object, Cause]] = {label: {} for label in labels_of(old, new)}
    before: Counter[str] = Counter()
    texts, changed, labelled, scored = 0, 0, 0, []
    for case in cases:
        changes = list(changes_in(case))
        texts, changed, labelled = texts + 1, changed + bool(changes), labelled + (case.truth is not None)
        if case.is_scored:
            scored.append(_counts(case.findings))
        for finding in case.findings:
            before[finding.label] += finding.old is not None
        for direction, item, true in changes:
            own, key = causes[item.label], (direction, item.kind, item.rule)
            if key not in own:
                place, source = (None, None) if item.rule is None else rules[direction, item.rule]
                own[key] = Cause(direction, item.kind, place, source)
            own[key].add(Example(case.place, case.text, item.spans, true), examples)
    labels = [
        LabelChanges(
            label,
            before[label],
            before[label] + sum(x.count if x.direction == "added" else -x.count for x in own.values()),
            sorted(own.values(), key=lambda cause: -cause.count),
        )
        for label, own in causes.items()
        if own
    ]
    labels.sort(key=lambda own: -sum(cause.count for cause in own.causes))
    return Diff(texts, changed, labelled, labels, judge(scored))
