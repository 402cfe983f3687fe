"""What the engine says about one text."""

from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["exact", "soft", "learned"]


@dataclass(slots=True)
class Span:
    """A stretch of the text, in code points, and the part of the rule that it answers to."""

    start: int
    end: int
    text: str
    pattern: str | None


@dataclass(slots=True)
class Evidence:
    """Why a label was given. `rule` is a line of the rule file, or None for a learned label."""

    label: str
    score: float
    kind: Kind
    rule: int | None
    spans: list[Span]


@dataclass(slots=True)
class Prediction:
    labels: list[str]
    evidence: list[Evidence]

    def to_dict(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "evidence": [
                {
                    "label": item.label,
                    "score": item.score,
                    "kind": item.kind,
                    "rule": item.rule,
                    "spans": [
                        {"start": span.start, "end": span.end, "text": span.text, "pattern": span.pattern}
                        for span in item.spans
                    ],
                }
                for item in self.evidence
            ],
        }


@dataclass(frozen=True, slots=True)
class LabelledText:
    """A text and its true labels, none if it has none.

    A text that was chosen for being hard is not `random`: it teaches, but does not estimate precision.
    """

    text: str
    labels: tuple[str, ...]
    random: bool = True
