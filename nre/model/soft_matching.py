"""Running the module trees on the labels that are in question, and noting what they say."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from nre.encoder.threads import small_matrices
from nre.model.teacher import Signals
from nre.modules.executor import Executor, Outcome
from nre.student.network import Encoded, Network

LEADING = 2
HOPELESS = -3.0
HOPELESS_SENTENCE = -7.0
READ_TOGETHER = 256

Outcomes = dict[tuple[int, int], Outcome]


def leading(scores: np.ndarray, count: int = LEADING) -> np.ndarray:
    """[texts, labels]: each text's highest scores."""
    return np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1) < count


def open_to_student(logits: np.ndarray, signals: Signals) -> np.ndarray:
    """Where a soft match could tip the student's verdict, or be its reason."""
    likely = (leading(logits) & (logits > HOPELESS)) | (logits > 0)
    return likely & ~signals.hits & ~signals.vetoed


def open_to_modules(sentences: np.ndarray | None, signals: Signals) -> np.ndarray:
    """Without a student: wherever And_Ordered's reading of the sentence leaves a chance."""
    if sentences is None:
        return ~signals.vetoed
    likely = (leading(sentences) & (sentences > HOPELESS_SENTENCE)) | (sentences > 0)
    return (likely | signals.hits) & ~signals.vetoed


@small_matrices()
def match_softly(
    executor: Executor,
    network: Network,
    encoded: Sequence[Encoded],
    signals: Signals,
    wanted: np.ndarray,
    sentences: np.ndarray | None = None,
) -> Outcomes:
    """The best outcome for each wanted (text, label). Its truth values are also written into `signals`."""
    labels, outcomes = list(executor.by_label), {}
    rows = np.flatnonzero(wanted.any(1)).tolist()
    for offset in range(0, len(rows), READ_TOGETHER):
        batch = rows[offset : offset + READ_TOGETHER]
        for row, reading in zip(batch, network.readings([encoded[row] for row in batch]), strict=True):
            tagger, firing = executor.tagger(reading), signals.firings[row]
            for column in np.flatnonzero(wanted[row]).tolist():
                fired = [rule for rule in firing.fired if signals.rule_columns[rule] == column]
                rules = fired or executor.shortlist(tagger, labels[column], firing.vetoed)
                tried = executor.run(
                    tagger, rules, None if sentences is None else sentences.item(row, column)
                )
                if tried:
                    best = next((outcome for outcome in tried if outcome.fires), tried[0])
                    denial = max(outcome.contrary for outcome in tried)
                    signals.truths["soft"][row, column] = tried[0].truth
                    signals.truths["contrary"][row, column] = denial * (denial > 0.5 and not best.fires)
                    outcomes[row, column] = best
    return outcomes


def judge_by_modules(signals: Signals) -> None:
    """Without a student the trees' truth is the one view, and a label needs a tree that matched."""
    truths = signals.truths["soft"]
    signals.add_view("modules", logit(truths.clip(1e-4, 1 - 1e-4)))
    signals.vetoed = signals.vetoed | ((truths == 0) & ~signals.hits)
    signals.truths["soft"] = np.zeros_like(truths)
