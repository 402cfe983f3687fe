"""The plain regexes and a model, side by side on labelled texts."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from nre.data.terminal import printable
from nre.review.metrics import Counts, counts_by_label


@dataclass(frozen=True, slots=True)
class Result:
    """`gained` texts have a true label from the model that the regexes missed; `lost` ones the reverse."""

    regex: Counts
    model: Counts | None = None
    gained: int = 0
    lost: int = 0

    def to_dict(self) -> dict[str, Any]:
        if self.model is None:
            return {"regex": self.regex.to_dict()}
        return {
            "regex": self.regex.to_dict(),
            "model": self.model.to_dict(),
            "gained": self.gained,
            "lost": self.lost,
        }

    def cells(self) -> list[str]:
        if self.model is None:
            return [str(self.regex.true), *_ratios(self.regex)]
        return [
            str(self.regex.true),
            *_ratios(self.regex),
            *_ratios(self.model),
            str(self.gained),
            str(self.lost),
        ]


def _ratios(counts: Counts) -> list[str]:
    cases = [
        (counts.precision, counts.given),
        (counts.recall, counts.true),
        (counts.f1, counts.given + counts.true),
    ]
    return [f"{ratio:.3f}" if number else "-" for ratio, number in cases]


@dataclass(frozen=True, slots=True)
class Comparison:
    texts: int
    overall: Result
    by_label: dict[str, Result]

    def to_dict(self) -> dict[str, Any]:
        by_label = {label: result.to_dict() for label, result in self.by_label.items()}
        return {
            "texts": self.texts,
            **self.overall.to_dict(),
            "macro_f1": self.macro_f1(),
            "by_label": by_label,
        }

    def macro_f1(self) -> dict[str, float]:
        """Of the regexes and the model, over the same labels: those that some text truly has."""
        results = [result for result in self.by_label.values() if result.regex.true]
        sides = ["regex"] if self.overall.model is None else ["regex", "model"]
        return {x: sum(getattr(result, x).f1 for result in results) / max(len(results), 1) for x in sides}

    def __str__(self) -> str:
        header = ["label", "true", "regex P", "R", "F1"]
        legend = f"{self.texts:,} texts. P is precision, R recall. Macro is the mean F1 of the true labels."
        if self.overall.model is not None:
            header += ["model P", "R", "F1", "gained", "lost"]
            legend += (
                "\nGained and lost count texts with a true label that only the model, or only a regex, gave."
            )
        rows = [
            [label, *result.cells()] for label, result in [*self.by_label.items(), ("overall", self.overall)]
        ]
        macro = ["macro", "", *(cell for f1 in self.macro_f1().values() for cell in ("", "", f"{f1:.3f}"))]
        return f"{align([header, *rows, macro + [''] * (len(header) - len(macro))])}\n\n{legend}"


def align(rows: Sequence[Sequence[str]]) -> str:
    """A table by display width: the first column to the left, the others to the right."""
    from wcwidth import wcswidth

    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(wcswidth, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - wcswidth(cell)) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])]))
    return "\n".join(lines)


def compare(
    gold: Sequence[Collection[str]],
    labels: Iterable[str],
    regex: Sequence[Collection[str]],
    model: Sequence[Collection[str]] | None = None,
) -> Comparison:
    """Score each text's labels from the regexes, and from a model if there is one, on the rules' `labels`."""
    labels = list(dict.fromkeys(labels))
    before = counts_by_label(regex, gold, labels)
    if model is None:
        overall = Result(sum(before.values(), Counts()))
        return Comparison(len(gold), overall, {label: Result(before[label]) for label in labels})
    after = counts_by_label(model, gold, labels)
    scored = [set(truth).intersection(labels) for truth in gold]
    gains = [
        truth.intersection(new).difference(old) for truth, old, new in zip(scored, regex, model, strict=True)
    ]
    losses = [
        truth.intersection(old).difference(new) for truth, old, new in zip(scored, regex, model, strict=True)
    ]
    gained, lost = (Counter(label for change in changes for label in change) for changes in (gains, losses))
    return Comparison(
        len(gold),
        Result(
            sum(before.values(), Counts()),
            sum(after.values(), Counts()),
            sum(map(bool, gains)),
            sum(map(bool, losses)),
        ),
        {label: Result(before[label], after[label], gained[label], lost[label]) for label in labels},
    )
