"""What a fit tells the user to expect."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from wcwidth import ljust, wcswidth

from nre.data.terminal import printable


@dataclass(frozen=True)
class LabelEstimate:
    """Counts of held-out texts: those that have the label, those given it, and those given it rightly."""

    label: str
    threshold: float
    true: int
    regex_given: int
    regex_right: int
    given: int
    right: int


@dataclass(frozen=True)
class Estimate:
    """Measured on labelled texts that the scorer had not trained on. Intervals are 90%."""

    texts: int
    regex_precision: float
    regex_recall: float
    precision: float
    recall: float
    precision_interval: tuple[float, float]
    recall_interval: tuple[float, float]
    calibration_error: float
    by_label: list[LabelEstimate] = field(default_factory=list)


@dataclass(frozen=True)
class Summary:
    """`gain` is the number of labels that the model gives for each one that the regexes give.

    `plan` says what the fit did and why.
    """

    texts: int
    labelled: int
    hits: int
    gain: float
    estimate: Estimate | None = None
    notes: list[str] = field(default_factory=list)
    plan: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Summary:
        if not (estimate := saved["estimate"]):
            return cls(**saved)
        by_label = [LabelEstimate(**own) for own in estimate.get("by_label", ())]
        return replace(cls(**saved), estimate=Estimate(**estimate | {"by_label": by_label}))

    def __str__(self) -> str:
        lines = [
            f"Fitted on {self.texts:,} texts, {self.labelled:,} labelled. The regexes hit {self.hits:,}."
        ]
        if found := self.estimate:
            precision = "{:.2f} ({:.2f}-{:.2f})".format(found.precision, *found.precision_interval)
            recall = "{:.2f} ({:.2f}-{:.2f})".format(found.recall, *found.recall_interval)
            lines += [
                f"Expect on new texts like these, from {found.texts:,} held-out labels (90% intervals):",
                f"  regex  precision {found.regex_precision:<17.2f} recall {found.regex_recall:.2f}",
                f"  model  precision {precision}  recall {recall}",
                f"The scores' calibration error is {found.calibration_error:.3f}.",
                *_table(found.by_label),
            ]
        else:
            lines += [
                f"Expect about {self.gain:.1f} times as many labels as the regexes give, every hit included.",
                "Nothing measured the precision: it should be near the regexes'.",
                "To measure it, label 100 random texts or more (`nre pick`) and fit again with --labels.",
            ]
        return "\n".join(lines + list(map(printable, self.notes)))


def _table(labels: list[LabelEstimate]) -> list[str]:
    rows = [("label", "true", "regex right", "model right", "threshold")] * bool(labels)
    for x in labels:
        counts = str(x.true), f"{x.regex_right} of {x.regex_given}", f"{x.right} of {x.given}"
        rows.append((printable(x.label), *counts, f"{x.threshold:.2f}" if x.threshold <= 1 else "hits only"))
    width = max((wcswidth(row[0]) for row in rows), default=0)
    return [f"  {ljust(label, width)}" + "".join(f"{cell:>13}" for cell in cells) for label, *cells in rows]
