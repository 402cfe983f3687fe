"""The pretrained transformer, split into a frozen trunk and a top that training may tune."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nre.modules.tokens import Tokens, tokenize
from nre.text.markers import Markers

WINDOW = 126
OVERLAP = 16
BATCH_TOKENS = 1024


def layers_of(transformer: Any) -> nn.ModuleList:
    return next(module for module in transformer.modules() if isinstance(module, nn.ModuleList))


@dataclass(frozen=True)
class Depths:
    """How many layers each part has. Trunk and top read texts; trunk and `word_top` read Chinese words."""

    trunk: int = 0
    top: int = 0
    word_top: int = 0


class Encoder(nn.Module):
    """Gives a state for every token of a text, however long.

    Markers are not tokens: their roles are added between trunk and top. The trunk so reads natural
    text, and a marked sentence costs no more than a plain one.
    """

    def __init__(self, transformer: Any, tokenizer: Tokenizer, markers: Markers, depths: Depths) -> None:
        super().__init__()
        self.config, self.depths = transformer.config, depths
        self.tokenizer, self.markers = tokenizer, markers
        layers = layers_of(transformer.requires_grad_(False))
        self.embeddings = transformer.embeddings
        self.trunk = layers[: depths.trunk]
        self.word_top = layers[depths.trunk :][: depths.word_top]
        self.top = copy.deepcopy(layers[depths.trunk :][: depths.top]).requires_grad_(True)
        self.width = self.embeddings.word_embeddings.embedding_dim
        self.roles = nn.Embedding.from_pretrained(torch.zeros(markers.role_count, self.width), freeze=False)
        self.frame = tokenizer.encode("").ids
        self.eval()

    @property
    def device(self) -> torch.device:
        return self.roles.weight.device

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return tokenize(texts, self.tokenizer, self.markers)

    @torch.no_grad()
    def read_trunk(self, texts: Sequence[Tokens]) -> list[Tensor]:
        """For each text, [tokens + 2, width]: its states between those of the opening and closing token."""
        opening, closing = self.frame
        ids = [torch.tensor([opening, *text.ids.tolist(), closing], device=self.device) for text in texts]
        return _in_windows(ids, self._run_trunk)

    def read_top(self, texts: Sequence[Tokens], trunk_states: Sequence[Tensor]) -> list[Tensor]:
        """The top's states, in the shapes that `read_trunk` gave."""
        roles = torch.tensor([role for text in texts for role in (0, *text.roles.tolist(), 0)])
        states = torch.cat(list(trunk_states)).float() + self.roles(roles.to(self.device))
        framed = states.split([len(text) + 2 for text in texts])
        return _in_windows(framed, partial(_run_layers, self.top))

    def read_words(self, words: Sequence[str]) -> Tensor:
        """[words, width]: each word read alone, by layers that are never tuned."""
        read = _in_windows(self.read_trunk(self.tokenize(words)), partial(_run_layers, self.word_top))
        return torch.stack([states.mean(0) for states in read])

    def _run_trunk(self, ids: Tensor, mask: Tensor) -> Tensor:
        return _run_layers(self.trunk, self.embeddings(input_ids=ids), mask)


def _run_layers(layers: nn.ModuleList, states: Tensor, mask: Tensor) -> Tensor:
    for layer in layers:
        output = layer(states, mask)
        states = output[0] if isinstance(output, tuple) else output
    return states


def _in_windows(sequences: Sequence[Tensor], run: Callable[[Tensor, Tensor], Tensor]) -> list[Tensor]:
    """Run `run` over overlapping windows, batched by length, and join each sequence's windows again."""
    cuts = [list(_windows(sequence)) for sequence in sequences]
    windows = [window for cut in cuts for window, _ in cut]
    waiting = sorted(range(len(windows)), key=lambda index: len(windows[index]))
    outputs: dict[int, Tensor] = {}
    while waiting:
        longest = len(windows[waiting[-1]])
        batch = [waiting.pop() for _ in range(min(len(waiting), BATCH_TOKENS // longest))]
        padded = pad_sequence([windows[index] for index in batch], batch_first=True)
        lengths = torch.tensor([len(windows[index]) for index in batch], device=padded.device)
        is_padding = torch.arange(longest, device=padded.device) >= lengths[:, None]
        outputs.update(zip(batch, run(padded, is_padding[:, None, None] * -1e9).unbind(), strict=True))
    in_order = (outputs[index] for index in range(len(windows)))
    return [torch.cat([next(in_order)[kept] for _, kept in cut]) for cut in cuts]


def _windows(sequence: Tensor) -> Iterator[tuple[Tensor, slice]]:
    """Each window with the sequence's own first and last entry around it, and the part of it to keep."""
    inner = len(sequence) - 2
    if inner <= WINDOW:
        yield sequence, slice(len(sequence))
        return
    step = WINDOW - 2 * OVERLAP
    for start in range(0, inner, step):
        first, last = max(start - OVERLAP, 0), min(start + step + OVERLAP, inner)
        window = torch.cat([sequence[:1], sequence[1 + first : 1 + last], sequence[-1:]])
        keep_from = 1 + start - first if start else 0
        yield window, slice(keep_from, 1 + start + step - first if start + step < inner else len(window))
