"""BERT's embeddings and layer, run on sequences that lie end to end, with no padding."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from nre.encoder.linear import Int8Linear, Linear, round_rows

Weights = Mapping[str, Tensor]
# A length, and how many sequences in a row have it.
Runs = Sequence[tuple[int, int]]

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": functional.gelu,
    "relu": functional.relu,
    **dict.fromkeys(("silu", "swish"), functional.silu),
    **dict.fromkeys(
        ("gelu_new", "gelu_fast", "gelu_pytorch_tanh"), partial(functional.gelu, approximate="tanh")
    ),
}


@dataclass(frozen=True)
class Architecture:
    """What the weights' shapes do not tell. `epsilon` is that of layer normalisation."""

    heads: int
    activation: str
    epsilon: float


def under(prefix: str, weights: Weights) -> dict[str, Tensor]:
    """The weights named `prefix.*`, without the prefix."""
    return {name[len(prefix) + 1 :]: x for name, x in weights.items() if name.startswith(f"{prefix}.")}


def prefixed(prefix: str, weights: Weights) -> dict[str, Tensor]:
    return {f"{prefix}.{name}": x for name, x in weights.items()}


class Norm(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, epsilon: float) -> None:
        super().__init__()
        self.weight, self.bias = (nn.Parameter(x.float().clone()) for x in (weight, bias))
        self.epsilon = epsilon

    def forward(self, states: Tensor) -> Tensor:
        return functional.layer_norm(states, self.weight.shape, self.weight, self.bias, self.epsilon)

    def rounded(self, *, int8: bool) -> dict[str, Tensor]:
        return {name: x.clone() for name, x in self.state_dict().items()}


class Embeddings(nn.Module):
    """Token `i` has the vector `words[i] * steps[i]`."""

    words: Tensor
    steps: Tensor
    positions: Tensor
    token_type: Tensor

    def __init__(self, weights: Weights, architecture: Architecture) -> None:
        super().__init__()
        self.register_buffer("words", weights["words"])
        self.register_buffer("steps", weights.get("steps", torch.ones(len(self.words))))
        self.register_buffer("positions", weights["positions"])
        self.register_buffer("token_type", weights["token_type"])
        self.norm = Norm(**under("norm", weights), epsilon=architecture.epsilon).requires_grad_(False)

    def round(self) -> None:
        self.words, self.steps = round_rows(self.words.float(), 127)

    def look_up(self, ids: Tensor) -> Tensor:
        return self.words.index_select(0, ids).float().mul_(self.steps[ids, None])

    def mean(self) -> Tensor:
        blocks = zip(self.steps.split(4096), self.words.split(4096), strict=True)
        return torch.stack([steps @ words.float() for steps, words in blocks]).sum(0) / len(self.words)

    def forward(self, ids: Tensor, places: Tensor) -> Tensor:
        """[tokens] and each token's place in its sequence to [tokens, width]."""
        return self.norm(self.look_up(ids).add_(self.token_type).add_(self.positions.index_select(0, places)))


class Layer(nn.Module):
    """`project` gives queries, keys and values side by side, and `mix` joins the heads."""

    def __init__(self, weights: Weights, architecture: Architecture) -> None:
        super().__init__()
        linear = Int8Linear if "project.steps" in weights else Linear
        self.project, self.mix, self.up, self.down = (
            linear(**under(name, weights)) for name in ("project", "mix", "up", "down")
        )
        self.mix_norm, self.down_norm = (
            Norm(**under(name, weights), epsilon=architecture.epsilon) for name in ("mix_norm", "down_norm")
        )
        self.architecture = architecture

    def forward(self, states: Tensor, runs: Runs) -> Tensor:
        """[tokens, width] to the same."""
        # Attention's gradient is several times slower in bfloat16.
        parts = self.project(states).float().split([length * count for length, count in runs])
        attended = torch.cat([self._attend(part, *run) for part, run in zip(parts, runs, strict=True)])
        states = self.mix_norm(self.mix(attended.to(states.dtype)).add_(states))
        activation = ACTIVATIONS[self.architecture.activation]
        return self.down_norm(self.down(activation(self.up(states))).add_(states))

    def rounded(self, *, int8: bool) -> dict[str, Tensor]:
        """The weights as a model folder holds them."""
        parts: dict[str, Any] = dict(self.named_children())
        weights: dict[str, Tensor] = {}
        for name, part in parts.items():
            weights |= prefixed(name, part.rounded(int8=int8))
        return weights

    def frozen(self, *, int8: bool) -> Layer:
        return Layer(self.rounded(int8=int8), self.architecture).requires_grad_(False)

    def _attend(self, projected: Tensor, length: int, count: int) -> Tensor:
        heads = self.architecture.heads
        query, key, value = projected.view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value)
        return mixed.transpose(1, 2).reshape(count * length, -1)
