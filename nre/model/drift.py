"""Whether new texts are still like those of the fit, so that its estimate applies to them.

A measure has drifted when it has moved by more than its tolerance and by more than chance on top of that,
so neither a small batch (chance) nor a huge one (any difference is significant) raises false alarms.
"""

from __future__ import annotations

import math
import random
import re
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean, pstdev
from typing import Any
from zlib import crc32

from nre.records import Prediction
from nre.text import privacy

LEAST_TEXTS = 20
STANDARD_ERRORS = 3.0
LENGTH_FACTOR = 2.0
HIT_ODDS_FACTOR = 2.0
MOVED_LABELS = 0.25
MORE_UNKNOWN = 0.1

VOCABULARY_TEXTS = 5000
PROFILE_TEXTS = 600
# Words are counted in the opening of the first texts, then of every tenth: far cheaper than predicting.
OPENING = 400
FIRST_WORD_TEXTS = 50
WORD_STRIDE = 10

_ALL = slice(None)
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W\d_{_UNSPACED}]+")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")


def _words(text: str) -> list[str]:
    """In scripts without spaces, pairs of characters stand for words: no dictionary has to load."""
    opening = text[:OPENING].lower()
    return _WORD.findall(opening) + ([] if opening.isascii() else _PAIR.findall(opening))


def _without_names(text: str) -> str:
    for start, end in privacy.name_spans(text):
        text = text[:start].ljust(end) + text[end:]
    return text


@dataclass(frozen=True)
class Vocabulary:
    """One hashed bit for each word that ten distinct texts hold. Rarer words and names leave no trace.

    An eighth of all possible words land on a set bit, so a name that went unnoticed cannot be read back.
    """

    bits: bytes

    @classmethod
    def of(cls, texts: Iterable[str]) -> Vocabulary:
        counts = Counter(word for text in set(texts) for word in set(_words(_without_names(text[:OPENING]))))
        common = [word for word, count in counts.items() if count >= privacy.LEAST_TEXTS]
        bits = bytearray(max(len(common), 1))
        for word in common:
            place = crc32(word.encode()) % (8 * len(bits))
            bits[place >> 3] |= 1 << (place & 7)
        return cls(bytes(bits))

    def unknown_share(self, text: str) -> float:
        bits, size = self.bits, 8 * len(self.bits)
        places = [crc32(word.encode()) % size for word in _words(text)]
        return 1 - sum([bits[place >> 3] >> (place & 7) & 1 for place in places]) / max(len(places), 1)


@dataclass
class Tally:
    """Sums over texts, which hold nothing of any one text. Tallies of separate batches add up.

    `hits` counts texts with an exact label. A text with labels shares one unit of `labels` among them.
    """

    texts: int = 0
    hits: int = 0
    log_length: float = 0.0
    word_texts: int = 0
    unknown: float = 0.0
    labels: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        predictions: Sequence[Prediction],
        vocabulary: Vocabulary,
        for_words: slice = _ALL,
    ) -> Tally:
        tally = cls()
        for prediction in predictions:
            if prediction.labels:
                tally.hits += any(item.kind == "exact" for item in prediction.evidence)
                for label in prediction.labels:
                    tally.labels[label] = tally.labels.get(label, 0) + 1 / len(prediction.labels)
        filled = list(filter(str.strip, texts))
        sample = filled[for_words]
        tally.texts, tally.log_length = len(filled), sum(map(math.log, map(len, filled)))
        tally.word_texts, tally.unknown = len(sample), sum(map(vocabulary.unknown_share, sample))
        return tally

    def __add__(self, other: Tally) -> Tally:
        labels = self.labels | {name: self.labels.get(name, 0) + x for name, x in other.labels.items()}
        return Tally(
            self.texts + other.texts,
            self.hits + other.hits,
            self.log_length + other.log_length,
            self.word_texts + other.word_texts,
            self.unknown + other.unknown,
            labels,
        )


@dataclass(frozen=True)
class Profile:
    """What the fit's texts were like, and the standard deviations from one text to the next."""

    tally: Tally
    vocabulary: Vocabulary
    log_length_deviation: float
    unknown_deviation: float

    @classmethod
    def of(cls, texts: Iterable[str], predict: Callable[[list[str]], list[Prediction]]) -> Profile | None:
        filled = sorted(filter(str.strip, texts))
        if len(filled) < 2 * LEAST_TEXTS:
            return None
        drawn = random.Random(0).sample(filled, min(len(filled), VOCABULARY_TEXTS))
        # The sample is held out of the vocabulary, so it has as many unknown words as new texts will.
        size = min(len(drawn) // 2, PROFILE_TEXTS)
        sample, vocabulary = drawn[:size], Vocabulary.of(drawn[size:])
        return cls(
            Tally.of(sample, predict(sample), vocabulary),
            vocabulary,
            pstdev(math.log(len(text)) for text in sample),
            pstdev(map(vocabulary.unknown_share, sample)),
        )

    def to_document(self) -> dict[str, Any]:
        return asdict(self) | {"vocabulary": b64encode(self.vocabulary.bits).decode()}

    @classmethod
    def from_document(cls, saved: dict[str, Any]) -> Profile:
        tally, vocabulary = Tally(**saved["tally"]), Vocabulary(b64decode(saved["vocabulary"]))
        return cls(tally, vocabulary, saved["log_length_deviation"], saved["unknown_deviation"])


@dataclass(frozen=True)
class Measure:
    """`name` is one of: `hit_rate`, the share of texts with an exact label; `label_shares`, the share of
    labels that would have to change to give the fit's mix; `length`, the geometric mean in characters;
    `unknown_words`, the mean share of a text's words that were not common in the fit.
    """

    name: str
    fit: float
    now: float
    drifted: bool

    def __str__(self) -> str:
        return {
            "hit_rate": f"rules hit {self.now:.0%} of them ({self.fit:.0%} in the fit)",
            "label_shares": f"the mix of their labels differs from the fit's by {self.now:.0%}",
            "length": f"they are typically {self.now:,.0f} characters long ({self.fit:,.0f} in the fit)",
            "unknown_words": f"{self.now:.0%} of their words are unknown ({self.fit:.0%} in the fit)",
        }[self.name]


@dataclass(frozen=True)
class Drift:
    """There are no `measures` for a model without a profile, or for fewer than 20 texts."""

    texts: int
    measures: list[Measure]

    @property
    def drifted(self) -> bool:
        return any(measure.drifted for measure in self.measures)

    def to_dict(self) -> dict[str, Any]:
        return {"drifted": self.drifted if self.measures else None, **asdict(self)}

    def __str__(self) -> str:
        if not self.measures:
            return "The texts were not compared with the fit's."
        if not self.drifted:
            return f"These {self.texts:,} texts are like those of the fit."
        signs = "; ".join(str(measure) for measure in self.measures if measure.drifted)
        return (
            f"These {self.texts:,} texts are unlike those of the fit, so its estimate of precision and "
            f"recall does not apply: {signs}. Label some of them (`nre pick`), and check with `nre eval`."
        )


class DriftWatch:
    """Tallies texts as they are labelled. Made by `model.watch_drift()`.

    Hit rates and label shares count only where they are comparable with the fit's. With a `window`,
    only the latest texts count: between one and two windows of them.
    """

    def __init__(
        self, profile: Profile | None, *, hits: bool = True, labels: bool = True, window: float = math.inf
    ) -> None:
        self.profile, self.window = profile, window
        self._compares_hits, self._compares_labels = hits, labels
        self._earlier, self.tally = Tally(), Tally()

    def add(self, texts: Sequence[str], predictions: Sequence[Prediction]) -> None:
        if self.profile is not None:
            if self.tally.texts >= self.window:
                self._earlier, self.tally = self.tally, Tally()
            is_early = self.tally.word_texts < FIRST_WORD_TEXTS
            stride = max(len(texts) // FIRST_WORD_TEXTS, 1) if is_early else WORD_STRIDE
            for_words = slice(0 if is_early else -self.tally.texts % stride, None, stride)
            self.tally = self.tally + Tally.of(texts, predictions, self.profile.vocabulary, for_words)

    def drift(self) -> Drift:
        now = self._earlier + self.tally
        if self.profile is None or now.texts < LEAST_TEXTS:
            return Drift(now.texts, [])
        fit = self.profile.tally
        measures = [_hit_rate(fit, now)] if self._compares_hits else []
        if self._compares_labels and min(sum(x.labels.values()) for x in (fit, now)) >= LEAST_TEXTS:
            measures.append(_label_shares(fit.labels, now.labels))
        return Drift(now.texts, [*measures, _length(self.profile, now), _unknown_words(self.profile, now)])


def _chance(deviation: float, fit_count: float, count: float) -> float:
    """How far two samples' means can lie apart by chance."""
    return STANDARD_ERRORS * deviation * math.sqrt(1 / fit_count + 1 / count)


def _hit_rate(fit: Tally, now: Tally) -> Measure:
    low, high = sorted((own.hits + 3 / 8) / (own.texts + 3 / 4) for own in (fit, now))
    tolerated = HIT_ODDS_FACTOR * low / (HIT_ODDS_FACTOR * low + (1 - low))
    # Anscombe's transform of a rate has a deviation of a half, however rare or common the hits.
    excess = math.asin(math.sqrt(high)) - math.asin(math.sqrt(tolerated))
    return Measure(
        "hit_rate", fit.hits / fit.texts, now.hits / now.texts, excess > _chance(0.5, fit.texts, now.texts)
    )


def _label_shares(fit: dict[str, float], now: dict[str, float]) -> Measure:
    fit_count, count = sum(fit.values()), sum(now.values())
    shares = [(fit.get(label, 0) / fit_count, now.get(label, 0) / count) for label in fit | now]
    moved = sum(abs(before - after) for before, after in shares) / 2
    # Two samples of one mix differ too, by the half-normal mean of each share's error.
    spread = sum(math.sqrt(share * (1 - share)) for share in map(fmean, shares))
    usual = spread * math.sqrt((1 / fit_count + 1 / count) / (2 * math.pi))
    return Measure(
        "label_shares", 0.0, moved, moved > max(MOVED_LABELS, usual) + _chance(0.5, fit_count, count)
    )


def _length(profile: Profile, now: Tally) -> Measure:
    fit = profile.tally
    before, after = fit.log_length / fit.texts, now.log_length / now.texts
    limit = math.log(LENGTH_FACTOR) + _chance(profile.log_length_deviation, fit.texts, now.texts)
    return Measure("length", math.exp(before), math.exp(after), abs(after - before) > limit)


def _unknown_words(profile: Profile, now: Tally) -> Measure:
    fit = profile.tally
    before, after = fit.unknown / fit.word_texts, now.unknown / now.word_texts
    limit = MORE_UNKNOWN + _chance(profile.unknown_deviation, fit.word_texts, now.word_texts)
    return Measure("unknown_words", before, after, after - before > limit)
