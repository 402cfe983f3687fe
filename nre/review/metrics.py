"""Precision, recall and F1 over (text, label) pairs. Labels that no rule names are not scored."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass

LabelSets = Iterable[Collection[str]]


@dataclass(frozen=True, slots=True)
class Counts:
    """Of the `given` pairs, `right` are among the `true` ones. A ratio without cases is 0."""

    right: int = 0
    given: int = 0
    true: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.right + other.right, self.given + other.given, self.true + other.true)

    @property
    def precision(self) -> float:
        return self.right / max(self.given, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.true, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.given + self.true, 1)

    def to_dict(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **asdict(self)}


def counts_by_label(predicted: LabelSets, gold: LabelSets, labels: Iterable[str]) -> dict[str, Counts]:
    right: Counter[str] = Counter()
    given: Counter[str] = Counter()
    true: Counter[str] = Counter()
    for said, truth in zip(map(set, predicted), map(set, gold), strict=True):
        right.update(said & truth)
        given.update(said)
        true.update(truth)
    return {label: Counts(right[label], given[label], true[label]) for label in labels}


def micro_counts(predicted: LabelSets, gold: LabelSets, labels: Iterable[str]) -> Counts:
    return sum(counts_by_label(predicted, gold, labels).values(), Counts())
