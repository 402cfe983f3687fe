"""Texts as tokens, with their offsets and marker roles."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from tokenizers import Tokenizer

from nre.text.markers import Markers

BATCH_TEXTS = 1000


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
    """A token starts at its first visible character, and one without any is left out."""
    batches = (texts[start : start + BATCH_TEXTS] for start in range(0, len(texts), BATCH_TEXTS))
    return [tokens for batch in batches for tokens in _tokenize_batch(batch, tokenizer, markers)]


def _tokenize_batch(texts: Sequence[str], tokenizer: Tokenizer, markers: Markers) -> list[Tokens]:
    lifted, roles = zip(*map(markers.lift, texts), strict=True)
    # A lone surrogate, which JSON can hold, is one character to Python and an error to Rust.
    plain = [text.encode(errors="replace").decode() for text in lifted]
    encodings = tokenizer.encode_batch(plain, add_special_tokens=False)
    ids = np.fromiter(chain.from_iterable(x.ids for x in encodings), np.int64)
    offsets = np.fromiter(chain.from_iterable(chain.from_iterable(x.offsets for x in encodings)), np.int64)

    # Offsets count from the start of the joined texts, until each text gets its own.
    bounds = np.cumsum([0, *map(len, plain)])
    owners = np.repeat(np.arange(len(texts)), list(map(len, encodings)))
    starts, ends = offsets.reshape(-1, 2).T + bounds[owners]
    characters = np.frombuffer("".join([*plain, "."]).encode("utf-32-le"), "<U1")
    visible = np.flatnonzero(~np.strings.isspace(characters))
    starts = visible[np.searchsorted(visible, starts)]
    # SentencePiece gives this bare mark the offsets of the character after it.
    kept = (starts < ends) & (ids != tokenizer.token_to_id("▁"))
    ids, owners, starts, ends = ids[kept], owners[kept], starts[kept], ends[kept]
    columns = ids, starts - bounds[owners], ends - bounds[owners], np.concatenate(roles)[starts]
    cuts = pairwise(np.searchsorted(owners, np.arange(len(texts) + 1)).tolist())
    return [
        Tokens(text, *(column[first:end] for column in columns))
        for text, (first, end) in zip(texts, cuts, strict=True)
    ]
