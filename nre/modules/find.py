"""Neural Find: how well each window of a text stands for a phrase."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from nre.modules.phrases import Phrase
from nre.modules.reading import Reading
from nre.text.polarity import poles_of

# Each feature of a phrase against a window, with its weight before any training.
FEATURES = {
    "always": -5.0,
    "weakest_word": 10.0,  # of the phrase's words, the similarity of the worst matched one
    "mean_word": 2.0,
    "window_used": 2.0,  # the mean similarity of the window's words to the phrase
    "length_difference": -0.5,
    "brevity": -1.0,  # one word finds a chance match more easily than three
    "opposite": -10.0,
    "negated": -10.0,
    "vetoing": -2.0,  # Find_Negative
}
CONTRARY = [list(FEATURES).index("opposite"), list(FEATURES).index("negated")]
RANK = 32
RELATED = 0.7


def compare(phrases: Sequence[Phrase], reading: Reading) -> np.ndarray:
    """[features, phrases, windows]."""
    sizes = np.array([len(phrase.words) for phrase in phrases])
    heads = sizes.cumsum() - sizes
    similar = np.concatenate([phrase.vectors for phrase in phrases]) @ reading.vectors.T
    opposed = np.zeros((len(phrases), len(reading.starts)), dtype=np.float32)
    if reading.poles:
        for index, phrase in enumerate(phrases):
            _apply_lexicon(phrase, reading, similar[heads[index] :], opposed[index])
    # Words in common must not make up for the one that differs, so they count as related and no more.
    np.minimum(similar, RELATED, out=similar)
    covered = reading.window_maxima(similar)
    negated = reading.window_maxima(reading.negated[None])

    features = np.empty((len(FEATURES), len(phrases), len(reading.firsts)), dtype=np.float32)
    features[0] = 1
    features[1] = np.minimum.reduceat(covered, heads)
    features[2] = np.add.reduceat(covered, heads) / sizes[:, None]
    features[3] = reading.window_means(np.maximum.reduceat(similar, heads))
    features[4] = np.abs(reading.widths - sizes[:, None])
    features[5] = 1 / sizes[:, None]
    features[6] = reading.window_maxima(opposed) if opposed.any() else 0
    features[7] = negated == np.array([2 if p.negated is None else not p.negated for p in phrases])[:, None]
    features[8] = np.array([phrase.vetoing for phrase in phrases])[:, None]
    return features


def _apply_lexicon(phrase: Phrase, reading: Reading, similar: np.ndarray, opposed: np.ndarray) -> None:
    """Synonyms and opposites are both related, whatever their vectors say; opposites are also marked."""
    sides: dict[int, list[int]] = defaultdict(list)
    for row, word in enumerate(phrase.words):
        for pole in poles_of(word):
            for side in (0, 1):
                for column in reading.poles.get(pole ^ side, ()):
                    similar[row, column] = max(similar[row, column], RELATED)
                    sides[column].append(side)
    for column, found in sides.items():
        if all(found):
            # A window that stops just short of the opposite is no better.
            opposed[max(column - 1, 0) : column + 2] = 1
    opposed[[column for column, found in sides.items() if not all(found)]] = 0


class NeuralFind(nn.Module):
    """Weighs the features, and adds what fine-tuning has learned about which contexts say a phrase."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.tensor(list(FEATURES.values())))
        self.window_keys = nn.Parameter(torch.randn(width, RANK, generator=torch.Generator().manual_seed(0)))
        self.phrase_queries = nn.Parameter(torch.zeros(width, RANK))

    def forward(self, features: Tensor, window_states: Tensor, phrase_vectors: Tensor) -> Tensor:
        """Logits [n] from features [n, features], and states and vectors [n, width]."""
        learned = (window_states @ self.window_keys) * (phrase_vectors @ self.phrase_queries)
        return features @ self.weights + learned.sum(-1)
