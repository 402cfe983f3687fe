"""What a draft would change: the texts that gain or lose a label, and those that it matches."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nre.exact.matcher import Firings, Matcher
from nre.parser.rules import EVERY_LABEL, Rule
from nre.records import Span
from nre.review.report.page import marks
from nre.service.workbench.project import Project

EXAMPLES = 50
TEXTS_A_STEP = 2048
# After this long the page gets the counts so far, and asks for the rest unless the owner has typed on.
SECONDS = 0.3


@dataclass
class TextGroup:
    """Of its `texts`, `true` are labelled with the label in question, and `false` without it."""

    texts: int = 0
    true: int = 0
    false: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)


class Probe:
    """Where some rules match, whatever their role and whatever the rest of the book says."""

    def __init__(self, rules: Sequence[Rule], book: Sequence[Rule]) -> None:
        gives = all(rule.role == "gives" for rule in rules)
        plain = [replace(rule, role="gives") for rule in rules]
        self.matcher = Matcher(plain + [rule for rule in book if rule.role == "allows" and gives])

    def run(self, texts: Sequence[str]) -> dict[str, int]:
        """The first rule that fires on each text that has one."""
        firings = self.matcher.run(texts) if self.matcher.rules else []
        return {text: found.fired[0] for text, found in zip(texts, firings, strict=False) if found.fired}


def preview(project: Project, old: Sequence[Rule], new: Sequence[Rule], start: int) -> dict[str, Any]:
    """The effect of putting `new` in the place of `old`, on the texts from `start` up to `end`."""
    deadline, book = time.monotonic() + SECONDS, project.rules.book().matcher.all_rules
    single_label, texts = project.settings.single_label, project.texts.distinct
    kept = [rule for rule in book if not any(rule is own for own in old)]
    edited = sorted([*kept, *new], key=lambda rule: rule.line)
    before, after = (Matcher(_bearing_on([*old, *new], rules, single_label)) for rules in (book, edited))
    was, now = Probe(old, book), Probe(new, edited)
    is_alike = {(x.marked_label, x.role) for x in old} == {(x.marked_label, "gives") for x in new}
    groups, truths = {name: TextGroup() for name in ("gained", "lost", "matched")}, project.labels.contents()

    def add(
        name: str, text: str, labels: Collection[str], probes: Sequence[tuple[Probe, dict[str, int]]]
    ) -> None:
        group, truth = groups[name], truths.labels_of(text)
        group.texts += 1
        if truth is not None:
            group.true += (is_true := not set(labels).isdisjoint(truth))
            group.false += not is_true
        if len(group.examples) < EXAMPLES:
            spans: list[Span] = next(
                (x.matcher.spans(hits[text], text) for x, hits in probes if text in hits), []
            )
            example = {"text": text, "place": project.texts.place(text), "labels": sorted(labels)}
            group.examples.append(example | {"truth": truth, "spans": marks(spans)})

    end = start
    while end < len(texts) and (end == start or time.monotonic() < deadline):
        step = texts[end : (end := min(end + TEXTS_A_STEP, len(texts)))]
        now_hits = now.run(step)
        old_hits = now_hits if list(old) == list(new) else was.run(step)
        probes = [(now, now_hits), (was, old_hits)]
        # Only where the two differ can a label change, and only there does the whole book run.
        changed = now_hits.keys() ^ old_hits.keys() if is_alike else now_hits.keys() | old_hits.keys()
        touched = [text for text in step if text in changed]
        said = (
            [_labels(x, found) for found in x.run(touched, single_label=single_label)]
            for x in (before, after)
        )
        for text, had, has in zip(touched, *said, strict=True):
            for name, labels in ("gained", has - had), ("lost", had - has):
                if labels:
                    add(name, text, labels, probes)
        for text, index in now_hits.items():
            add("matched", text, [now.matcher.rules[index].label], probes)
    return {"groups": groups, "end": end, "total": len(texts)}


def _bearing_on(changed: Sequence[Rule], book: Sequence[Rule], single_label: bool) -> Sequence[Rule]:
    """Unless rules outrank each other, those of other labels play no part."""
    labels = {rule.label for rule in changed}
    is_ranked = any(x.options.first_match or (single_label and x.priority is not None) for x in book)
    if is_ranked or EVERY_LABEL in labels:
        return book
    return [rule for rule in book if rule.label in labels or rule.label == EVERY_LABEL]


def _labels(matcher: Matcher, firings: Firings) -> set[str]:
    return {matcher.rules[index].label for index in firings.fired}
