"""Why a text got its labels, or why it did not get one."""

import difflib
from collections.abc import Iterator
from dataclasses import replace

from scipy.special import expit

from nre.errors import NreError
from nre.model.evidence import evidence_for
from nre.model.model import Model
from nre.parser.errors import printable
from nre.parser.render import to_regex
from nre.parser.tree import Node
from nre.records import Evidence, Span
from nre.review.explain.drawing import marked_text, scored_tree
from nre.review.explain.trace import YES, Trace, trace_exactly, trace_softly

KINDS = {
    "exact": "the regex fired",
    "soft": "a rule's tree matched through the neural modules",
    "learned": "no rule matched, and the student decided",
}


def explain(
    model: Model, text: str, label: str | None = None, *, width: int = 100, colour: bool = False
) -> str:
    """The reason for each of the text's labels or, given `label`, for or against that one."""
    if label is not None and label not in model.labels:
        nearest = ", ".join(map(repr, difflib.get_close_matches(label, model.labels, 5, cutoff=0)))
        raise NreError(f"No rule has the label {label!r}. The nearest are {nearest}.")
    if not text.strip():
        raise NreError("The text is empty. Give the text itself, in quotes.")
    case = _Case(model, text, max(width - 2, 20), colour)
    blocks = [list(case.why(item)) for item in case.evidence if label in (None, item.label)]
    if not blocks and label is None:
        blocks = [
            ["No label. The closest comes next; --label names another."],
            list(case.why_not(case.closest())),
        ]
    elif not blocks and label is not None:
        blocks = [list(case.why_not(label))]
    return "\n\n".join("\n".join([head, *(f"  {x}".rstrip() for x in body)]) for head, *body in blocks)


class _Case:
    def __init__(self, model: Model, text: str, width: int, colour: bool) -> None:
        self.model, self.text, self.width, self.colour = model, text, width, colour
        self.verdicts = model.engine.judge([text]) if model.engine else None
        self.firings = model.matcher.run([text])[0]
        if model.engine and self.verdicts:
            self.evidence = evidence_for(model.engine, self.verdicts)[0]
        else:
            self.evidence = model.predict([text])[0].evidence

    def why(self, item: Evidence) -> Iterator[str]:
        yield f"{printable(item.label)}: {item.kind} ({KINDS[item.kind]}), score {item.score:.2f}"
        yield from ["", *marked_text(self.text, item.spans, [], self.width, self.colour)]
        if item.kind == "exact":
            yield from self._rule(self._exactly(self.firings.fired, item.label)[0])
        elif item.kind == "soft":
            assert self.verdicts
            outcome = self.verdicts.outcomes[0, self.model.labels.index(item.label)]
            program = next(x.program for x in self._traces(item.label) if x.outcome.rule == outcome.rule)
            yield from self._rule(Trace(self.text, program, outcome))

    def why_not(self, label: str) -> Iterator[str]:
        fired, vetoed = (self._exactly(rules, label) for rules in (self.firings.fired, self.firings.vetoed))
        trace = (fired or vetoed or [max(self._traces(label), key=_nearness)])[0]
        outcome, negative = trace.outcome, trace.program.negative
        # The search is a beam, so a part that `re` matches is never called a miss.
        obstacle = None if fired or vetoed else trace.obstacle(trace.program.positive)
        vetoes: list[Span] = []
        if not obstacle and not fired and negative is not None and (vetoed or not trace.obstacle(negative)):
            vetoes = replace(outcome, positive=outcome.negative).spans(self.text)
            words = ", ".join(f'"{printable(span.text.strip())}"' for span in vetoes) or "the text"
            obstacle = negative, f"Vetoed: the part after @@ matches {words}{'' if vetoed else ' softly'}."
        yield f"{printable(label)}: not given"
        yield obstacle[1] if obstacle else f"The rule matches {'exactly' if fired else 'only softly'}."
        if not obstacle and not fired:
            as_regex = trace_exactly(self.model.rules, outcome.rule, self.text)
            if miss := as_regex.obstacle(as_regex.program.positive):
                yield miss[1]
        yield from self._decision(label, is_vetoed=bool(vetoed) and not fired)
        found = [
            Span(match.start, match.end, self.text[match.start : match.end], "")
            for _, match in trace.answers(trace.program.positive)
            if not match.children and match.own_truth >= YES
        ]
        yield from ["", *marked_text(self.text, found, vetoes, self.width, self.colour)]
        yield from self._rule(trace, obstacle[0] if obstacle else None, "closest rule")

    def closest(self) -> str:
        if self.firings.vetoed:
            return self.model.rules[self.firings.vetoed[0]].label
        if self.verdicts and self.model.learned.ngrams:
            return self.model.labels[self.verdicts.logits[0].argmax()]
        return max(self.model.labels, key=lambda label: max(map(_nearness, self._traces(label))))

    def _decision(self, label: str, *, is_vetoed: bool) -> Iterator[str]:
        model, column = self.model, self.model.labels.index(label)
        if is_vetoed:
            yield "A veto stands unless another rule for the label fires exactly."
            return
        if self.verdicts and model.threshold <= 1:
            score = expit(self.verdicts.logits[0, column])
            yield f"The score is {score:.2f}, and a label needs {model.threshold:.2f}."
        else:
            yield "This model gives only the regexes' own labels."
        if model.single_label and self.evidence:
            winner = self.evidence[0]
            yield f"A text gets one label, and {printable(winner.label)} won with {winner.score:.2f}."

    def _exactly(self, indices: list[int], label: str) -> list[Trace]:
        """The first of these rules that has the label, if any."""
        rules = self.model.rules
        return [
            trace_exactly(rules, x, self.text) for x in [i for i in indices if rules[i].label == label][:1]
        ]

    def _traces(self, label: str) -> list[Trace]:
        model = self.model
        if model.engine and self.verdicts and model.learned.network:
            return trace_softly(model.engine, self.verdicts, model.labels.index(label))
        return [
            trace_exactly(model.rules, i, self.text) for i, x in enumerate(model.rules) if x.label == label
        ]

    def _rule(self, trace: Trace, stopped_at: Node | None = None, name: str = "rule") -> Iterator[str]:
        rule = self.model.rules[trace.outcome.rule]
        yield from ["", f"{name}, line {rule.line}: {printable(rule.source)}"]
        if trace.program != rule.program:
            yield f"as the neural parser reads it: {to_regex(trace.program)}"
        yield from scored_tree(trace, stopped_at)


def _nearness(trace: Trace) -> tuple[bool, float]:
    return trace.outcome.fires, trace.closeness(trace.program.positive)
