"""The texts of one fit: what the rules and the labels say about each, and which ones calibrate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nre.errors import NreError
from nre.modules.matcher import Matcher
from nre.records import LabelledText
from nre.student.teacher import Signals

LEAST_LABELLED = 20
MOST_CALIBRATING = 1200
LEAST_CALIBRATING = 10
HITS_KEPT = 100


@dataclass(frozen=True)
class Corpus:
    """Distinct texts, the labelled ones first. `truth` [texts, labels] is zero for the others.

    `calibrating` are the rows that set the threshold, each scored by a student that did not train on it:
    randomly labelled texts if there are enough (`is_measured`), else some of the rules' hits.
    """

    texts: list[str]
    matcher: Matcher
    signals: Signals
    truth: np.ndarray
    labelled: np.ndarray
    calibrating: np.ndarray
    is_measured: bool
    sampled_from: int

    @classmethod
    def gather(
        cls,
        matcher: Matcher,
        texts: Sequence[str],
        labelled: Sequence[LabelledText],
        *,
        single_label: bool,
        most_texts: int,
        rng: np.random.Generator,
    ) -> Corpus:
        known = [item for item in dict.fromkeys(labelled) if item.text.strip()]
        known_texts = {item.text for item in known}
        others = [text for text in dict.fromkeys(texts) if text.strip() and text not in known_texts]
        total = len(known) + len(others)
        if not total:
            raise NreError("There are no texts to fit on: every one is empty.")
        known = [known[row] for row in rng.permutation(len(known))[: 3 * most_texts]]
        others = _sample(matcher, others, max(most_texts - len(known), most_texts // 2), rng)

        kept = [item.text for item in known] + others
        signals = Signals.of_rules(matcher, kept, single_label=single_label)
        truth = np.zeros_like(signals.truths["exact"])
        for row, item in enumerate(known):
            truth[row] = [label in item.labels for label in matcher.labels]
        is_labelled = np.arange(len(kept)) < len(known)

        calibrating = np.flatnonzero([item.random for item in known])[:MOST_CALIBRATING]
        is_measured = len(calibrating) >= LEAST_LABELLED and truth[calibrating].sum() >= 3
        if not is_measured:
            hits = rng.permutation(np.flatnonzero(signals.hits.any(1) & ~is_labelled))
            calibrating = hits[: min(len(hits) // 3, MOST_CALIBRATING // 3)]
        return cls(kept, matcher, signals, truth, is_labelled, calibrating, bool(is_measured), total)

    @property
    def can_teach(self) -> bool:
        return len(self.calibrating) >= LEAST_CALIBRATING

    @property
    def known(self) -> np.ndarray:
        """[texts, labels]: the true labels where there are any, and the rules' hits elsewhere."""
        return np.where(self.labelled[:, None], self.truth, self.signals.truths["exact"])

    @cached_property
    def hit_trust(self) -> np.ndarray:
        """[texts]: 1 if the best rule that fires seems 90% right on the labelled texts, down to 0 at 60%."""
        right, fired = np.zeros((2, len(self.matcher.rules)))
        for row, label, rule in self.signals.fired():
            fired[rule] += self.labelled[row]
            right[rule] += self.truth[row, label]
        overall = (right.sum() + 9.5) / (fired.sum() + 10)
        precision = (right + 3 * overall) / (fired + 3)
        best = np.array([precision[firing.fired].max(initial=0) for firing in self.signals.firings])
        return ((best - 0.6) / 0.3).clip(0, 1)


def _sample(matcher: Matcher, texts: list[str], count: int, rng: np.random.Generator) -> list[str]:
    """A random sample that also keeps the hits of rare labels."""
    if len(texts) <= count:
        return texts
    shuffled = [texts[row] for row in rng.permutation(len(texts))]
    hits = Signals.of_rules(matcher, shuffled, single_label=False).hits
    kept = (hits & (hits.cumsum(0) <= HITS_KEPT)).any(1) | (np.arange(len(texts)) < count)
    return [shuffled[row] for row in np.flatnonzero(kept)]
