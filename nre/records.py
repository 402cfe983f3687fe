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


@dataclass(init=False)
class Evidence:
    """Why a label was given. `rule` is a line of the rule file, or None for a learned label.

    `rule_id` is the owner's ID for that rule. A written record has it only where there is one.
    """

    label: str
    score: float
    kind: Kind
    rule: int | None
    spans: list[Span]
    rule_id: str | None = None

    def __init__(
        self,
        label: str,
        score: float,
        kind: Kind,
        rule: int | None,
        spans: list[Span],
        rule_id: str | None = None,
    ) -> None:
        self.label = label
        self.score = score
        self.kind = kind
        self.rule = rule
        self.spans = spans
        if rule_id is not None:  # orjson writes the instance's own attributes.
            self.rule_id = rule_id


@dataclass
class Prediction:
    labels: list[str]
    evidence: list[Evidence]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda items: dict(x for x in items if x != ("rule_id", None)))


@dataclass(frozen=True, slots=True)
class LabelledText:
    """A text and its true labels, none if it has none.

    A text that was chosen for being hard is not `random`: it teaches, but does not estimate precision.
    """

    text: str
    labels: tuple[str, ...]
    random: bool = True
