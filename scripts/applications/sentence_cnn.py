"""Kim's convolutional sentence classifier (2014)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from applications.vectors import WordVectors


class SentenceCnn(nn.Module):
    def __init__(
        self, vectors: WordVectors, *, widths: Sequence[int] = (3, 4, 5), filters: int = 100
    ) -> None:
        super().__init__()
        self.vectors = vectors
        self.embedding = vectors.embedding(scale=0.25)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(self.embedding.embedding_dim, filters, width, padding=width - 1) for width in widths
        )
        self.input_dropout = nn.Dropout(0.3)
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(filters * len(widths), 2))

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Logits [sentences, 2]."""
        rows = self.vectors.lookup(sentences)
        embedded = self.input_dropout(self.embedding(rows)).mT
        padding = (rows == 0).sum(1)
        pooled = []
        for convolution in self.convolutions:
            features = convolution(embedded).relu()
            # Without this mask a sentence's result would depend on the longest one in its batch.
            real = torch.arange(features.shape[2]) < features.shape[2] - padding[:, None]
            pooled.append((features * real[:, None]).max(2).values)
        return self.output(torch.cat(pooled, 1))
