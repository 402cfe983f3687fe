"""Texts as tokens, with their offsets and marker roles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from nre.text.markers import Markers


@dataclass(frozen=True, slots=True)
class Tokens:
    """One whole text. The arrays have one entry a token."""

    text: str
    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    roles: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)


def tokenize(texts: Sequence[str], tokenizer: Tokenizer, markers: Markers) -> list[Tokens]:
    tokenized = []
    # SentencePiece gives this bare mark the offsets of the character after it.
    word_start = tokenizer.token_to_id("▁")
    for text in texts:
        plain, roles = markers.lift(text)
        # A lone surrogate, which JSON can hold, is one character to Python and an error to Rust.
        encoding = tokenizer.encode(plain.encode(errors="replace").decode(), add_special_tokens=False)
        rows = [
            (token, end - len(piece), end)
            for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True)
            if token != word_start and (piece := plain[start:end].lstrip())
        ]
        ids, starts, ends = np.array(rows, dtype=np.int64).reshape(-1, 3).T.copy()
        tokenized.append(Tokens(text, ids, starts, ends, roles[starts]))
    return tokenized
