"""The texts of one fit: what the rules and the labels say about each, and which ones calibrate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.model.teacher import Signals
from nre.records import LabelledText
from nre.text.markers import TAG, Markers

LEAST_LABELLED = 20
MOST_CALIBRATING = 1200
LEAST_CALIBRATING = 10
HITS_KEPT = 100
MOSTLY_LABELLED = 0.8
MANY_LABELS = 2000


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
    def is_mostly_labelled(self) -> bool:
        return bool(self.labelled.mean() > MOSTLY_LABELLED)

    @property
    def has_many_labels(self) -> bool:
        """Whether the encoder has enough to learn from without the labels that calibrate."""
        spare = self.labelled.sum() - len(self.calibrating)
        return self.is_measured and self.is_mostly_labelled and bool(spare >= MANY_LABELS)

    @property
    def known(self) -> np.ndarray:
        """[texts, labels]: the true labels where there are any, and the rules' hits elsewhere."""
        return np.where(self.labelled[:, None], self.truth, self.signals.truths["exact"])

    @cached_property
    def none_share(self) -> float:
        """The share of the unmatched texts that have no label, as far as the labels show."""
        unmatched = self.labelled & ~self.signals.hits.any(1)
        return float(min((self.labelled & ~self.truth.any(1)).sum() / max(unmatched.sum(), 1), 1))

    @cached_property
    def marked_hits(self) -> np.ndarray:
        """[texts]: whether a rule fires that names one of the corpus's markers."""
        tags = Markers.discover(self.texts).tags
        names = [any(tag in tags for _, tag in TAG.findall(rule.source)) for rule in self.matcher.rules]
        return np.array([any(names[rule] for rule in firing.fired) for firing in self.signals.firings])

    @cached_property
    def trust(self) -> np.ndarray:
        """[texts, labels]: 1 if a rule fires that seems 90% right on the labelled texts, down to 0 at 60%."""
        right, fired = np.zeros((2, len(self.matcher.rules)))
        for row, label, rule in self.signals.fired():
            fired[rule] += self.labelled[row]
            right[rule] += self.truth[row, label]
        # A rule with few labelled hits is taken to be like the usual rule, not like the one that fires most.
        votes = 1 / (fired + 3)
        usual = (right @ votes + 0.95 * 2) / (fired @ votes + 2)
        precision, best = (right + 3 * usual) / (fired + 3), np.zeros_like(self.truth)
        for row, label, rule in self.signals.fired():
            best[row, label] = max(best[row, label], precision[rule])
        return ((best - 0.6) / 0.3).clip(0, 1)

    @cached_property
    def hit_trust(self) -> np.ndarray:
        """[texts]: the trust in each text's best hit."""
        return self.trust.max(1)

    @property
    def believed(self) -> np.ndarray:
        """[texts, labels]: like `known`, but a hit gives way to a more trusted one in the same text."""
        hits = (self.trust / self.hit_trust[:, None].clip(1e-6)) ** 2
        return np.where(self.labelled[:, None], self.truth, hits)


def _sample(matcher: Matcher, texts: list[str], count: int, rng: np.random.Generator) -> list[str]:
    """A random sample that also keeps the hits of rare labels."""
    if len(texts) <= count:
        return texts
    shuffled = [texts[row] for row in rng.permutation(len(texts))]
    hits = Signals.of_rules(matcher, shuffled, single_label=False).hits
    kept = (hits & (hits.cumsum(0) <= HITS_KEPT)).any(1) | (np.arange(len(texts)) < count)
    return [shuffled[row] for row in np.flatnonzero(kept)]
