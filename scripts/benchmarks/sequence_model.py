"""The paper's baseline: a recurrent network that reads a rule and a sentence, and says whether it fires."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.rows import Dataset

TOKEN = re.compile(r"</?\w+>|\.\*|@@|[a-z]+|\S")
WIDTH = 64
BATCH = 32
PIECE = 100


class Reader(nn.Module):
    """A bidirectional GRU with max pooling. A long text is read in pieces."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self.embedding, self.gru = embedding, nn.GRU(WIDTH, WIDTH, bidirectional=True, batch_first=True)

    def forward(self, texts: Sequence[Tensor]) -> Tensor:
        pieces = [text.split(PIECE) for text in texts]
        padded = nn.utils.rnn.pad_sequence([piece for own in pieces for piece in own], batch_first=True)
        states = self.gru(self.embedding(padded))[0].masked_fill(padded[..., None] == 0, -1).amax(1)
        return torch.stack([own.amax(0) for own in states.split([len(own) for own in pieces])])


def sequence_model_scores(data: Dataset, *, steps: int = 700, seed: int = 0) -> np.ndarray:
    """Test log-odds [texts, labels]: each label's best rule. A rule should fire on its label's texts."""
    torch.manual_seed(seed)
    rules, labels = data.matcher.rules, data.matcher.labels
    counts = Counter(token for text in data.train_texts for token in TOKEN.findall(text.lower()))
    numbers = {token: number for number, (token, _) in enumerate(counts.most_common(8000), 2)}

    def encode(texts: Sequence[str]) -> list[Tensor]:
        return [
            torch.tensor([1, *(numbers.get(x, 1) for x in TOKEN.findall(text.lower()))]) for text in texts
        ]

    embedding = nn.Embedding(len(numbers) + 2, WIDTH)
    read_text, read_rule, match = Reader(embedding), Reader(embedding), nn.Linear(2 * WIDTH, 2 * WIDTH)
    sources, train, test = (
        encode([rule.source for rule in rules]),
        encode(data.train_texts),
        encode(data.test_texts),
    )
    columns = torch.tensor([labels.index(rule.label) for rule in rules])
    truth = torch.from_numpy(data.table(data.train)).float()
    optimizer = torch.optim.Adam(nn.ModuleList([read_text, read_rule, match]).parameters(), lr=4e-3)
    for _ in range(steps):
        rows, tried = torch.randint(len(train), (BATCH,)), torch.randperm(len(rules))[: 2 * BATCH]
        logits = read_text([train[row] for row in rows]) @ match(read_rule([sources[x] for x in tried])).T
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, truth[rows][:, columns[tried]]).backward()
        optimizer.step()
    with torch.no_grad():
        texts = torch.cat([read_text(test[start : start + BATCH]) for start in range(0, len(test), BATCH)])
        logits = texts @ match(read_rule(sources)).T
    return torch.stack([logits[:, columns == column].amax(1) for column in range(len(labels))], 1).numpy()
