"""Cross-fitted distillation: each fold's student knows nothing of the texts that it will score.

A teacher that had seen a labelled text would pass its label on through similar unlabelled ones, and
precision would be overestimated by several points. So each fold has a teacher of its own. The final
student is the folds' mean, and has learned from every label.
"""

from functools import cached_property

import numpy as np
import torch
from scipy.special import expit, logit

from nre.model.teacher import Signals
from nre.student.vectors import VectorView
from nre.student.views import NgramView
from nre.training.stages import Result, Work, part
from nre.training.student.lessons import all_texts, balanced, fold_lesson, hits_and_labels, with_none
from nre.training.student.ngram_fitting import fit_ngrams, fit_plain
from nre.training.student.quadratic_fitting import MOST_TEXTS, fit_quadratic
from nre.training.student.spreading import spread, view_of
from nre.training.student.teaching import Teaching
from nre.training.workspace import Workspace

ENCODER_FOLDS, NGRAM_FOLDS = 3, 6
POOL_A_FOLD = 4000
MOST_GENTLE = 4
NOBODY = np.zeros(0, dtype=int)
# From a margin to log-odds.
STEEPNESS = 6.0


def first_ngrams(work: Workspace, without: np.ndarray) -> NgramView:
    """The view that the hits and labels give, but for the rows in `without`."""
    corpus = work.corpus
    doubtful = corpus.signals.hits.any(1) & ~corpus.labelled & (corpus.hit_trust == 0)
    lesson = all_texts(corpus, corpus.believed, np.append(np.flatnonzero(doubtful), without))
    return fit_plain(work.table, work.matrix, lesson)


class Folds:
    """Each fold's teacher is a first student, projected onto the rules."""

    def __init__(self, work: Workspace, first_scores: np.ndarray) -> None:
        self.work, self.corpus, self.teaching = work, work.corpus, Teaching(work)
        self.count = ENCODER_FOLDS if work.tuner else NGRAM_FOLDS
        self.first = hits_and_labels(self.corpus, first_scores, self.corpus.calibrating)
        self.pool = work.stages.rng("pool").permutation(np.flatnonzero(~self.corpus.labelled))
        if self.corpus.is_mostly_labelled:
            self.pool = NOBODY

    def learn_first(self, rng: np.random.Generator) -> Work[Result]:
        """What all folds share: the hits, and the labels that do not calibrate."""
        yield from self.work.tune(self.first, rng)
        return {}

    def learn(self, fold: int, rng: np.random.Generator) -> Work[Result]:
        """The fold's targets, its views' scores for the texts left out, and its encoder weights."""
        work, tuner, pool = self.work, self.work.tuner, self.pool
        left_out, start = self.corpus.calibrating[fold :: self.count], tuner.weights() if tuner else {}
        if tuner and not work.options.fast:
            pool = np.roll(pool, fold * len(pool) // self.count)[:POOL_A_FOLD]
        targets = yield from part(self.teach(left_out, pool, rng), 0, 0.3)
        result = {"targets": targets, "ngrams": work.view_scores(self.view(targets, left_out), left_out)}
        if tuner and work.options.fast:
            vectors = work.vector_view(balanced(all_texts(self.corpus, targets, left_out)))
            result["vectors"] = work.view_scores(vectors, left_out)
        elif tuner:
            if len(pool):
                taught = np.where(np.isin(work.rows, pool)[:, None], targets, np.nan)
                yield from part(work.tune(balanced(all_texts(self.corpus, taught, left_out)), rng), 0.4, 1)
            result["encoder"] = work.encoder_scores(left_out)
            result |= {f"tuned.{name}": x.cpu().numpy() for name, x in tuner.weights().items()}
        if tuner:
            tuner.restore(start)
        return result

    def teach(self, left_out: np.ndarray, pool: np.ndarray, rng: np.random.Generator) -> Work[np.ndarray]:
        """Targets [texts, labels] for the `pool`. Other texts may have NaN."""
        work, corpus = self.work, self.corpus
        if work.tuner:
            lesson = fold_lesson(corpus, self.first, np.setdiff1d(corpus.calibrating, left_out))
            # The more the first round taught, the less this one should disturb.
            gentleness = float(np.clip(self.first.repeats.sum() / lesson.repeats.sum(), 1, MOST_GENTLE))
            yield from work.tune(lesson, rng, gentleness=gentleness)
        if not len(pool):
            return np.full(corpus.truth.shape, np.nan, dtype=np.float32)
        views = {"ngrams": first_ngrams(work, left_out).margins(work.matrix[pool])}
        return self.teaching.targets(
            pool, views | ({"encoder": work.encoder_scores(pool)} if work.tuner else {})
        )

    def view(self, targets: np.ndarray, without: np.ndarray) -> NgramView:
        return fit_ngrams(self.work.table, self.work.matrix, all_texts(self.corpus, targets, without))

    def join(self, results: list[Result]) -> tuple[Signals, NgramView, VectorView | None]:
        """The calibrating texts' signals and the final views. The encoder gets its final weights."""
        work, signals = self.work, self.corpus.signals.select(self.corpus.calibrating)
        for name in ("ngrams", "encoder", "vectors"):
            if name in results[0]:
                scores = np.zeros(signals.vetoed.shape, dtype=np.float32)
                for fold, result in enumerate(results):
                    scores[fold :: self.count] = result[name]
                signals.add_view(name, scores)
        if "encoder" in results[0]:
            self.join_encoders(results)
        targets = np.ma.masked_invalid([result["targets"] for result in results]).mean(0).filled(np.nan)
        vectors = None
        if "vectors" in results[0]:
            with work.stages.seeded("vectors"):
                vectors = work.vector_view(balanced(all_texts(self.corpus, targets, NOBODY)))
        return signals, self.view(targets, NOBODY), vectors

    def join_encoders(self, results: list[Result]) -> None:
        tuner = self.work.tuner
        assert tuner is not None
        means = {name: np.mean([own[f"tuned.{name}"] for own in results], axis=0) for name in tuner.weights()}
        tuner.restore({name: torch.from_numpy(mean) for name, mean in means.items()})


class LabelledFolds(Folds):
    """With many labels the first student's encoder is final. Each fold only fits new views on it."""

    def __init__(self, work: Workspace, first_scores: np.ndarray) -> None:
        super().__init__(work, first_scores)
        self.count = NGRAM_FOLDS
        # Whichever fold is left out, the reader takes no text beyond these.
        self.rows = np.flatnonzero(self.corpus.labelled)[: MOST_TEXTS + len(self.corpus.calibrating)]

    def learn(self, fold: int, rng: np.random.Generator) -> Work[Result]:
        left_out, truth = self.corpus.calibrating[fold :: self.count], self.corpus.truth
        targets = np.full(truth.shape, np.nan, dtype=np.float32)
        ngrams = self.work.view_scores(self.view(targets, left_out), left_out)
        yield 0.5
        self._fit_reader(left_out)
        return {"targets": targets, "ngrams": ngrams, "encoder": self.work.encoder_scores(left_out)}

    def join_encoders(self, results: list[Result]) -> None:
        self._fit_reader(NOBODY)

    @cached_property
    def _pooled(self) -> torch.Tensor:
        return self.work.pooled(self.rows)

    def _fit_reader(self, without: np.ndarray) -> None:
        kept = ~np.isin(self.rows, without)
        pooled, truth = self._pooled[torch.from_numpy(kept)], self.corpus.truth[self.rows[kept]]
        targets = torch.from_numpy(with_none(truth) if self.work.options.single_label else truth)
        fit_quadratic(self.work.network.read_quadratically(), pooled, targets.to(pooled))


class SpreadingFolds(Folds):
    """Where the words decide, the n-gram view teaches. A first student would learn the rules' mistakes."""

    def teach(self, left_out: np.ndarray, pool: np.ndarray, rng: np.random.Generator) -> Work[np.ndarray]:
        yield 0
        return expit(STEEPNESS * spread(self.work, left_out))

    def view(self, targets: np.ndarray, without: np.ndarray) -> NgramView:
        return view_of(self.work, logit(targets) / STEEPNESS, without)
