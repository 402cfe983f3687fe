"""A vector for any word, from the pretrained encoder, computed once."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from nre.encoder.transformer import Encoder
from nre.text.words import HAN

MOST_CACHED = 60_000
EMBEDDING_SHARE = 0.5


class WordVectors(nn.Module):
    """Unit vectors whose dot product says how alike two words are.

    A word is the mean of its input embeddings. Chinese words are split into characters that say little
    alone, so they also go through the encoder's layers.
    """

    common: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("common", torch.zeros(3, width))
        self.cache: dict[str, np.ndarray] = {}

    def adapt(self, encoder: Encoder, words: Sequence[str]) -> None:
        """Find what all words share, and what frequent words share, so as to leave it out."""
        self.common[0] = encoder.embeddings.mean()
        if words:
            embedded = self._embed(encoder, words)
            self.common[1] = normalize(embedded.mean(0), dim=0)
        if encoder.depths.word_top and (chinese := [word for word in words if HAN.match(word)]):
            self.common[2] = encoder.read_words(chinese).mean(0)

    def look_up(self, encoder: Encoder, words: Sequence[str]) -> np.ndarray:
        """[words, width]."""
        if len(self.cache) > MOST_CACHED:
            self.cache = {}
        cache = self.cache
        if new := [word for word in dict.fromkeys(words) if word not in cache]:
            cache.update(zip(new, self._compute(encoder, new).cpu().numpy(), strict=True))
        return np.array([cache[word] for word in words], dtype=np.float32).reshape(-1, encoder.width)

    def _embed(self, encoder: Encoder, words: Sequence[str]) -> Tensor:
        return normalize(encoder.embed_words(words) - self.common[0])

    def _compute(self, encoder: Encoder, words: Sequence[str]) -> Tensor:
        vectors = self._embed(encoder, words)
        vectors = normalize(vectors - (vectors @ self.common[1])[:, None] * self.common[1])
        chinese = [index for index, word in enumerate(words) if HAN.match(word)]
        if chinese and encoder.depths.word_top:
            read = encoder.read_words([words[index] for index in chinese]) - self.common[2]
            vectors[chinese] = normalize(EMBEDDING_SHARE * vectors[chinese] + normalize(read))
        return vectors
