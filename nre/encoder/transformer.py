"""The pretrained transformer, split into a frozen trunk and a top that training may tune."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from nre.encoder.layers import Layer, Runs, layers_of, runs_of
from nre.encoder.merging import group_starts
from nre.encoder.tokens import Tokens, tokenize
from nre.text.markers import Markers

WINDOW = 126
OVERLAP = 16
BATCH_TOKENS = 1536

Run = Callable[[Tensor, Runs], Tensor]


@dataclass(frozen=True)
class Depths:
    """How many layers each part has. Trunk and top read texts; trunk and `word_top` read Chinese words.

    A top that `merges` reads the tokens far from the markers in groups.
    """

    trunk: int = 0
    top: int = 0
    word_top: int = 0
    merges: bool = False


class Encoder(nn.Module):
    """Gives a state for every token of a text, however long.

    Markers are not tokens: their roles are added between trunk and top. The trunk so reads natural
    text, and a marked sentence costs no more than a plain one.
    """

    def __init__(
        self, transformer: Any, tokenizer: Tokenizer, markers: Markers, depths: Depths, *, int8: bool
    ) -> None:
        super().__init__()
        self.config, self.depths, self.int8 = transformer.config, depths, int8
        self.tokenizer, self.markers = tokenizer, markers
        layers = layers_of(transformer.requires_grad_(False))
        self.embeddings = transformer.embeddings
        self.trunk = layers[: depths.trunk]
        self.word_top = layers[depths.trunk :][: depths.word_top]
        self.top = copy.deepcopy(layers[depths.trunk :][: depths.top]).requires_grad_(True)
        self.width = self.embeddings.word_embeddings.embedding_dim
        self.roles = nn.Embedding.from_pretrained(torch.zeros(markers.role_count, self.width), freeze=False)
        self.frame = tokenizer.encode("").ids
        self._frozen: dict[nn.ModuleList, list[Layer]] = {}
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
        trunk = self._runner(self.trunk)
        return _in_windows(ids, lambda packed, runs: trunk(self._embed(packed, runs), runs))

    def read_top(self, texts: Sequence[Tokens], trunk_states: Sequence[Tensor]) -> list[Tensor]:
        """The top's states, in the shapes that `read_trunk` gave."""
        roles = torch.tensor([role for text in texts for role in (0, *text.roles.tolist(), 0)])
        states = torch.cat(list(trunk_states)).float() + self.roles(roles.to(self.device))
        sizes, top = [len(text) + 2 for text in texts], self._runner(self.top)
        if not self.depths.merges:
            return _in_windows(states.split(sizes), top)
        starts = [group_starts(text.roles) for text in texts]
        groups = torch.from_numpy(np.concatenate(starts).cumsum() - 1).to(self.device)
        counts = groups.bincount()[:, None]
        means = states.new_zeros(len(counts), self.width).index_add(0, groups, states) / counts
        read = _in_windows(means.split([int(own.sum()) for own in starts]), top)
        return list(torch.cat(read).index_select(0, groups).split(sizes))

    def embed_words(self, words: Sequence[str]) -> Tensor:
        """[words, width]: the mean input embedding of each word's tokens."""
        pieces = [tokens.ids for tokens in self.tokenize(words)]
        ids = torch.from_numpy(np.concatenate(pieces)).to(self.device)
        offsets = torch.tensor([0, *map(len, pieces[:-1])], device=self.device).cumsum(0)
        return nn.functional.embedding_bag(ids, self.embeddings.word_embeddings.weight, offsets)

    def read_words(self, words: Sequence[str]) -> Tensor:
        """[words, width]: each word read alone, by layers that are never tuned."""
        read = _in_windows(self.read_trunk(self.tokenize(words)), self._runner(self.word_top))
        return torch.stack([states.mean(0) for states in read])

    def _embed(self, ids: Tensor, runs: Runs) -> Tensor:
        parts = zip(ids.split([length * count for length, count in runs]), runs, strict=True)
        return torch.cat([self.embeddings(input_ids=x.view(-1, run[0])).flatten(0, 1) for x, run in parts])

    def _runner(self, part: nn.ModuleList) -> Run:
        """Frozen layers are prepared once. Training needs floats."""
        is_tuned = any(weight.requires_grad for weight in part.parameters())
        if (layers := self._frozen.get(part)) is None:
            int8 = self.int8 and not (is_tuned and torch.is_grad_enabled())
            layers = [Layer(layer, self.config, int8=int8) for layer in part]
            if not is_tuned:
                self._frozen[part] = layers
        return lambda states, runs: reduce(lambda below, layer: layer(below, runs), layers, states)


def _in_windows(sequences: Sequence[Tensor], run: Run) -> list[Tensor]:
    """Run `run` over overlapping windows, batched by length, and join each sequence's windows again."""
    cuts = [list(_windows(sequence)) for sequence in sequences]
    windows = [window for cut in cuts for window, _ in cut]
    lengths = np.array([window.shape[0] for window in windows], dtype=int)
    order = np.argsort(lengths, kind="stable")
    outputs: dict[int, Tensor] = {}
    for batch in np.split(order, np.unique(lengths[order].cumsum() // BATCH_TOKENS, return_index=True)[1])[
        1:
    ]:
        sizes = lengths[batch].tolist()
        states = run(torch.cat([windows[index] for index in batch]), runs_of(sizes))
        outputs.update(zip(batch.tolist(), states.split(sizes), strict=True))
    in_order = (outputs[index] for index in range(len(windows)))
    return [
        next(in_order) if len(cut) == 1 else torch.cat([next(in_order)[x] for _, x in cut]) for cut in cuts
    ]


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
