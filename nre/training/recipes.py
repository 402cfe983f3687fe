"""The two ways through a fit, with a student and with the modules alone."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import nn

from nre.model.soft_matching import judge_by_modules, open_to_modules, open_to_student
from nre.model.teacher import Signals
from nre.student.vectors import VectorView
from nre.student.views import NgramView
from nre.training.modules import stages as module_stages
from nre.training.modules.stages import half_modules, soft_signals
from nre.training.stages import Result, Work
from nre.training.student.folds import NOBODY, Folds, LabelledFolds, SpreadingFolds, first_ngrams
from nre.training.student.lessons import hits_and_labels
from nre.training.student.spreading import words_decide
from nre.training.student.teacher_fitting import Priors, prior_teacher, priors_for
from nre.training.workspace import Workspace


@dataclass(frozen=True)
class Trained:
    """`signals` are those of the corpus's `rows`, from scorers that did not train on them."""

    rows: np.ndarray
    signals: Signals
    priors: Priors
    module_progress: np.ndarray | None
    ngrams: NgramView | None = None
    vectors: VectorView | None = None


def with_student(work: Workspace) -> Trained:
    corpus, network, stages, rows = work.corpus, work.network, work.stages, work.corpus.calibrating
    first_scores = first_ngrams(work, rows if corpus.is_measured else NOBODY).margins(work.matrix)
    tuning = {}
    if not work.options.fast:
        _pretrain(work)
        finetune = partial(module_stages.finetune_beside_student, work, first_scores)
        tuning = stages.run("Fine-tuning the modules", finetune, network.tuned)

    words_lead = words_decide(work)
    by_labels = corpus.has_many_labels and work.tuner and not work.options.fast
    folds = (SpreadingFolds if words_lead else LabelledFolds if by_labels else Folds)(work, first_scores)
    if work.tuner and not words_lead:
        stages.run("First student", folds.learn_first, work.tuner.parts)
    results = [
        stages.run(f"Distillation {fold + 1} of {folds.count}", partial(folds.learn, fold))
        for fold in range(folds.count)
    ]
    signals, ngrams, vectors = folds.join(results)
    priors = priors_for(signals, words_lead=words_lead)
    if tuning:
        wanted = open_to_student(prior_teacher(signals, priors).student_logits(signals), signals)
        for half in (0, 1):
            unseen = wanted & (rows % 2 != half)[:, None]
            soft_signals(work, half_modules(work, tuning, half), rows, signals, unseen, view=ngrams)
    return Trained(rows, signals, priors, tuning.get("progress"), ngrams, vectors)


def modules_alone(work: Workspace) -> Trained:
    corpus, network, stages = work.corpus, work.network, work.stages
    rows = corpus.calibrating
    if corpus.is_measured:
        rows = rows[: max(corpus.labelled.sum() // 3, 10)]

    def read_sentences(rng: np.random.Generator) -> Work[Result]:
        yield from work.tune(hits_and_labels(corpus, rng.random(corpus.truth.shape), rows), rng)
        return {}

    _pretrain(work)
    if work.tuner:
        stages.run("Warming up the encoder", read_sentences, work.tuner.parts)
    tuning = stages.run(
        "Fine-tuning the modules", partial(module_stages.finetune_alone, work, rows), network.tuned
    )
    signals, sentences = corpus.signals.select(rows), work.encoder_scores(rows) if work.tuner else None
    soft_signals(work, network.tuned, rows, signals, open_to_modules(sentences, signals), sentences)
    judge_by_modules(signals)
    return Trained(rows, signals, priors_for(signals), tuning["progress"])


def _pretrain(work: Workspace) -> None:
    trained = nn.ModuleList([work.network.words, work.network.general, work.network.tuned])
    work.stages.run("Pretraining the modules", partial(module_stages.pretrain, work), trained)
