"""Each text with what the regexes, the model and the true labels say about it."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nre.data.results import Predict, predict_batch
from nre.data.texts import Batch
from nre.exact.matcher import Firings, Matcher
from nre.records import Evidence, LabelledText, Prediction


@dataclass(slots=True)
class Finding:
    """One label of one text. `true` is None where the text is unlabelled."""

    label: str
    regex: Evidence | None
    model: Evidence | None
    true: bool | None

    def groups(self) -> list[str]:
        added, dropped = self.model and not self.regex, self.regex and not self.model
        holds = {
            "gained": added and self.true,
            "lost": dropped and self.true,
            "wrong": self.model and self.true is False,
            "missed": self.true and not self.model,
            "added": added,
            "dropped": dropped,
        }
        return [group for group, is_member in holds.items() if is_member]


@dataclass(slots=True)
class Case:
    """`findings` has every label that somebody gave the text, the model's first."""

    place: str
    text: str
    truth: LabelledText | None
    firings: Firings
    findings: list[Finding]

    @property
    def is_scored(self) -> bool:
        """A text that was picked for being hard would bias precision and recall."""
        return self.truth is not None and self.truth.random


def join_labels(
    batches: Iterable[Batch], labelled: Sequence[LabelledText], labelled_batches: Sequence[Batch]
) -> Iterator[tuple[Batch, Sequence[LabelledText | None]]]:
    """Batches with their true labels. Labelled texts that are not among the `batches` come last."""
    waiting: dict[str, deque[LabelledText]] = defaultdict(deque)
    for item in labelled:
        waiting[item.text].append(item)
    for batch in batches:
        yield batch, [waiting[text].popleft() if waiting.get(text) else None for text in batch.texts]
    for batch in labelled_batches:
        rest, truths = Batch(batch.origin, batch.text_column, [], [], []), []
        for line, row, text in zip(batch.lines, batch.rows, batch.texts, strict=True):
            if waiting[text]:
                rest.add(line, row, text)
                truths.append(waiting[text].popleft())
        yield rest, truths


def make_cases(
    matcher: Matcher,
    predict: Predict,
    batches: Iterable[tuple[Batch, Sequence[LabelledText | None]]],
    *,
    single_label: bool,
) -> Iterator[Case]:
    match, labels = partial(matcher.predict, single_label=single_label), set(matcher.labels)
    for batch, truths in batches:
        said = predict_batch(match, batch), predict_batch(predict, batch), matcher.run(batch.texts)
        name = Path(batch.origin).name
        for line, text, truth, regex, model, firings in zip(
            batch.lines, batch.texts, truths, *said, strict=True
        ):
            findings = _findings(regex, model, truth, labels)
            yield Case(f"{name}:{line}", text, truth, firings if text else Firings([], []), findings)


def _findings(
    regex: Prediction, model: Prediction, truth: LabelledText | None, labels: set[str]
) -> list[Finding]:
    before, after = ({item.label: item for item in said.evidence} for said in (regex, model))
    true = [label for label in truth.labels if label in labels] if truth else []
    return [
        Finding(label, before.get(label), after.get(label), label in true if truth else None)
        for label in dict.fromkeys([*after, *before, *true])
    ]
