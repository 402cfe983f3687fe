"""Each text with what two sides, such as the regexes and a model, and the true labels say about it."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from nre.data.results import Predict, predict_batch
from nre.data.texts import TextRows
from nre.exact.matcher import Firings, Matcher
from nre.exact.symbolic import run_node
from nre.records import Evidence, LabelledText, Prediction, Span


@dataclass(frozen=True, slots=True)
class Side:
    """A model or a rule file. A model's own regexes have no `name`."""

    name: str | None
    matcher: Matcher
    predict: Predict
    single_label: bool = False

    @staticmethod
    def regexes(matcher: Matcher, *, single_label: bool) -> Side:
        return Side(None, matcher, partial(matcher.predict, single_label=single_label), single_label)


@dataclass(frozen=True, slots=True)
class Veto:
    """The rule on `line` matched at `spans`, but gave no label. Its negative part matched at `objections`."""

    line: int
    spans: list[Span]
    objections: list[Span]


@dataclass(slots=True)
class Finding:
    """One label of one text. `true` is None where the text is unlabelled.

    `fired` (lines) and `vetoes` are of the new side's rules for this label.
    """

    label: str
    old: Evidence | None = None
    new: Evidence | None = None
    true: bool | None = None
    fired: list[int] = field(default_factory=list)
    vetoes: list[Veto] = field(default_factory=list)

    @property
    def soft_rule(self) -> int | None:
        return self.new.rule if self.new and self.new.kind == "soft" else None

    def groups(self) -> list[str]:
        added, dropped = self.new and not self.old, self.old and not self.new
        holds = {
            "gained": added and self.true,
            "lost": dropped and self.true,
            "wrong": self.new and self.true is False,
            "missed": self.true and not self.new,
            "added": added,
            "dropped": dropped,
            "vetoed": self.vetoes,
        }
        return [group for group, is_member in holds.items() if is_member]


@dataclass(slots=True)
class Case:
    """`findings` has every label that a side, a rule or the truth gave the text, the new side's first."""

    place: str
    text: str
    truth: LabelledText | None
    findings: list[Finding]

    @property
    def is_scored(self) -> bool:
        """A text that was picked for being hard would bias precision and recall."""
        return self.truth is not None and self.truth.random


def join_labels(
    batches: Iterable[TextRows], labelled: Sequence[LabelledText], labelled_batches: Sequence[TextRows]
) -> Iterator[tuple[TextRows, Sequence[LabelledText | None]]]:
    """Batches with their true labels. Labelled texts that are not among the `batches` come last."""
    waiting: dict[str, deque[LabelledText]] = defaultdict(deque)
    for item in labelled:
        waiting[item.text].append(item)
    for batch in batches:
        yield batch, [waiting[text].popleft() if waiting.get(text) else None for text in batch.texts]
    for batch in labelled_batches:
        rest, truths = TextRows(batch.origin, batch.text_column, [], [], []), []
        for line, row, text in zip(batch.lines, batch.rows, batch.texts, strict=True):
            if waiting[text]:
                rest.add(line, row, text)
                truths.append(waiting[text].popleft())
        yield rest, truths


def labels_of(old: Side, new: Side) -> list[str]:
    return list(dict.fromkeys([*new.matcher.labels, *old.matcher.labels]))


def make_cases(
    old: Side, new: Side, batches: Iterable[tuple[TextRows, Sequence[LabelledText | None]]]
) -> Iterator[Case]:
    labels = set(labels_of(old, new))
    for batch, truths in batches:
        said = predict_batch(old.predict, batch), predict_batch(new.predict, batch)
        name, hits = Path(batch.origin).name, new.matcher.run(batch.texts, single_label=new.single_label)
        for line, text, truth, before, after, firings in zip(
            batch.lines, batch.texts, truths, *said, hits, strict=True
        ):
            true = [label for label in truth.labels if label in labels] if truth else None
            findings = _findings(before, after, true)
            if text:
                _add_firings(findings, new.matcher, text, firings, None if true is None else False)
            yield Case(f"{name}:{line}", text, truth, list(findings.values()))


def _findings(old: Prediction, new: Prediction, true: list[str] | None) -> dict[str, Finding]:
    before, after = ({item.label: item for item in said.evidence} for said in (old, new))
    return {
        label: Finding(label, before.get(label), after.get(label), None if true is None else label in true)
        for label in [*after, *before, *(true or ())]
    }


def _add_firings(
    findings: dict[str, Finding], matcher: Matcher, text: str, firings: Firings, true: bool | None
) -> None:
    for index in firings.fired + firings.vetoed:
        rule = matcher.rules[index]
        finding = findings.get(rule.label) or findings.setdefault(rule.label, Finding(rule.label, true=true))
        if index in firings.fired:
            finding.fired.append(rule.line)
        else:
            finding.vetoes.append(veto_of(matcher, index, text))


def veto_of(matcher: Matcher, index: int, text: str) -> Veto:
    rule = matcher.rules[index]
    objections = rule.program.negative and run_node(rule.program.negative, text)
    return Veto(rule.line, matcher.spans(index, text), objections or [])
