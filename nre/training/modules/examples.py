"""The texts that fine-tune the modules, and what is taken to be true of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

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
    def of(cls, corpus: Corpus, wanted: np.ndarray, folds: int, budget: Budget) -> Examples:
        """As many of the `wanted` texts as the budget allows, the labelled ones first. Hits are the guesses.

        An unlabelled text goes to one fold, since another's guess would carry labels that it must not see.
        """
        everything = np.arange(len(corpus.texts))
        rows = np.setdiff1d(everything[wanted], corpus.reference)[: budget.texts]
        rows = rows[: count_within([corpus.texts[row] for row in rows], budget.characters)]
        guessed, labelled = rows[~corpus.labelled[rows]], rows[corpus.labelled[rows]]
        training = [
            np.isin(everything, [*labelled, *guessed[fold::folds]]) & corpus.training_mask(fold, folds)
            for fold in range(folds)
        ]
        held_out = [np.isin(everything, corpus.held_out(fold, folds)) for fold in range(folds)]
        return cls(corpus.known.astype(np.float32), corpus.labelled, np.array(training), np.array(held_out))

    @property
    def guessed(self) -> np.ndarray:
        """[folds, texts]: the unlabelled ones among each fold's training texts."""
        return self.training & ~self.labelled

    def with_guesses(self, guesses: np.ndarray) -> Examples:
        return replace(self, chances=np.where(self.labelled[:, None], self.chances, guesses))


def count_within(texts: Sequence[str], characters: int) -> int:
    """How many of the first texts hold about so many characters."""
    return int(np.cumsum([len(text) for text in texts]).searchsorted(characters)) + 1
