"""The Try view: one text's labels and reasons, and the two ways to correct them."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.records import Evidence, Prediction
from nre.review.explain.obstacles import Obstacle
from nre.review.pick import Pick
from nre.review.report.page import marks, rule_data
from nre.service.workbench.project import Project
from nre.service.workbench.rule_file import Draft

if TYPE_CHECKING:
    from nre.model.model import Model

EXPLAINED = 5
LONGEST_CLAUSE = 80
_CLAUSE = re.compile(r"[^,.;:!?，。；：！？、\r\n\t]+")


def try_text(project: Project, text: str, *, explains_all: bool) -> dict[str, Any]:
    model, matcher = project.model(), project.rules.book().matcher
    pins = [{"text": item.text, "labels": item.labels} for item in project.pinned.contents().labelled]
    answer = {
        "labels": matcher.labels,
        "hasModel": model is not None,
        "pins": pins,
        "given": [],
        "others": [],
    }
    if not text.strip():
        return answer
    [found] = (
        model.predict([text])
        if model
        else matcher.predict([text], single_label=project.settings.single_label)
    )
    scores = dict(zip(model.labels, model.scores([text])[0].tolist(), strict=True)) if model else {}
    [firings] = matcher.run([text], single_label=project.settings.single_label)
    matched = {matcher.rules[index].label for index in firings.fired + firings.vetoed}
    others = [label for label in matcher.labels if label not in found.labels]
    others.sort(key=lambda label: (label not in matched, -scores.get(label, 0)))
    explained = others if explains_all else others[:EXPLAINED]
    return answer | {
        "given": [_given(matcher, text, item) for item in found.evidence],
        "others": [
            {
                "label": x,
                "score": scores.get(x),
                **(_why_not(model or matcher, text, x, found) if x in explained else {}),
            }
            for x in others
        ],
    }


def _given(matcher: Matcher, text: str, item: Evidence) -> dict[str, Any]:
    rule = next((rule_data(x) for x in matcher.rules if x.line == item.rule), None)
    shown = {"label": item.label, "kind": item.kind, "score": item.score, "rule": rule}
    return shown | {"spans": marks(item.spans), "clause": _clause(text, item)}


def _clause(text: str, item: Evidence) -> str:
    """The words around the longest highlight: a narrow start for a `!label` rule."""
    span = max(item.spans, key=lambda span: sum(map(str.isalpha, span.text)), default=None)
    start = span.start if span else 0
    clause = next((x for x in _CLAUSE.finditer(text) if x.end() > start and x[0].strip()), None)
    if clause is None:
        return ""
    if len(clause[0]) <= LONGEST_CLAUSE:
        return clause[0].strip()
    return text[start : min(start + LONGEST_CLAUSE, clause.end())].strip()


def _why_not(judge: Model | Matcher, text: str, label: str, found: Prediction) -> dict[str, Any]:
    from nre.review.explain.explain import why_not  # It loads torch, which the first views do without.

    refusal = why_not(judge, text, label)
    # Rules alone know nothing of --single-label, under which a label that they give can still lose.
    obstacles = refusal.obstacles if refusal else [Obstacle("beaten", (found.labels[0],), (1.0,))]
    return {
        "obstacles": [
            {"kind": x.kind, "words": x.words, "numbers": x.numbers, "sentence": str(x)} for x in obstacles
        ],
        "rule": refusal and rule_data(refusal.rule),
    }


def explain_label(project: Project, text: str, label: str) -> str:
    from nre.review.explain.explain import explain

    return explain(project.model() or project.rules.book().matcher, text, label, width=90)


def pin(project: Project, text: str, labels: tuple[str, ...] | None) -> None:
    """None takes the pin away. A pinned case is never part of the random sample."""
    with project.writing:
        line = project.pinned.contents().by_text.get(text)
        project.pinned.write([replace(line.pick, labels=labels) if line else Pick(text, False, labels)])


def forbid(project: Project, text: str, label: str, words: str) -> dict[str, Any]:
    """Adds a `!label` rule for these very words, whether the file's rules are regexes or plain text."""
    escaped = re.sub(r"[\\.^$*+?{}\[\]|()@/]", r"\\\g<0>", words)
    with project.writing:
        book = project.rules.book()
        for pattern in (escaped, words) if words.strip() else ():
            draft = Draft(f"!{label}", pattern)
            try:
                rule = book.typed.parse(book.applied(draft, None))
            except NreError:
                continue
            if Matcher([replace(rule, role="gives")]).run([text])[0].fired:
                return rule_data(project.rules.save(None, draft) or rule)
    raise NreError("The text does not have these words, so the rule would not forbid the label here.")
