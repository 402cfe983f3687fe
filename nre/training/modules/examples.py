"""The texts that fine-tune the modules, and what is taken to be true of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nre.training.config import Budget
from nre.training.corpus import Corpus


@dataclass(frozen=True)
class Examples:
    """`chances` [texts, labels] has the labels of the `labelled` texts, and a guess, or NaN, for others.

    The modules of each fold learn from its `training` texts, and judge its `held_out` ones: [folds, texts].
    """

    chances: np.ndarray
    labelled: np.ndarray
    training: np.ndarray
    held_out: np.ndarray

    @classmethod
    def of(cls, corpus: Corpus, rows: np.ndarray, folds: int, guesses: np.ndarray) -> Examples:
        """`guesses` are for the unlabelled of these `rows`, dealt out to the folds in turn.

        A fold trains on its own guesses alone, since the others' carry the labels that it must not see.
        """
        everything, chances = np.arange(len(corpus.texts)), corpus.truth.astype(np.float32)
        guessed, labelled = rows[~corpus.labelled[rows]], rows[corpus.labelled[rows]]
        chances[guessed] = guesses
        training = [
            np.isin(everything, [*labelled, *guessed[fold::folds]]) & corpus.training_mask(fold, folds)
            for fold in range(folds)
        ]
        held_out = [np.isin(everything, corpus.calibrating[fold::folds]) for fold in range(folds)]
        return cls(chances, corpus.labelled, np.array(training), np.array(held_out))


def first_rows(corpus: Corpus, wanted: np.ndarray, budget: Budget) -> np.ndarray:
    """As many of the `wanted` as the budget allows. The corpus has the labelled ones first."""
    rows = np.setdiff1d(np.flatnonzero(wanted), corpus.reference)[: budget.texts]
    return rows[: count_within([corpus.texts[row] for row in rows], budget.characters)]


def count_within(texts: Sequence[str], characters: int) -> int:
    """How many of the first texts hold about so many characters."""
    return int(np.cumsum([len(text) for text in texts]).searchsorted(characters)) + 1
