"""Word vectors taken from a pretrained encoder."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from nre.errors import NreError

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DIMENSIONS = 128


class WordVectors:
    """A vector for each lower-cased word. Row 0 is padding."""

    def __init__(self, words: Sequence[str], table: Tensor) -> None:
        self.rows = {word: row for row, word in enumerate(words, start=1)}
        self.table = torch.cat([torch.zeros(1, table.shape[1]), table])

    @classmethod
    def from_encoder(cls, name: str, words: Iterable[str]) -> "WordVectors":
        """Encode each word alone and keep the main components. No label is read."""
        vocabulary = sorted({word.lower() for word in words}, key=lambda word: (len(word), word))
        encoded = nn.functional.normalize(_encode(name, vocabulary))
        encoded = encoded - encoded.mean(0)
        reduced = encoded @ torch.linalg.svd(encoded, full_matrices=False).Vh[:DIMENSIONS].T
        return cls(vocabulary, reduced / reduced.std().clamp(min=1e-6))

    def embedding(self, scale: float = 1.0) -> nn.Embedding:
        return nn.Embedding.from_pretrained(scale * self.table, freeze=False, padding_idx=0)

    def lookup(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """Rows of the table, [sentences, words]."""
        return padded([[self.rows[word.lower()] for word in words] for words in sentences])


def padded(rows: Sequence[Sequence[int]]) -> Tensor:
    width = max(1, *map(len, rows))
    return torch.tensor([[*row, *[0] * (width - len(row))] for row in rows])


@torch.no_grad()
def _encode(name: str, words: Sequence[str]) -> Tensor:
    from transformers import AutoModel, AutoTokenizer, logging

    logging.disable_progress_bar()
    try:
        tokenizer, encoder = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name).eval()
    except (OSError, ValueError) as error:
        raise NreError(f"Cannot load the encoder {name}: {error}") from error
    vectors = []
    for start in range(0, len(words), 256):
        batch = tokenizer(words[start : start + 256], padding=True, truncation=True, return_tensors="pt")
        vectors.append((encoder(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1))
    return torch.cat(vectors)
