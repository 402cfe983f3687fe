"""Why a label was given: its kind, its rule, and the spans that it rests on."""

from dataclasses import replace

import numpy as np

from nre.model.engine import Engine, Verdicts
from nre.model.reasons import telling_phrases
from nre.records import Evidence, Span
from nre.student.arrays import sigmoid
from nre.text.spelling import fold


def evidence_for(engine: Engine, verdicts: Verdicts) -> list[list[Evidence]]:
    """For each text, one item for each label that it was given, best first."""
    rows, columns = np.nonzero(verdicts.given)
    order = np.lexsort((-verdicts.logits[rows, columns], rows))
    rows, columns = rows[order], columns[order]
    scores = sigmoid(verdicts.logits[rows, columns].astype(float)).round(4).tolist()
    evidence: list[list[Evidence]] = [[] for _ in verdicts.texts]
    learned: dict[tuple[int, int], Evidence] = {}
    for row, column, score in zip(rows.tolist(), columns.tolist(), scores, strict=True):
        item = _by_rule(engine, verdicts, row, column, score)
        if item is None:
            item = learned[row, column] = Evidence(engine.matcher.labels[column], score, "learned", None, [])
        evidence[row].append(item)
    if learned:
        _add_students_spans(engine, verdicts, learned)
    return evidence


def _by_rule(engine: Engine, verdicts: Verdicts, row: int, column: int, score: float) -> Evidence | None:
    text, rules = verdicts.texts[row], engine.matcher.rules
    fired = [index for index in verdicts.signals.firings[row].fired if engine.rule_columns[index] == column]
    if exact := [index for index in fired if index in verdicts.regex[row].fired]:
        rule = rules[exact[0]]
        return Evidence(rule.label, score, "exact", rule.line, engine.matcher.spans(exact[0], text), rule.id)
    outcome = verdicts.soft.outcomes.get((row, column)) if verdicts.soft else None
    # Only a match in which every module says yes is cited beside a student.
    stands_alone = engine.learned.decision.modules or np.isneginf(verdicts.student[row, column])
    if fired:
        rule, spans = rules[fired[0]], engine.folded_matcher.spans(fired[0], fold(text))
    elif outcome and (outcome.fires or stands_alone):
        rule, spans = rules[outcome.rule], outcome.spans(verdicts.batch.texts[row])
    else:
        return None
    spans = [replace(span, text=text[span.start : span.end]) for span in spans]
    return Evidence(rule.label, score, "soft", rule.line, spans, rule.id)


def _add_students_spans(engine: Engine, verdicts: Verdicts, items: dict[tuple[int, int], Evidence]) -> None:
    student, batch = engine.learned.student, verdicts.batch
    assert student is not None
    passages, labels = (table[*zip(*items, strict=True)] for table in verdicts.sources)
    units, adds = batch.units.select(passages), student.contributions(batch, passages, labels)
    cuts = units.owners.searchsorted(np.arange(len(items) + 1)).tolist()
    for place, (((row, _), item), passage) in enumerate(zip(items.items(), passages.tolist(), strict=True)):
        own, text, offset = slice(cuts[place], cuts[place + 1]), verdicts.texts[row], batch.offsets[passage]
        plain = batch.layout.markers.lift(batch.passages[passage])[0]
        item.spans = [
            Span(offset + start, offset + end, text[offset + start : offset + end], None)
            for start, end in telling_phrases(plain, units.starts[own], units.ends[own], adds[own])
        ]
