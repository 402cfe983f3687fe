"""Cases that must come out right."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nre.errors import NreError
from nre.model.model import Model
from nre.records import LabelledText
from nre.student.ngrams import NgramView

ROUNDS = 20
# What one round moves a failing case's log-odds by.
STEP = 1.0


def _errors(model: Model, pinned: Sequence[LabelledText]) -> np.ndarray:
    """[cases, labels]: 1 for a label that is missing, and -1 for one too many."""
    predictions = model.predict([case.text for case in pinned])
    pairs = zip(pinned, predictions, strict=True)
    return np.array(
        [[(x in case.labels) - (x in found.labels) for x in model.labels] for case, found in pairs]
    )


def correct_pinned(model: Model, pinned: Sequence[LabelledText]) -> Model:
    """Cases that training did not get right get the least change of n-gram weights that helps."""
    for _ in range(ROUNDS if pinned and model.engine else 0):
        learned, errors = model.learned, _errors(model, pinned)
        if not errors.any() or model.engine is None or learned.student is None:
            break
        verdicts, (ngrams, *others) = (
            model.engine.judge([case.text for case in pinned]),
            learned.student.views,
        )
        assert isinstance(ngrams, NgramView)
        rows, columns = np.nonzero(errors)
        cells = ngrams.table.entries(verdicts.batch.units.select(verdicts.sources[0][rows, columns]))
        # A case with hardly any known n-grams must not wrench those few. Labels may turn the view's sign.
        say = learned.student.weights["ngrams"]
        sizes = np.bincount(cells.rows, cells.values**2, len(rows)).clip(0.1) * np.copysign(
            max(abs(say), 0.1), say
        )
        weights, held = ngrams.weights.copy(), np.array(learned.decision.held_rules)
        np.add.at(
            weights,
            (cells.columns, columns[cells.rows]),
            cells.values * (STEP * errors[rows, columns] / sizes)[cells.rows],
        )
        hit_rows, hit_columns, rules = verdicts.signals.fired
        held[rules[errors[hit_rows, hit_columns] < 0]] = False
        student = replace(learned.student, views=[replace(ngrams, weights=weights), *others])
        learned = replace(
            learned, student=student, decision=replace(learned.decision, held_rules=held.tolist())
        )
        model = Model(model.matcher.all_rules, learned, model.summary, model.device)
    return model


def require_pinned(model: Model, pinned: Sequence[LabelledText]) -> None:
    failures = [
        f"  {case.text[:80]!r}: "
        + ", ".join(
            f"{'lacks' if x > 0 else 'gets'} {label}" for label, x in zip(model.labels, own, strict=True) if x
        )
        for case, own in zip(pinned, _errors(model, pinned) if pinned else (), strict=True)
        if own.any()
    ]
    if failures:
        advice = "Add a rule for a label that is lacking, or a `!label` line against a wrong one."
        raise NreError(
            "\n".join(
                [
                    f"{len(failures)} of {len(pinned)} pinned cases fail, so no model was made:",
                    *failures,
                    advice,
                ]
            )
        )
