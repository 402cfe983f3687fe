"""The student's three rounds: from hits and labels, from the teacher, and a last pass on what is known."""

from collections.abc import Callable

import numpy as np
import torch

from nre.training.lessons import all_texts, hits_and_labels, last_pass
from nre.training.ngram_fitting import fit_ngrams
from nre.training.stages import Result, Work, part
from nre.training.workspace import Workspace

FOLDS = 3
NGRAM_FOLDS = 6
GENTLENESS = 2.5
NOBODY = np.zeros(0, dtype=int)


def first_ngrams(work: Workspace, without: np.ndarray) -> np.ndarray:
    """Scores for all texts, from the hits and labels but for the rows in `without`."""
    corpus = work.corpus
    doubtful = corpus.signals.hits.any(1) & ~corpus.labelled & (corpus.hit_trust() == 0)
    lesson = all_texts(corpus, corpus.known, np.append(np.flatnonzero(doubtful), without))
    view = fit_ngrams(work.table, work.matrix, lesson, from_hits=True)
    return work.matrix @ view.weights + view.bias


def first_round(work: Workspace, rng: np.random.Generator) -> Work[Result]:
    """Each view's scores for all texts."""
    corpus, scores = work.corpus, {"ngrams": first_ngrams(work, NOBODY)}
    # With nearly every text labelled, there is nobody for a first encoder to teach.
    if work.tuner and corpus.labelled.mean() < 0.8:
        yield from part(work.tuner.learn(hits_and_labels(corpus, scores["ngrams"], NOBODY), rng), 0, 0.7)
        scores["encoder"] = work.encoder_scores(work.rows)
        work.tuner.restore(work.tuner.pristine)
    return scores


def distil(work: Workspace, targets: np.ndarray, rng: np.random.Generator) -> Work[Result]:
    """A fresh encoder view learns from the teacher, and sees no calibrating text."""
    assert work.tuner is not None
    yield from work.tuner.learn(all_texts(work.corpus, targets, work.corpus.calibrating), rng)
    return {}


def finish_encoder(work: Workspace, targets: np.ndarray, rng: np.random.Generator) -> Work[Result]:
    """Each fold scores the calibrating texts that it left out. The folds' mean has learned from all."""
    assert work.tuner is not None
    rows, start, folds = work.corpus.calibrating, work.tuner.weights(), []
    scores = np.zeros((len(rows), targets.shape[1]), dtype=np.float32)
    for fold in range(FOLDS):
        left_out = np.arange(len(rows)) % FOLDS == fold
        work.tuner.restore(start)
        learning = work.tuner.learn(
            last_pass(work.corpus, targets, rows[~left_out]), rng, gentleness=GENTLENESS
        )
        yield from part(learning, fold / FOLDS, (fold + 1) / FOLDS)
        scores[left_out] = work.encoder_scores(rows[left_out])
        folds.append(work.tuner.weights())
    work.tuner.restore({name: torch.stack([fold[name] for fold in folds]).mean(0) for name in start})
    return {"scores": scores}


def finish_ngrams(work: Workspace, targets_without: Callable[[np.ndarray], np.ndarray]) -> Work[Result]:
    """The final view's weights, and cross-fitted scores of the calibrating texts."""
    rows = work.corpus.calibrating
    scores = np.zeros_like(work.corpus.truth[rows])
    for fold in range(NGRAM_FOLDS):
        left_out = rows[fold::NGRAM_FOLDS]
        view = fit_ngrams(
            work.table, work.matrix, all_texts(work.corpus, targets_without(left_out), left_out)
        )
        scores[fold::NGRAM_FOLDS] = work.ngram_scores(view, left_out)
        yield (fold + 1) / (NGRAM_FOLDS + 1)
    view = fit_ngrams(work.table, work.matrix, all_texts(work.corpus, targets_without(NOBODY), NOBODY))
    return {"scores": scores, "weights": view.weights, "bias": view.bias}
