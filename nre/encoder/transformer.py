"""The pretrained transformer, split into a frozen trunk and a top that training may tune."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from nre.encoder.device import training_dtype
from nre.encoder.layers import Architecture, Embeddings, Layer, Runs, prefixed, under
from nre.encoder.linear import Linear
from nre.encoder.merging import group_starts
from nre.encoder.tokens import Tokens, tokenize
from nre.encoder.windows import read_in_windows
from nre.text.markers import Markers

PARTS = ("trunk", "top", "word_top")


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
    text, and a marked sentence costs no more than a plain one. Only `top` and `roles` can be tuned.
    `source` has the name and revision of a model from the hub.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        markers: Markers,
        embeddings: Embeddings,
        parts: Mapping[str, Sequence[Layer]],
        roles: Tensor,
        architecture: Architecture,
        *,
        merges: bool,
        int8: bool,
        source: Mapping[str, str],
    ) -> None:
        super().__init__()
        self.tokenizer, self.markers, self.embeddings = tokenizer, markers, embeddings
        self.architecture, self.int8, self.source = architecture, int8, source
        self.trunk, self.word_top = self._frozen(parts["trunk"]), self._frozen(parts["word_top"])
        self.top, self.is_frozen = nn.ModuleList(parts["top"]), False
        self.roles = nn.Embedding.from_pretrained(roles, freeze=False)
        self.depths = Depths(len(self.trunk), len(self.top), len(self.word_top), merges)
        self.window, self.width = embeddings.positions.shape
        self.frame = tokenizer.encode("").ids

    @property
    def device(self) -> torch.device:
        return self.roles.weight.device

    def freeze(self) -> Encoder:
        """Ends training: the top is rounded once, and no longer for every reading."""
        self.top, self.is_frozen = self._frozen(self.top), True
        return self.requires_grad_(False)

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """A JSON document and arrays, from which `from_state` makes an encoder that reads alike."""
        document: dict[str, Any] = {"source": dict(self.source), "architecture": asdict(self.architecture)}
        document |= {"depths": asdict(self.depths), "int8": self.int8, "tokenizer": self.tokenizer.to_str()}
        weights = prefixed("embeddings", self.embeddings.state_dict())
        weights["roles"] = self.roles.weight.detach().clone()
        for part in PARTS:
            for index, layer in enumerate(getattr(self, part)):
                weights |= prefixed(f"{part}.{index}", layer.rounded(int8=self.int8))
        return document, {name: x.cpu().numpy() for name, x in weights.items()}

    @staticmethod
    def from_state(
        document: Mapping[str, Any], arrays: Mapping[str, np.ndarray], markers: Markers, device: torch.device
    ) -> Encoder:
        """A frozen encoder, which shares the arrays' memory."""
        weights = {name: torch.from_numpy(np.require(x, requirements="W")) for name, x in arrays.items()}
        architecture, depths = Architecture(**document["architecture"]), document["depths"]
        encoder = Encoder(
            Tokenizer.from_str(document["tokenizer"]),
            markers,
            Embeddings(under("embeddings", weights), architecture),
            {x: [Layer(under(f"{x}.{n}", weights), architecture) for n in range(depths[x])] for x in PARTS},
            weights["roles"],
            architecture,
            merges=depths["merges"],
            int8=document["int8"],
            source=document["source"],
        )
        return encoder.freeze().to(device)

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        return tokenize(texts, self.tokenizer, self.markers)

    @torch.no_grad()
    def read_trunk(self, texts: Sequence[Tokens]) -> list[Tensor]:
        """For each text, [tokens + 2, width]: its states between those of the opening and closing token."""
        return list(self._read_ids(texts, self.trunk).split(_lengths(texts).tolist())) if texts else []

    def read_top(self, texts: Sequence[Tokens], trunk: Sequence[Tensor]) -> list[Tensor]:
        """The top's states, in the shapes that `read_trunk` gave."""
        if not texts:
            return []
        states = self.read_top_packed(texts, torch.cat(list(trunk)))
        return list(states.split(_lengths(texts).tolist()))

    def read_top_packed(self, texts: Sequence[Tokens], trunk: Tensor) -> Tensor:
        """[all tokens + 2 * texts, width] to the same, with the texts end to end."""
        states = trunk.float() + self.roles(self._framed([text.roles for text in texts], 0, 0))
        if not self.depths.merges:
            return self._read_top(states, _lengths(texts))
        starts = [group_starts(text.roles) for text in texts]
        is_start = torch.from_numpy(np.concatenate(starts)).to(self.device)
        means = _means(states, is_start.nonzero()[:, 0])
        read = self._read_top(means, np.array([own.sum() for own in starts]))
        return read.index_select(0, is_start.cumsum(0) - 1)

    def embed_words(self, words: Sequence[str]) -> Tensor:
        """[words, width]: the mean input embedding of each word's tokens."""
        pieces = [tokens.ids for tokens in self.tokenize(words)]
        vectors = self.embeddings.look_up(torch.from_numpy(np.concatenate(pieces)).to(self.device))
        return _means(vectors, torch.tensor([0, *map(len, pieces[:-1])], device=self.device).cumsum(0))

    @torch.no_grad()
    def read_words(self, words: Sequence[str]) -> Tensor:
        """[words, width]: each word read alone, by layers that are never tuned."""
        tokens = self.tokenize(words)
        lengths = torch.from_numpy(_lengths(tokens)).to(self.device)
        return _means(self._read_ids(tokens, [*self.trunk, *self.word_top]), lengths.cumsum(0) - lengths)

    def _framed(self, rows: Sequence[np.ndarray], opening: int, closing: int) -> Tensor:
        before, after = np.array([opening]), np.array([closing])
        joined = np.concatenate([part for row in rows for part in (before, row, after)], dtype=np.int64)
        return torch.from_numpy(joined).to(self.device)

    def _read_ids(self, texts: Sequence[Tokens], layers: Iterable[nn.Module]) -> Tensor:
        def read(ids: Tensor, places: Tensor, runs: Runs) -> Tensor:
            return _through(layers, self.embeddings(ids, places), runs)

        ids = self._framed([text.ids for text in texts], *self.frame)
        return read_in_windows(ids, _lengths(texts), self.window, read)

    def _read_top(self, states: Tensor, lengths: np.ndarray) -> Tensor:
        """Without gradients, a top that is being tuned reads as it will once it is saved."""
        top = self.top if self.is_frozen or torch.is_grad_enabled() else self._frozen(self.top)
        if any(isinstance(layer.up, Linear) and layer.up.weight.requires_grad for layer in top):
            states = states.to(training_dtype(self.device))
        return read_in_windows(
            states, lengths, self.window, lambda x, _, runs: _through(top, x, runs)
        ).float()

    def _frozen(self, layers: Iterable[Any]) -> nn.ModuleList:
        return nn.ModuleList(layer.frozen(int8=self.int8) for layer in layers)


def _lengths(texts: Sequence[Tokens]) -> np.ndarray:
    return np.array([len(text) + 2 for text in texts], dtype=np.int64)


def _through(layers: Iterable[nn.Module], states: Tensor, runs: Runs) -> Tensor:
    return reduce(lambda below, layer: layer(below, runs), layers, states)


def _means(rows: Tensor, starts: Tensor) -> Tensor:
    """The mean of each stretch of rows. Unlike `index_add`, this adds in a fixed order on CUDA too."""
    sums = nn.functional.embedding_bag(torch.arange(len(rows), device=rows.device), rows, starts, mode="sum")
    return sums / starts.diff(append=starts.new_tensor([len(rows)])).clamp(min=1)[:, None]
