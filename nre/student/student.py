"""The student: a weighted sum of views, and its doubts about a text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from nre.student.arrays import best_of_others
from nre.student.batch import Batch
from nre.student.mixture import Mixture
from nre.student.ngrams import NgramView
from nre.student.vectors import VectorView

# From the denied share of a label's support to the share of its `denial_costs` that is charged.
DENIAL_RAMP = (0.25, 0.6)
# Twenty words where eighty are usual cost little, and four where ten are usual nearly the most.
BREVITY_STEEPNESS, MOST_BREVITY = 40, 30


class View(Protocol):
    name: ClassVar[str]

    def scores(self, batch: Batch) -> np.ndarray:
        """Log-odds [passages, labels]."""

    def contributions(self, batch: Batch, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """What each unit of these passages adds to the label that goes with its passage."""

    def state(self) -> dict[str, np.ndarray]: ...


class Opinion(NamedTuple):
    """[texts, labels]: the best passage's log-odds, what negation and length cost it, and its number."""

    logits: np.ndarray
    doubt: np.ndarray
    passages: np.ndarray


@dataclass(frozen=True)
class Student:
    """`weights` has one entry a view, `rival` for the n-gram view's best other label, and `which` and `any`
    for the scores of the `mixture` [n-grams, labels + topics].

    The other arrays are [labels]. A passage with fewer known words than `least_words` pays `brevity_cost`,
    the more the fewer it has, and the less common they are than `usual_commonness`. One that denies a label
    pays `denial_costs`.
    """

    views: Sequence[View]
    weights: Mapping[str, float]
    bias: np.ndarray
    least_words: np.ndarray
    usual_commonness: np.ndarray
    denial_costs: np.ndarray
    brevity_cost: float = 0.0
    mixture: np.ndarray | None = None

    def view_scores(self, batch: Batch) -> dict[str, np.ndarray]:
        """[passages, labels] for each of the `weights`."""
        scores = {view.name: view.scores(batch) for view in self.views}
        if "rival" in self.weights:
            scores["rival"] = best_of_others(scores["ngrams"], -1)
        return scores | (self._mixture.scores(batch, scores["ngrams"]) if self._mixture else {})

    def doubts(self, batch: Batch) -> np.ndarray:
        """[passages, labels]."""
        ngrams, doubts = self.views[0], np.zeros((len(batch.passages), len(self.bias)), dtype=np.float32)
        if isinstance(ngrams, NgramView) and ngrams.table.marks_negation:
            words, commonness = (x[:, None] for x in ngrams.table.known_words(batch.units))
            shortage = (1 / (words + 2) - 1 / (self.least_words + 2)).clip(0)
            # A label's topic words, without those that all its examples use, are from another source.
            strangeness = np.square(self.usual_commonness / commonness.clip(1e-3)).clip(1)
            steepness = (BREVITY_STEEPNESS * strangeness * shortage).clip(max=np.log1p(MOST_BREVITY))
            doubts += self.brevity_cost * np.expm1(steepness)
            # A text far longer than those that the student learned from has more words to mislead it.
            doubts += np.repeat(np.log(batch.distinct), batch.counts)[:, None]
            doubts += self.denial_costs * np.interp(ngrams.denial(batch.units), DENIAL_RAMP, (0, 1))
        return doubts

    def judge(self, batch: Batch) -> Opinion:
        return self.combine(batch, self.view_scores(batch), self.doubts(batch))

    def combine(self, batch: Batch, scores: Mapping[str, np.ndarray], doubts: np.ndarray) -> Opinion:
        """A long text takes its best passage's odds, divided by their number, or else the whole's."""
        logits = sum((self.weights[name] * own for name, own in scores.items()), self.bias)
        chances = np.repeat(np.log(batch.distinct), batch.counts)
        chances[batch.firsts] = 0
        logits = logits - chances[:, None]
        best = np.repeat(batch.firsts[:, None], logits.shape[1], axis=1)
        for text in np.flatnonzero(batch.counts > 1):
            own = slice(batch.firsts[text], batch.firsts[text] + batch.counts[text])
            best[text] += (logits[own] - doubts[own]).argmax(0)
        return Opinion(np.take_along_axis(logits, best, 0), np.take_along_axis(doubts, best, 0), best)

    def contributions(self, batch: Batch, rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
        adds = [self.weights[view.name] * view.contributions(batch, rows, labels) for view in self.views]
        if self._mixture:
            adds.append(self._mixture.contributions(batch, rows, labels))
        return np.sum(adds, axis=0)

    @cached_property
    def _mixture(self) -> Mixture | None:
        if self.mixture is None or not isinstance(ngrams := self.views[0], NgramView):
            return None
        return Mixture(ngrams.table, self.mixture, len(self.bias), self.weights)

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        document = {name: getattr(self, name) for name in ("weights", "brevity_cost")}
        names = "bias", "least_words", "usual_commonness", "denial_costs", "mixture"
        arrays = {name: array for name in names if (array := getattr(self, name)) is not None}
        for view in self.views:
            arrays |= {f"{view.name}.{name}": array for name, array in view.state().items()}
        return document, arrays

    @classmethod
    def from_state(cls, document: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Student:
        groups: dict[str, dict[str, Any]] = {}
        for key, array in arrays.items():
            group, _, name = key.rpartition(".")
            groups.setdefault(group, {})[name] = array
        views: list[View] = [
            kind.from_state(groups[kind.name]) for kind in (NgramView, VectorView) if kind.name in groups
        ]
        if "encoder" in groups:
            from nre.student.encoder_view import EncoderView

            views.append(EncoderView.from_state(groups["encoder"]))
        return cls(views, **document, **groups[""])
