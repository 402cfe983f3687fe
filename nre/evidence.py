"""Why a label was given: its kind, its rule, and the spans that it rests on."""

from bisect import bisect_left, bisect_right

import numpy as np
from scipy.special import expit, logit

from nre.engine import Engine, Verdicts
from nre.records import Evidence, Span
from nre.student.ngrams import Ngrams
from nre.student.views import encoder_contributions

MOST_COVERED = 0.3
SAFETY = 1.2
MARGIN = 1.0
NEIGHBOUR = 0.25


def evidence_for(engine: Engine, verdicts: Verdicts, row: int, text: str) -> list[Evidence]:
    """One item for each label that the text in `row` was given, best first."""
    columns = sorted(np.flatnonzero(verdicts.given[row]).tolist(), key=lambda x: -verdicts.logits[row, x])
    return [_evidence(engine, verdicts, row, column, text) for column in columns]


def _evidence(engine: Engine, verdicts: Verdicts, row: int, column: int, text: str) -> Evidence:
    matcher, threshold = engine.matcher, engine.learned.threshold
    label, score = matcher.labels[column], round(float(expit(verdicts.logits[row, column])), 4)
    for index in verdicts.signals.firings[row].fired:
        if matcher.rules[index].label == label:
            return Evidence(label, score, "exact", matcher.rules[index].line, matcher.spans(index, text))

    def with_student(spans: list[Span]) -> list[Span]:
        lead = verdicts.logits[row, column] - logit(threshold)
        more = relied_on(
            text, verdicts.ngrams[row], _contributions(engine, verdicts, row, column), lead, spans
        )
        return sorted(spans + more, key=lambda span: span.start)

    outcome = verdicts.outcomes.get((row, column))
    has_student = engine.learned.ngrams is not None and engine.columns[column] >= 0
    if outcome and (outcome.fires or not has_student):
        spans = outcome.spans(text)
        if has_student and expit(verdicts.student[row, column]) >= threshold:
            spans = with_student(spans)
        return Evidence(label, score, "soft", matcher.rules[outcome.rule].line, spans)
    return Evidence(label, score, "learned", None, with_student([]))


def _contributions(engine: Engine, verdicts: Verdicts, row: int, column: int) -> np.ndarray:
    """What each unit of the text adds to the student's log-odds, from the states that scoring left."""
    view, network, weights = engine.learned.ngrams, engine.learned.network, engine.teacher.weights
    assert view is not None
    units, label = verdicts.ngrams[row], engine.columns[column]
    contributions = weights["ngrams"] * view.contributions(units, label)
    if network and len(contributions) and (tokens := verdicts.encoded[row].tokens):
        owners = units.ends.searchsorted(tokens.starts, side="right").clip(max=len(contributions) - 1)
        by_token = weights["encoder"] * encoder_contributions(network, verdicts.encoded[row], label)
        contributions += np.bincount(owners, by_token, len(contributions))
    return contributions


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
