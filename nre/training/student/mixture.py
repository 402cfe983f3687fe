"""Fitting the naive Bayes mixture by EM, with the teacher's chances as its soft labels."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from nre.student.mixture import flattened, which_label
from nre.text.privacy import LEAST_TEXTS
from nre.training.config import MixtureConfig
from nre.training.student.distillation import Distillation
from nre.training.student.expectations import teachers_chances


def find_topics(ngrams: csr_array, count: int, rounds: int) -> np.ndarray:
    """[texts, topics], one-hot, by spherical k-means. The texts are in random order, so any may seed it."""
    centres, topics = ngrams[np.arange(count) % ngrams.shape[0]].toarray(), np.eye(count, dtype=np.float32)
    for _ in range(rounds):
        members = topics[(ngrams @ centres.T).argmax(1)]
        centres = normalize((ngrams.T @ members).T)
    return members


def fit_mixture(
    ngrams: csr_array,
    topics: np.ndarray | None,
    log_odds: np.ndarray,
    weight: float,
    run: Distillation,
    config: MixtureConfig,
) -> tuple[np.ndarray, np.ndarray]:
    """[n-grams, labels + topics], and what it adds to the n-gram view's `log_odds` at this `weight`."""
    corpus, shifts = run.corpus, np.zeros_like(run.opinions)
    weights = (run.allowed * np.where(run.labelled, config.label_weight, 1)).astype(np.float32)[:, None]
    ngrams = ngrams.copy()
    ngrams.data = flattened(ngrams.data, ngrams.tocoo().row)
    usual = _shares(ngrams.T @ weights)

    def classes(members: np.ndarray) -> np.ndarray:
        """How much commoner each n-gram is in each class than in all texts, as a log."""
        members = members.astype(np.float32) * weights
        # A class that a few texts make up would give their words away, so it is like all texts.
        is_broad = np.square(_shares(members)).sum(0) * LEAST_TEXTS <= 1
        shares = np.where(is_broad & members.any(0), _shares(ngrams.T @ members), usual)
        return np.log(shares / usual.clip(1e-12) + config.smoothing)

    for _ in range(config.rounds if weight else 1):
        chances = teachers_chances(run.teacher, run.opinions + shifts, corpus.signals)
        chances[run.labelled] = corpus.truth[run.labelled]
        mixture = classes(chances)
        shifts[:, : log_odds.shape[1]] = weight * which_label(ngrams @ mixture, log_odds)
    if topics is not None:
        none = (1 - chances.sum(1)).clip(0) if run.single_label else (1 - chances).prod(1)
        mixture = np.column_stack([mixture, classes(topics * none[:, None])])
    return mixture, shifts


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(0).clip(1e-30)
