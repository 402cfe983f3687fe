"""Why a text got its labels, or why it did not get one."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from nre.data.terminal import printable
from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.model.evidence import evidence_for
from nre.modules.outcomes import spans_of
from nre.parser.render import to_regex
from nre.parser.rules import Rule
from nre.records import Evidence, Span
from nre.review.explain.drawing import Screen, marked_text, scored_tree
from nre.review.explain.obstacles import Obstacle
from nre.review.explain.trace import YES, Trace, trace_exactly, trace_softly
from nre.student.arrays import sigmoid

if TYPE_CHECKING:
    from nre.model.model import Model

KINDS = {
    "exact": "the regex fired",
    "soft": "a rule matched, though not letter for letter",
    "learned": "no rule matched, and the student decided",
}


@dataclass(frozen=True)
class Absence:
    """Why a label was not given: the weightiest obstacle first, and the rule that came closest."""

    obstacles: list[Obstacle]
    rule: Rule
    trace: Trace
    vetoes: list[Span]


def explain(
    judge: Model | Matcher,
    text: str,
    label: str | None = None,
    *,
    width: int = 100,
    colour: bool = False,
    shown: Callable[[str], str] = str,
) -> str:
    """The reason for each of the text's labels or, given `label`, for or against that one.

    `shown` gives a string as the console will show it, so that marks stay under their characters.
    """
    case, screen = _Case(judge, text, label), Screen(max(width - 2, 20), colour, shown)
    blocks = [list(case.given(item, screen)) for item in case.evidence if label in (None, item.label)]
    if not blocks:
        blocks = [["No label. The closest comes next; --label names another."]] * (label is None)
        blocks.append(list(case.not_given(label or case.closest(), screen)))
    return "\n\n".join("\n".join([head, *(f"  {x}".rstrip() for x in body)]) for head, *body in blocks)


def why_not(judge: Model | Matcher, text: str, label: str) -> Absence | None:
    """None if the text gets the label."""
    case = _Case(judge, text, label)
    return None if any(item.label == label for item in case.evidence) else case.refusal(label)


class _Case:
    def __init__(self, judge: Model | Matcher, text: str, label: str | None) -> None:
        if label is not None and label not in judge.labels:
            nearest = ", ".join(map(repr, difflib.get_close_matches(label, judge.labels, 5, cutoff=0)))
            raise NreError(f"No rule has the label {label!r}. The nearest are {nearest}.")
        if not text.strip():
            raise NreError("The text is empty. Give the text itself, in quotes.")
        self.model, self.text = None if isinstance(judge, Matcher) else judge, text
        self.matcher = judge if isinstance(judge, Matcher) else judge.matcher
        self.single_label = bool(self.model and self.model.single_label)
        self.engine = self.model.engine if self.model else None
        self.verdicts = self.engine.judge([text]) if self.engine else None
        # A model also runs the regexes on the text in its plainest spelling.
        self.spellings = [(self.matcher, text)]
        if self.engine and self.verdicts:
            self.evidence, self.firings = (
                evidence_for(self.engine, self.verdicts)[0],
                self.verdicts.signals.firings[0],
            )
            self.spellings.append((self.engine.folded_matcher, self.verdicts.batch.texts[0]))
        else:
            self.evidence = judge.predict([text])[0].evidence
            self.firings = self.matcher.run([text], single_label=self.single_label)[0]

    def given(self, item: Evidence, screen: Screen) -> Iterator[str]:
        yield f"{printable(item.label)}: {item.kind} ({KINDS[item.kind]}), score {item.score:.2f}"
        yield from ["", *marked_text(self.text, item.spans, [], screen)]
        for index in (index for index, rule in enumerate(self.matcher.rules) if rule.line == item.rule):
            trace = (
                self._exactly(index) if index in self.firings.fired else self._traces(item.label, [index])[0]
            )
            yield from self._rule("rule", trace, None, screen)

    def not_given(self, label: str, screen: Screen) -> Iterator[str]:
        refusal = self.refusal(label)
        trace, positive = refusal.trace, refusal.trace.program.positive
        yield f"{printable(label)}: not given"
        if refusal.obstacles[0].kind in ("low_score", "beaten", "regexes_only"):
            yield f"The rule matches {'exactly' if trace.rule in self.firings.fired else 'only softly'}."
        yield from map(str, refusal.obstacles)
        leaves = [match for _, match in trace.answers(positive) if not match.children]
        found = [
            span for match in leaves if trace.own_truth(match) >= YES for span in spans_of(match, self.text)
        ]
        yield from ["", *marked_text(self.text, found, refusal.vetoes, screen)]
        yield from self._rule("closest rule", trace, refusal.obstacles[0], screen)

    def refusal(self, label: str) -> Absence:
        own = self._rules_of(label)
        hit = next((x for x in (*self.firings.fired, *self.firings.vetoed) if x in own), None)
        trace = max(self._traces(label, own), key=_nearness) if hit is None else self._exactly(hit)
        program, obstacles, vetoes = trace.program, list(self._owners_word(label, hit)), []
        # The search is a beam, so a part that `re` matches is never called a miss.
        miss = trace.obstacle(program.positive) if hit is None else None
        if (
            not miss
            and hit not in self.firings.fired
            and program.negative
            and (said := trace.accepted(program.negative))
        ):
            vetoes = spans_of(said[0], self.text)
            words = ", ".join(f'"{span.text.strip()}"' for span in vetoes) or "the text"
            obstacles.append(
                Obstacle("vetoed_softly" if hit is None else "vetoed", (words,), node=program.negative)
            )
        obstacles += [miss] if miss else []
        if hit is None or hit in self.firings.fired or not obstacles:
            obstacles += self._decision(label)
        if hit is None and not miss and not vetoes:
            as_regex = trace_exactly(self.matcher.rules, trace.rule, self.text)
            obstacles += filter(None, [as_regex.obstacle(as_regex.program.positive)])
        return Absence(obstacles or [Obstacle("regexes_only")], self.matcher.rules[trace.rule], trace, vetoes)

    def closest(self) -> str:
        labels = self.matcher.labels
        if self.firings.vetoed:
            return self.matcher.rules[self.firings.vetoed[0]].label
        if self.verdicts and self.verdicts.logits.max() > -float("inf"):
            return labels[self.verdicts.logits.argmax()]
        return max(labels, key=lambda label: max(map(_nearness, self._traces(label, self._rules_of(label)))))

    def _owners_word(self, label: str, hit: int | None) -> Iterator[Obstacle]:
        """A `!label` line, a rule of higher priority, or an allow-list."""
        for matcher, text in self.spellings:
            if rule := matcher.barring(label, text, single_label=self.single_label):
                yield Obstacle("forbidden" if rule.role == "bars" else "outranked", (rule.place, rule.typed))
                return
            if hit in self.firings.vetoed and (rule := matcher.allowing(hit, text)):
                yield Obstacle("allowed", (rule.place, rule.allow if rule.role == "gives" else rule.typed))
                return

    def _decision(self, label: str) -> Iterator[Obstacle]:
        if self.evidence and (self.single_label or self.matcher.first_match):
            yield Obstacle("beaten", (self.evidence[0].label,), (self.evidence[0].score,))
        if self.model and self.verdicts:
            at = 0, self.model.labels.index(label)
            score = sigmoid(self.verdicts.logits[at])
            least = self.model.threshold if self.verdicts.signals.hits[at] else self.model.thresholds[label]
            if score < least:
                yield (
                    Obstacle("low_score", (), (float(score), least))
                    if least <= 1
                    else Obstacle("regexes_only")
                )

    def _rules_of(self, label: str) -> list[int]:
        return [index for index, rule in enumerate(self.matcher.rules) if rule.label == label]

    def _exactly(self, index: int) -> Trace:
        """In the spelling in which the most of the rule's two parts match."""
        traces = [trace_exactly(matcher.rules, index, text) for matcher, text in self.spellings]
        best = max(
            traces,
            key=lambda x: [
                bool(part and x.matches(part)) for part in (x.program.positive, x.program.negative)
            ],
        )
        return replace(best, text=self.text)

    def _traces(self, label: str, rules: list[int]) -> list[Trace]:
        if not (self.engine and self.engine.executor and self.verdicts and self.verdicts.soft):
            return [self._exactly(index) for index in rules]
        batch, reason = (
            self.verdicts.batch,
            self.verdicts.soft.outcomes.get((0, self.matcher.labels.index(label))),
        )
        traces = trace_softly(
            self.engine.executor,
            rules,
            batch.texts[0],
            batch.trunk_of_texts(),
            reason.path if reason else None,
        )
        return [replace(trace, text=self.text) for trace in traces]

    def _rule(self, name: str, trace: Trace, obstacle: Obstacle | None, screen: Screen) -> Iterator[str]:
        rule = self.matcher.rules[trace.rule]
        yield from ["", f"{name}, {printable(rule.place)}: {printable(rule.typed)}"]
        if trace.program != rule.program:
            yield f"as the model reads it: {printable(to_regex(trace.program))}"
        yield from scored_tree(trace, obstacle.node if obstacle else None, screen)


def _nearness(trace: Trace) -> tuple[bool, float]:
    return bool(trace.accepted(trace.program.positive)), trace.closeness(trace.program.positive)
