"""The two ways through a fit, with a student and with the modules alone."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import nn

from nre.soft_matching import judge_by_modules, open_to_modules, open_to_student
from nre.student.teacher import Signals
from nre.student.views import NgramView
from nre.training import module_stages, student_stages
from nre.training.lessons import hits_and_labels, teacher_targets
from nre.training.module_stages import half_modules, soft_signals
from nre.training.stages import Result, Work
from nre.training.teacher_fitting import first_teacher, prior_teacher
from nre.training.workspace import Workspace

DOUBT = 1.5


@dataclass(frozen=True)
class Trained:
    """`signals` are those of the corpus's `rows`, from scorers that did not train on them."""

    rows: np.ndarray
    signals: Signals
    ngrams: NgramView | None
    module_progress: np.ndarray | None


def with_student(work: Workspace) -> Trained:
    corpus, network, stages, rows = work.corpus, work.network, work.stages, work.corpus.calibrating
    has_modules = not work.options.fast
    pool = corpus.signals.select(work.rows)
    first = stages.run("First student", partial(student_stages.first_round, work))
    for name in ("ngrams", "encoder"):
        if name in first:
            pool.add_view(name, first[name])
    teacher = first_teacher(pool, corpus.hit_trust())
    opinion, tuning = teacher.student_logits(pool), {}
    if has_modules:
        _pretrain(work)
        finetune = partial(module_stages.finetune_beside_student, work, opinion)
        tuning = stages.run("Fine-tuning the modules", finetune, network.tuned)

    def match_pool(_: np.random.Generator) -> Work[Result]:
        if has_modules:
            # A soft match moves a verdict by little, so a student that is far from doubt is not asked again.
            wanted = open_to_student(opinion, pool) & ~corpus.labelled[:, None] & (np.abs(opinion) < DOUBT)
            yield from soft_signals(work, network.tuned, work.rows, pool, wanted)
        return {kind: pool.truths[kind] for kind in ("soft", "contrary")}

    pool.truths |= stages.run("Soft matches", match_pool)
    targets = teacher_targets(corpus, teacher.logits(pool))

    def targets_without(left_out: np.ndarray) -> np.ndarray:
        """Where the n-grams teach alone, it is cheap to keep a fold's labels from the teacher too."""
        if work.tuner or corpus.labelled.all() or not len(left_out):
            return targets
        pool.add_view("ngrams", student_stages.first_ngrams(work, left_out))
        return teacher_targets(corpus, teacher.logits(pool))

    ngrams = stages.run("N-gram student", lambda _: student_stages.finish_ngrams(work, targets_without))
    signals = corpus.signals.select(rows)
    signals.add_view("ngrams", ngrams["scores"])
    if work.tuner and not work.options.fast:
        stages.run("Distillation", partial(student_stages.distil, work, targets), work.tuner.parts)
        last = stages.run(
            "Last pass", partial(student_stages.finish_encoder, work, targets), work.tuner.parts
        )
        signals.add_view("encoder", last["scores"])
    if has_modules:
        wanted = open_to_student(prior_teacher(signals).student_logits(signals), signals)
        for half in (0, 1):
            unseen = wanted & (rows % 2 != half)[:, None]
            list(soft_signals(work, half_modules(work, tuning, half), rows, signals, unseen))
    return Trained(
        rows, signals, NgramView(work.table, ngrams["weights"], ngrams["bias"]), tuning.get("progress")
    )


def modules_alone(work: Workspace) -> Trained:
    corpus, network, stages = work.corpus, work.network, work.stages
    rows = corpus.calibrating
    if corpus.is_measured:
        rows = rows[: max(corpus.labelled.sum() // 3, 10)]

    def read_sentences(rng: np.random.Generator) -> Work[Result]:
        assert work.tuner is not None
        yield from work.tuner.learn(hits_and_labels(corpus, rng.random(corpus.truth.shape), rows), rng)
        return {}

    _pretrain(work)
    if work.tuner:
        stages.run("Warming up the encoder", read_sentences, work.tuner.parts)
    tuning = stages.run(
        "Fine-tuning the modules", partial(module_stages.finetune_alone, work, rows), network.tuned
    )
    signals, sentences = corpus.signals.select(rows), work.encoder_scores(rows) if work.tuner else None
    list(soft_signals(work, network.tuned, rows, signals, open_to_modules(sentences, signals), sentences))
    judge_by_modules(signals)
    return Trained(rows, signals, None, tuning["progress"])


def _pretrain(work: Workspace) -> None:
    trained = nn.ModuleList([work.network.words, work.network.general, work.network.tuned])
    work.stages.run("Pretraining the modules", partial(module_stages.pretrain, work), trained)
