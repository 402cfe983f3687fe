"""What the engine says about one text."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Kind = Literal["exact", "soft", "learned"]


# These three have no slots, with which orjson would write them several times as slowly.
@dataclass
class Span:
    """A stretch of the text, in code points, and the part of the rule that it answers to."""

    start: int
    end: int
    text: str
    pattern: str | None


@dataclass
class Evidence:
    """Why a label was given. `rule` is a line of the rule file, or None for a learned label."""

    label: str
    score: float
    kind: Kind
    rule: int | None
    spans: list[Span]


@dataclass
class Prediction:
    labels: list[str]
    evidence: list[Evidence]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True, slots=True)
class LabelledText:
    """A text and its true labels, none if it has none.

    A text that was chosen for being hard is not `random`: it teaches, but does not estimate precision.
    """

    text: str
    labels: tuple[str, ...]
    random: bool = True
