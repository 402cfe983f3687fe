"""Cross-fitting: each fold trains a student that knows nothing of the texts that it will score.

A teacher that had seen a labelled text would pass its label on through similar unlabelled ones, so each
fold has its own. The student that is shipped is the folds' mean, and has learned from every label.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import nn

from nre.student.arrays import log_odds
from nre.student.batch import Batch
from nre.student.student import Student
from nre.training.config import TrainConfig
from nre.training.plan import FitPlan
from nre.training.stages import Result, Stages, Work, part
from nre.training.student.distillation import Distillation
from nre.training.student.doubts import usual_examples
from nre.training.student.expectations import teachers_chances
from nre.training.student.heads import (
    LinearView,
    TrainedEncoder,
    TrainedNgrams,
    TrainedVectors,
    TrainedView,
    train_heads,
)
from nre.training.student.mixture import fit_mixture
from nre.training.student.training_set import TrainingSet
from nre.training.student.tuning import tune_encoder

# For texts, [2 + views, texts, labels]: the student's logits, its doubts, and the views' scores in its order.
Scores = np.ndarray


@dataclass(frozen=True)
class Distilled:
    """The student, and `Scores`: of the calibrating texts by their folds, and of the reference texts by each
    fold and, last, by the student itself. `guesses` [texts, labels] are the chances that the folds' teachers
    give the texts that they were asked about, and NaN elsewhere."""

    student: Student
    held_out: Scores
    reference: list[Scores]
    guesses: np.ndarray


def distil(
    data: TrainingSet,
    asked: np.ndarray,
    plan: FitPlan,
    config: TrainConfig,
    stages: Stages,
    *,
    single_label: bool,
) -> Distilled:
    """Leaves the encoder with the mean of the folds' weights. `asked` is [folds, texts]."""
    corpus = data.corpus
    reference, tuned = data.batch(corpus.reference), _tuned_layers(data, plan)
    start = {name: weights.clone() for name, weights in tuned.state_dict().items()}
    results, layers = [], []
    for fold in range(plan.folds):
        tuned.load_state_dict(start)
        work = partial(
            _train_fold, data, reference, np.flatnonzero(asked[fold]), fold, plan, config, single_label
        )
        results.append(stages.run(f"Distillation {fold + 1} of {plan.folds}", work, tuned))
        layers.append({name: weights.clone() for name, weights in tuned.state_dict().items()})
    tuned.load_state_dict({name: torch.stack([own[name] for own in layers]).mean(0) for name in start})

    document = {"weights": plan.weights, "brevity_cost": config.doubt.brevity_cost}
    states = [{name[8:]: x for name, x in own.items() if name.startswith("student.")} for own in results]
    student = Student.from_state(
        document, {name: _join(name, [own[name] for own in states]) for name in states[0]}
    )
    held_out = np.zeros((len(results[0]["held_out"]), len(corpus.texts), len(student.bias)), np.float32)
    guesses = np.full(corpus.truth.shape, np.nan, np.float32)
    for fold, result in enumerate(results):
        held_out[:, corpus.held_out(fold, plan.folds)] = result["held_out"]
        guesses[asked[fold]] = result["guesses"]
    if plan.tuning_steps:
        reference.forget_top()
    scores = [*(own["reference"] for own in results), _score(student, reference)]
    return Distilled(student, held_out[:, corpus.calibrating], scores, guesses)


def _train_fold(
    data: TrainingSet,
    reference: Batch,
    asked: np.ndarray,
    fold: int,
    plan: FitPlan,
    config: TrainConfig,
    single_label: bool,
    rng: np.random.Generator,
) -> Work[Result]:
    corpus, heads, share = data.corpus, config.heads, plan.ngram_share
    run = Distillation(corpus, corpus.training_mask(fold, plan.folds), config, rng, single_label=single_label)
    ngrams = TrainedNgrams(data, run, heads)
    encoder = None if data.pooled is None else TrainedEncoder(data, run, heads)
    linear, shares = ([ngrams, encoder], [share, 1 - share]) if encoder else ([ngrams], [1.0])
    # The regression steers the teacher from the start, unless labels are too few to trust or need no help.
    for view in linear:
        view.fit_ridge(run, float(np.interp(run.labelled.sum(), heads.steering_labels, (0, 1, 1, 0))))
    yield from part(train_heads(linear, shares, run, plan.head_steps), 0, 0.15 if encoder else 1)
    if encoder and plan.tuning_steps:
        yield from part(tune_encoder(ngrams, encoder, run, plan, config.tuning), 0.15, 0.9)
        reference.forget_top()
    shipped: Sequence[TrainedView] = linear
    if data.vectors is not None:
        shipped = ngrams, TrainedVectors(data, run, heads)
        yield from part(train_heads(shipped, shares, run, 2 * plan.head_steps, run.opinions), 0.9, 1)
    for view in (own for own in shipped if isinstance(own, LinearView)):
        view.fit_ridge(run)
    logits, mixture = np.tensordot(shares, [view.logits(asked) for view in shipped], 1), None
    if (weight := plan.weights.get("which")) is not None:
        own = log_odds(ngrams.logits(None), single_label=single_label)
        mixture, shifts = fit_mixture(data.ngrams, data.topics, own, weight, run, config.mixture)
        logits += shifts[asked]
    guesses = teachers_chances(run.teacher, logits, corpus.signals.select(asked))

    views, bias = [view.view() for view in shipped], np.zeros(corpus.truth.shape[1], np.float32)
    usual = usual_examples(data, ngrams.view(), run.allowed, config.doubt, rng)
    student = Student(views, plan.weights, bias, *usual, config.doubt.brevity_cost, mixture)
    result = {f"student.{name}": array for name, array in student.state()[1].items()}
    held_out = _score(student, data.batch(corpus.held_out(fold, plan.folds)))
    return result | {"held_out": held_out, "reference": _score(student, reference), "guesses": guesses}


def _tuned_layers(data: TrainingSet, plan: FitPlan) -> nn.Module:
    return nn.ModuleList([data.encoder.top, data.encoder.roles] if data.encoder and plan.tuning_steps else [])


def _score(student: Student, batch: Batch) -> Scores:
    if not batch.texts:
        return np.zeros((2 + len(student.weights), 0, len(student.bias)), dtype=np.float32)
    with torch.no_grad():
        scores = student.view_scores(batch)
    logits, doubt, passages = student.combine(batch, scores, student.doubts(batch))
    return np.stack(
        [logits, doubt, *(np.take_along_axis(scores[name], passages, 0) for name in student.weights)]
    ).astype(np.float32)


def _join(name: str, arrays: list[np.ndarray]) -> np.ndarray:
    """Weights are averaged. Hidden layers cannot be, so they are set side by side."""
    if name in ("vectors.hidden", "vectors.hidden_bias"):
        return np.concatenate(arrays, axis=-1)
    if name == "vectors.weights":
        return np.concatenate(arrays) / len(arrays)
    return arrays[0] if all(np.array_equal(arrays[0], x) for x in arrays[1:]) else np.mean(arrays, axis=0)
