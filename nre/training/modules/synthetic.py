"""Samples for pretraining, drawn from the user's own texts."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from nre.modules.find import FEATURES, compare
from nre.modules.ordered import distance_marks
from nre.modules.phrases import LookUp, Phrase
from nre.modules.reading import Reading, read
from nre.parser.tree import Gap
from nre.text.polarity import pole_words, poles_of
from nre.text.words import HAN

Sample = tuple[np.ndarray, bool]
NEIGHBOURS = 4
VOCABULARY = 2000
OTHER_TEXTS = 4
POLES = 100
_RESEMBLANCE = np.array(list(FEATURES.values())[:6], dtype=np.float32)


class FindSamples:
    """Takes a window, rewrites it into a phrase, and says whether Find should accept the two as one.

    Yes: a word gives way to a synonym or a close neighbour, or one side has a word more.
    No: another window, one word unrelated, an opposite, a negation on one side.
    """

    def __init__(self, readings: Sequence[Reading], look_up: LookUp, rng: random.Random) -> None:
        self.readings = [reading for reading in readings if len(reading.firsts)]
        self.look_up, self.rng = look_up, rng
        counts = Counter(word for reading in self.readings for word in _words(reading) if word.isalpha())
        is_chinese = 2 * sum(bool(HAN.match(word)) for word in counts) > len(counts)
        poles = [pole for pole, words in enumerate(pole_words()) if bool(HAN.match(words[0])) == is_chinese]
        self.poles = rng.sample(poles, POLES)
        # The lexicon's words also give a tiny corpus some near neighbours.
        related = [word for pole in self.poles for word in pole_words()[pole] + pole_words()[pole ^ 1]]
        self.vocabulary = list(dict.fromkeys([word for word, _ in counts.most_common(VOCABULARY)] + related))
        self.vectors = look_up(self.vocabulary)

    def draw(self, count: int) -> Iterator[Sample]:
        for _ in range(count if self.readings else 0):
            yield from self._around_one_window(self.rng.choice(self.readings))

    def _around_one_window(self, reading: Reading) -> Iterator[Sample]:
        rng = self.rng
        window = rng.choice(np.flatnonzero(reading.widths <= rng.choice([1, 2, 3, 4])).tolist())
        first, width = reading.firsts[window], reading.widths[window]
        words, place = _words(reading)[first : first + width], rng.randrange(width)
        negated = bool(reading.negated[first : first + width].any())

        def swapped(word: str) -> list[str]:
            return [*words[:place], word, *words[place + 1 :]]

        def sample(
            phrase: Sequence[str], is_match: bool, *, text: Reading = reading, flip: bool = False
        ) -> Sample:
            features = compare([Phrase(tuple(phrase), self.look_up(phrase), negated != flip)], text)[:, 0]
            # Find answers with its best window, so that is the one to teach.
            return features[:, (_RESEMBLANCE @ features[:6]).argmax()], is_match

        paraphrase = swapped(self._neighbour(words[place]))
        yield sample(paraphrase, True)
        if width > 1:
            yield sample([self._neighbour(word) if rng.random() < 0.7 else word for word in words], True)
            yield sample([words[0], self._neighbour(words[0]), *words[1:]], True)
        if width > 2:
            yield sample([words[0], *words[2:]], True)
        yield sample(swapped(rng.choice(self.vocabulary)), False)
        yield sample(rng.choice([words, paraphrase]), False, flip=True)
        for other in rng.choices(self.readings, k=OTHER_TEXTS):
            if not all(word in other.text.lower() for word in words):
                yield sample(words, False, text=other)

        pole = rng.choice(self.poles)
        word = rng.choice(pole_words()[pole])
        for side in (0, 1):
            said = swapped(rng.choice(pole_words()[pole ^ side]))
            yield sample(swapped(word), not side, text=self._reading_of(said), flip=negated)

    def _neighbour(self, word: str) -> str:
        closeness = self.vectors @ self.look_up([word])[0]
        opposites = {pole ^ 1 for pole in poles_of(word)}
        nearest = [self.vocabulary[index] for index in np.argpartition(-closeness, NEIGHBOURS)[:NEIGHBOURS]]
        return self.rng.choice(
            [near for near in nearest if near != word and not opposites & set(poles_of(near))] or [word]
        )

    def _reading_of(self, words: Sequence[str]) -> Reading:
        ends = np.cumsum([len(word) + 1 for word in words]) - 1
        spans = [(end - len(word), end) for word, end in zip(words, ends.tolist(), strict=True)]
        return read(" ".join(words), spans, self.look_up(words))


def ordered_samples(readings: Sequence[Reading], count: int, rng: random.Random) -> Iterator[Sample]:
    """Two words of a text and a gap: right if it fits, or nearly so within one clause."""
    usable = [reading for reading in readings if len(reading.starts) > 1]
    for _ in range(count if usable else 0):
        reading = rng.choice(usable)
        left = rng.randrange(len(reading.starts) - 1)
        right = min(left + rng.choice([1, 1, 2, 3, 5, 8]), len(reading.starts) - 1)
        start, end = int(reading.ends[left]), int(reading.starts[right])
        longest = rng.choice([0, 2, 4, 8, 16, 40])
        if marks := distance_marks(Gap(f".{{0,{longest}}}", 0, longest), reading.text, start, end):
            _, misfit, _, new_clause, _ = marks
            is_right = not misfit or (end - start <= 1.3 * longest + 2 and not new_clause)
            yield np.array([*marks, rng.random(), rng.random(), 0.0], dtype=np.float32), is_right


def _words(reading: Reading) -> list[str]:
    spans = zip(reading.starts.tolist(), reading.ends.tolist(), strict=True)
    return [reading.text[start:end].lower() for start, end in spans]
