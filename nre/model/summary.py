"""What a fit tells the user to expect."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any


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


@dataclass(frozen=True)
class Summary:
    """`gain` is the number of labels that the model gives for each one that the regexes give."""

    texts: int
    labelled: int
    hits: int
    gain: float
    estimate: Estimate | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Summary:
        return replace(cls(**saved), estimate=saved["estimate"] and Estimate(**saved["estimate"]))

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
            ]
        else:
            lines += [
                f"Expect about {self.gain:.1f} times as many labels as the regexes give, every hit included.",
                "Precision is only an estimate: it should be near the regexes', but nothing measured it.",
                "To measure it, label 100 texts or more (`nre pick`) and fit again with --labels.",
            ]
        return "\n".join(lines + self.notes)
