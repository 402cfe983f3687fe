"""Cross-fitted distillation: each fold's student knows nothing of the texts that it will score.

A teacher that had seen a labelled text would pass its label on through similar unlabelled ones, and
precision would be overestimated by several points. So each fold has a teacher of its own. The final
student is the folds' mean, and has learned from every label.
"""

import numpy as np
import torch

from nre.student.teacher import Signals
from nre.student.views import NgramView
from nre.training.lessons import MOSTLY_LABELLED, all_texts, fold_lesson, hits_and_labels
from nre.training.ngram_fitting import fit_ngrams
from nre.training.stages import Result, Work, part
from nre.training.teaching import Teaching
from nre.training.workspace import Workspace

ENCODER_FOLDS, NGRAM_FOLDS = 3, 6
POOL_A_FOLD = 4000
NOBODY = np.zeros(0, dtype=int)


def first_ngrams(work: Workspace, without: np.ndarray) -> np.ndarray:
    """Scores for all texts, from the hits and labels but for the rows in `without`."""
    corpus = work.corpus
    doubtful = corpus.signals.hits.any(1) & ~corpus.labelled & (corpus.hit_trust == 0)
    lesson = all_texts(corpus, corpus.known, np.append(np.flatnonzero(doubtful), without))
    view = fit_ngrams(work.table, work.matrix, lesson, from_hits=True)
    return work.matrix @ view.weights + view.bias


class Folds:
    def __init__(self, work: Workspace, first_scores: np.ndarray) -> None:
        self.work, self.corpus, self.teaching = work, work.corpus, Teaching(work)
        self.count = ENCODER_FOLDS if work.tuner else NGRAM_FOLDS
        self.first = hits_and_labels(self.corpus, first_scores, self.corpus.calibrating)
        self.pool = work.stages.rng("pool").permutation(np.flatnonzero(~self.corpus.labelled))
        if self.corpus.labelled.mean() > MOSTLY_LABELLED:
            self.pool = NOBODY

    def learn_first(self, rng: np.random.Generator) -> Work[Result]:
        """What all folds share: the hits, and the labels that do not calibrate."""
        assert self.work.tuner is not None
        yield from self.work.tuner.learn(self.first, rng)
        return {}

    def learn(self, fold: int, rng: np.random.Generator) -> Work[Result]:
        """The fold's targets, its views' scores for the texts left out, and its encoder weights."""
        work, corpus, tuner = self.work, self.corpus, self.work.tuner
        left_out, pool = corpus.calibrating[fold :: self.count], self.pool
        result: Result = {}
        if tuner:
            start = tuner.weights()
            lesson = fold_lesson(corpus, self.first, np.setdiff1d(corpus.calibrating, left_out))
            # The more the first round taught, the less this one should disturb.
            gentleness = float(np.clip(self.first.repeats.sum() / lesson.repeats.sum(), 1, 4))
            yield from part(tuner.learn(lesson, rng, gentleness=gentleness), 0, 0.25)
            if not work.options.fast:
                pool = np.roll(pool, fold * len(pool) // self.count)[:POOL_A_FOLD]

        targets = np.full(corpus.truth.shape, np.nan, dtype=np.float32)
        if len(pool):
            views = {"ngrams": first_ngrams(work, left_out)[pool]}
            targets = self.teaching.targets(
                pool, views | ({"encoder": work.encoder_scores(pool)} if tuner else {})
            )
        lesson = all_texts(corpus, targets, left_out)
        result["ngrams"] = work.ngram_scores(fit_ngrams(work.table, work.matrix, lesson), left_out)

        if tuner:
            if not work.options.fast:
                if len(pool):
                    yield from part(tuner.learn(lesson, rng), 0.4, 1)
                result["encoder"] = work.encoder_scores(left_out)
                result |= {f"tuned.{name}": x.cpu().numpy() for name, x in tuner.weights().items()}
            tuner.restore(start)
        return result | {"targets": targets}

    def join(self, results: list[Result]) -> tuple[Signals, NgramView]:
        """The calibrating texts' signals and the final n-gram view. The encoder gets its final weights."""
        work, signals = self.work, self.corpus.signals.select(self.corpus.calibrating)
        for name in ("ngrams", "encoder"):
            if name in results[0]:
                scores = np.zeros(signals.vetoed.shape, dtype=np.float32)
                for fold, result in enumerate(results):
                    scores[fold :: self.count] = result[name]
                signals.add_view(name, scores)
        if work.tuner and "encoder" in results[0]:
            means = {x: np.mean([own[f"tuned.{x}"] for own in results], axis=0) for x in work.tuner.weights()}
            work.tuner.restore({name: torch.from_numpy(mean) for name, mean in means.items()})
        targets = np.ma.masked_invalid([result["targets"] for result in results]).mean(0).filled(np.nan)
        return signals, fit_ngrams(work.table, work.matrix, all_texts(self.corpus, targets, NOBODY))
