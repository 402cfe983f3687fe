"""Pretraining the modules' layers on samples drawn from the user's own texts."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from nre.modules.network import Asker
from nre.modules.paths import Match, Question, distance_marks
from nre.modules.soft import SoftMatcher, Trunk
from nre.parser.tree import AndOrdered, Find, Gap
from nre.text.polarity import pole_words, poles_of
from nre.text.spelling import lower
from nre.text.words import word_spans

VOCABULARY = 1000
TEXTS_PER_STEP = 16
SAMPLES_PER_TEXT = 4
# A word's nearest neighbours may stand for it. Those that come next are related, and mean something else.
NEAR, RELATED = 2, slice(8, 40)
FREE = 10.0


class Sampler:
    """Takes words of a text, rewrites them into a rule's phrase, and says whether the module should agree.

    Find: yes for the word, a synonym or a nearest neighbour; no for a word that is merely related.
    And_Ordered: yes for two words in their order within about the gap; no if the rule has them swapped,
    or they are much farther apart or in another clause.
    """

    def __init__(self, texts: Sequence[str], soft: SoftMatcher, rng: np.random.Generator) -> None:
        self.texts, self.rng = texts, rng
        plain = [lower(soft.encoder.markers.lift(text)[0]) for text in texts]
        words = [[(text[a:b], a, b) for a, b in word_spans(text) if text[a].isalpha()] for text in plain]
        counts = Counter(word for own in words for word in {word: None for word, _, _ in own})
        self.vocabulary = [word for word, _ in counts.most_common(VOCABULARY)]
        vectors = soft.look_up(self.vocabulary)
        ranks = np.argsort(-vectors @ vectors.T, axis=1)[:, : RELATED.stop]
        self.ranks = dict(zip(self.vocabulary, ranks, strict=True)) if len(counts) > RELATED.stop else {}
        self.words = [[x for x in own if x[0] in self.ranks] for own in words]

    def draw(self, row: int) -> Iterator[tuple[Match, bool]]:
        words, rng = self.words[row], self.rng
        for first in rng.integers(len(words) - 1, size=SAMPLES_PER_TEXT).tolist() if len(words) > 1 else ():
            word, start, end = words[first]
            for phrase, fits in (
                (self._paraphrase(word), True),
                (self._pick(self.ranks[word][RELATED]), False),
            ):
                yield Match(start, end, 0.0, Find(phrase), question=Question(0.0, FREE)), fits
            other, later, last = words[min(first + rng.integers(1, 6), len(words) - 1)]
            longest, is_swapped = 2 ** int(rng.integers(1, 6)), rng.random() < 0.3
            if marks := distance_marks(Gap(f".{{0,{longest}}}", 0, longest), self.texts[row], end, later):
                left, right = [Find(self._paraphrase(x)) for x in (word, other)][:: -1 if is_swapped else 1]
                children = Match(start, end, 0.0, left), Match(later, last, 0.0, right)
                question = Question(0.0, FREE, marks=(*marks, *rng.random(2)))
                is_near = not marks[1] or (later - end <= 1.3 * longest + 2 and not marks[3])
                yield (
                    Match(start, last, 0.0, AndOrdered(left, right), children, question),
                    is_near and not is_swapped,
                )

    def _paraphrase(self, word: str) -> str:
        if (poles := poles_of(word)) and self.rng.random() < 0.5:
            return str(self.rng.choice(pole_words()[poles[0]]))
        return self._pick(self.ranks[word][: NEAR + 1])

    def _pick(self, places: np.ndarray) -> str:
        return self.vocabulary[places[self.rng.integers(len(places))]]


def pretrain(
    soft: SoftMatcher, texts: Sequence[str], trunk: Trunk | None, share: float, rng: np.random.Generator
) -> None:
    """One pass. The layers learn as if there were no priors, and then keep a `share` of their say."""
    sampler, optimizer = Sampler(texts, soft, rng), torch.optim.Adam(soft.modules.parameters(), lr=0.005)
    for start in range(0, len(texts), TEXTS_PER_STEP):
        rows, asker, targets = slice(start, min(start + TEXTS_PER_STEP, len(texts))), Asker(), []
        for place, row in enumerate(range(len(texts))[rows]):
            for match, fits in sampler.draw(row):
                asker.add(place, match)
                targets.append(float(fits))
        if targets:
            tokens, states = soft.read(texts[rows], trunk and trunk[rows])
            logits = soft.answer(asker.questions(tokens), tokens, states)[:, 0]
            optimizer.zero_grad()
            binary_cross_entropy_with_logits(logits, torch.tensor(targets)).backward(
                inputs=list(soft.modules.parameters())
            )
            optimizer.step()
    for scorer in (soft.modules.find, soft.modules.ordered):
        scorer.queries.data *= share
