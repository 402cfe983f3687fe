"""The BLSTM-CNN tagger of Chiu and Nichols (2016)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from applications.vectors import WordVectors, padded


class Tagger(nn.Module):
    def __init__(self, vectors: WordVectors, tags: int, *, hidden: int = 100, filters: int = 30) -> None:
        super().__init__()
        self.vectors = vectors
        self.embedding = vectors.embedding()
        # A word is spelt in UTF-8 bytes, so no character is unknown.
        self.characters = nn.Embedding(257, 16, padding_idx=0)
        self.convolution = nn.Conv1d(16, filters, 3, padding=1)
        self.casing = nn.Embedding(8, 8)
        self.dropout = nn.Dropout(0.5)
        width = self.embedding.embedding_dim + filters + self.casing.embedding_dim
        self.rightward = nn.LSTM(width, hidden, batch_first=True)
        self.leftward = nn.LSTM(width, hidden, batch_first=True)
        self.output = nn.Linear(2 * hidden, tags)

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Logits [sentences, words, tags]."""
        rows = self.vectors.lookup(sentences)
        cases = padded([[_case(word) for word in words] for words in sentences])
        words = self.dropout(torch.cat([self.embedding(rows), self._spell(sentences)], -1))
        words = torch.cat([words, self.casing(cases)], -1)
        # Mirroring each sentence within its length keeps padding out, several times faster than packing.
        mirror = ((rows > 0).sum(1, keepdim=True) - 1 - torch.arange(rows.shape[1])) % rows.shape[1]
        batch = torch.arange(len(rows))[:, None]
        states = [self.rightward(words)[0], self.leftward(words[batch, mirror])[0][batch, mirror]]
        return self.output(self.dropout(torch.cat(states, -1)))

    def _spell(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        distinct = {word: row for row, word in enumerate(dict.fromkeys(w for s in sentences for w in s))}
        spelt = padded([[byte + 1 for byte in word.encode()] for word in distinct])
        features = self.convolution(self.characters(spelt).mT).relu() * (spelt > 0)[:, None]
        rows = padded([[distinct[word] for word in words] for words in sentences])
        return nn.functional.embedding(rows, features.max(2).values)


def _case(word: str) -> int:
    return word[0].isupper() + 2 * word.isupper() + 4 * any(map(str.isdigit, word))
