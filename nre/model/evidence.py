"""Why a label was given: its kind, its rule, and the spans that it rests on."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit

from nre.model.engine import Engine, Verdicts
from nre.records import Evidence, Span
from nre.student.ngrams import Ngrams
from nre.student.views import encoder_contributions

MOST_COVERED = 0.3
SAFETY = 1.2
MARGIN = 1.0
NEIGHBOUR = 0.25


def evidence_for(engine: Engine, verdicts: Verdicts) -> list[list[Evidence]]:
    """For each text, one item for each label that it was given, best first."""
    matcher, threshold = engine.matcher, engine.learned.threshold
    rows, columns = np.nonzero(verdicts.given)
    order = np.lexsort((-verdicts.logits[rows, columns], rows))
    rows, columns = rows[order], columns[order]
    scores = expit(verdicts.logits[rows, columns]).tolist()
    evidence: list[list[Evidence]] = [[] for _ in verdicts.texts]
    students: dict[tuple[int, int], Evidence] = {}
    for row, column, score in zip(rows.tolist(), columns.tolist(), scores, strict=True):
        text, label, score = verdicts.texts[row], matcher.labels[column], round(score, 4)
        fired = [x for x in verdicts.signals.firings[row].fired if matcher.rules[x].label == label]
        outcome = verdicts.outcomes.get((row, column))
        has_student = engine.learned.ngrams is not None and engine.columns[column] >= 0
        if fired:
            rule = matcher.rules[fired[0]]
            item = Evidence(label, score, "exact", rule.line, matcher.spans(fired[0], text), rule.id)
        elif outcome and (outcome.fires or not has_student):
            rule = matcher.rules[outcome.rule]
            item = Evidence(label, score, "soft", rule.line, outcome.spans(text), rule.id)
            if has_student and expit(verdicts.student[row, column]) >= threshold:
                students[row, column] = item
        else:
            item = students[row, column] = Evidence(label, score, "learned", None, [])
        evidence[row].append(item)

    leads = verdicts.logits - logit(threshold)
    for (row, column), adds in zip(students, _contributions(engine, verdicts, list(students)), strict=True):
        item, lead = students[row, column], leads.item(row, column)
        item.spans += relied_on(verdicts.texts[row], verdicts.ngrams[row], adds, lead, item.spans)
        item.spans.sort(key=lambda span: span.start)
    return evidence


def _contributions(engine: Engine, verdicts: Verdicts, pairs: list[tuple[int, int]]) -> Iterator[np.ndarray]:
    """For each (row, column), what each unit of the text adds to the student's log-odds."""
    learned, weights = engine.learned, engine.teacher.weights
    if not pairs or learned.ngrams is None:
        return
    texts, labels = [verdicts.ngrams[row] for row, _ in pairs], [engine.columns.item(x) for _, x in pairs]
    whole, done = weights["ngrams"] * learned.ngrams.contributions(texts, labels), 0
    if learned.vectors:
        whole += weights["vectors"] * learned.vectors.contributions(texts, labels)
    for (row, _), units, label in zip(pairs, texts, labels, strict=True):
        adds = whole[done : (done := done + len(units.starts))]
        if learned.network and len(adds) and (tokens := verdicts.encoded[row].tokens):
            owners = units.ends.searchsorted(tokens.starts, side="right").clip(max=len(adds) - 1)
            by_token = encoder_contributions(learned.network, verdicts.encoded[row], label)
            adds += weights["encoder"] * np.bincount(owners, by_token, len(adds))
        yield adds


def relied_on(
    text: str, units: Ngrams, contributions: np.ndarray, lead: float, given: list[Span]
) -> list[Span]:
    """The units that add most, until they outweigh `lead`, the score's distance above the threshold.

    The rule's spans in `given` count first; only further spans are returned, and they have no pattern.
    """
    starts, ends, adds = units.starts.tolist(), units.ends.tolist(), contributions.tolist()
    taken = {
        x for span in given for x in range(bisect_right(ends, span.start), bisect_left(starts, span.end))
    }
    needed = SAFETY * (lead + MARGIN) - sum(adds[unit] for unit in taken)
    room = MOST_COVERED * len(text) - sum(span.end - span.start for span in given)

    def free_beside(run: list[int]) -> list[int]:
        pairs = [(min(run) - 1, min(run) - 1), (max(run) + 1, max(run))]
        return [
            unit
            for unit, left in pairs
            if 0 <= unit < len(adds)
            and unit not in taken
            and ends[left] == starts[left + 1]
            and text[starts[unit]].isalnum()
        ]

    chosen: list[int] = []
    for seed in np.argsort(-contributions, kind="stable").tolist():
        if (chosen or given) and (needed <= 0 or adds[seed] <= 0 or room <= 0):
            break
        if seed in taken:
            continue
        # Where units are characters, one alone says little, so a run takes in the neighbours that help.
        run = [seed]
        while beside := free_beside(run):
            best = max(beside, key=adds.__getitem__)
            if adds[best] < NEIGHBOUR * adds[seed] and (len(run) > 1 or ends[seed] - starts[seed] > 1):
                break
            run.append(best)
        taken.update(run)
        chosen += run
        needed -= sum(adds[unit] for unit in run)
        room -= ends[max(run)] - starts[min(run)] + 1

    ranges: list[list[int]] = []
    for unit in sorted(chosen):
        if ranges and not text[ranges[-1][1] : starts[unit]].strip():
            ranges[-1][1] = ends[unit]
        else:
            ranges.append([starts[unit], ends[unit]])
    return [Span(start, end, text[start:end], None) for start, end in ranges]
