"""Tuning the top: its own weights, or low-rank adapters beside them (LoRA, Hu et al. 2021).

Beside adapters the pretrained weights need no gradient, and are multiplied in int8 both ways.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from nre.encoder.linear import Int8Linear, Linear
from nre.encoder.transformer import Encoder

USUAL_WIDTH = 384
# Adapters have few weights, which learn this many times as fast as a layer's own would.
RANK, PACE = 32, 5
# Rounding treats a range near 1e-8 as none, and gradients can be that small.
GRADIENT_SCALE = 2.0**20


class _Product(torch.autograd.Function):
    """A fixed linear map, whose gradient is another."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, there: nn.Module, back: nn.Module) -> Tensor:
        context.back = back
        return there(inputs).detach()  # A view could not be added to in place.

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.back(gradient), None, None


class Adapter(nn.Module):
    """A linear map whose weights are those of `base` plus `up @ down`."""

    def __init__(self, base: Linear, *, int8: bool) -> None:
        super().__init__()
        weight = base.weight.detach()
        outputs, inputs = weight.shape
        self.base, self.int8 = base.requires_grad_(False), int8
        self.down = nn.Parameter((torch.randn(RANK, inputs) / inputs**0.5).to(weight.device))
        self.up = nn.Parameter(weight.new_zeros(outputs, RANK))
        if int8:
            scale = weight.new_full([outputs], GRADIENT_SCALE)
            back = Linear(weight.T.contiguous(), weight.new_zeros(inputs), scale)
            self.there, self.back = (Int8Linear(**x.rounded(int8=True)) for x in (base, back))

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = _Product.apply(inputs, self.there, self.back) if self.int8 else self.base(inputs)
        return outputs.addmm_(inputs @ self.down.T, self.up.T)

    def merged(self) -> Linear:
        base = self.base
        return Linear(base.weight.addmm(self.up, self.down).detach(), base.bias.detach(), base.smoothing)

    def rounded(self, *, int8: bool) -> dict[str, Tensor]:
        return self.merged().rounded(int8=int8)


@contextmanager
def adapted(encoder: Encoder) -> Iterator[None]:
    """Within it, the top's linear maps are adapters. What they learn is then added to the weights."""
    adapters = [
        (layer, name, Adapter(part, int8=encoder.int8))
        for layer in encoder.top
        for name, part in layer.named_children()
        if isinstance(part, Linear)
    ]
    for layer, name, adapter in adapters:
        setattr(layer, name, adapter)
    try:
        yield
    finally:
        for layer, name, adapter in adapters:
            setattr(layer, name, adapter.merged())


def top_rate(encoder: Encoder, rate: float) -> float:
    """The learning rate for this top. A wider encoder than the usual is more easily wrecked."""
    narrowness = min(USUAL_WIDTH / encoder.width, 1)
    return rate * narrowness * (PACE if isinstance(encoder.top[0].up, Adapter) else narrowness)
