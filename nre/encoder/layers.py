"""A transformer's layers, run on sequences that lie end to end, with no padding."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn
from transformers.activations import ACT2FN

from nre.encoder.int8 import Int8Linear

# A length, and how many sequences in a row have it.
Runs = Sequence[tuple[int, int]]


def layers_of(transformer: Any) -> nn.ModuleList:
    return next(module for module in transformer.modules() if isinstance(module, nn.ModuleList))


def runs_of(lengths: Sequence[int]) -> Runs:
    return [(length, len(list(run))) for length, run in groupby(lengths)]


class Layer:
    """A BERT layer with the weights that `source` has now. In floats, gradients reach them."""

    def __init__(self, source: nn.Module, config: Any, *, int8: bool) -> None:
        def linear(*parts: nn.Linear) -> Callable[[Tensor], Tensor]:
            weight, bias = torch.cat([x.weight for x in parts]), torch.cat([x.bias for x in parts])
            return (
                Int8Linear(weight, bias) if int8 else partial(nn.functional.linear, weight=weight, bias=bias)
            )

        query, key, value, *others = (part for part in source.modules() if isinstance(part, nn.Linear))
        self.project = linear(query, key, value)
        self.mix, self.up, self.down = map(linear, others)
        self.norms = [part for part in source.modules() if isinstance(part, nn.LayerNorm)]
        self.heads = config.num_attention_heads
        self.activation = ACT2FN[getattr(config, "hidden_act", None) or config.activation]

    def __call__(self, states: Tensor, runs: Runs) -> Tensor:
        """[tokens, width] to the same."""
        parts = self.project(states).split([length * count for length, count in runs])
        attended = torch.cat([self._attend(part, *run) for part, run in zip(parts, runs, strict=True)])
        states = self.norms[0](self.mix(attended).add_(states))
        return self.norms[1](self.down(self.activation(self.up(states))).add_(states))

    def _attend(self, projected: Tensor, length: int, count: int) -> Tensor:
        query, key, value = projected.view(count, length, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(query, key, value)
        return mixed.transpose(1, 2).reshape(count * length, -1)
