"""Linear layers in whole numbers, for reading texts without training.

Each token is rounded on its own scale and sums of whole numbers are exact, so a token's result does not
depend on what else is in its batch.
"""

from functools import cache

import torch
from torch import Tensor, nn

# Weights have seven bits, since AVX2 adds pairs of products in sixteen and would saturate.
WEIGHT_STEPS, INPUT_STEPS, ZERO = 63, 127, 128


@cache
def has_kernel() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


class Int8Linear:
    """Without an x86 processor, the same whole numbers are multiplied as floats."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self.bias = bias.detach()
        self.steps = weight.detach().abs().amax(1).clamp(min=1e-12) / WEIGHT_STEPS
        self.weight = (weight.detach() / self.steps[:, None]).round()
        self.is_packed = weight.is_cpu and has_kernel()
        if self.is_packed:
            self.zeros = torch.zeros(len(weight), dtype=torch.long)
            self.weight = torch.ops.onednn.qlinear_prepack(self.weight.to(torch.int8), None)

    def __call__(self, inputs: Tensor) -> Tensor:
        """[tokens, inputs] to [tokens, outputs]."""
        largest = torch.maximum(inputs.amax(1, keepdim=True), -inputs.amin(1, keepdim=True))
        steps = largest.clamp_(min=1e-12) / INPUT_STEPS
        rounded = (inputs * (1 / steps)).add_(ZERO + 0.5).to(torch.uint8)
        if self.is_packed:
            operands = rounded, 1.0, ZERO, self.weight, self.steps, self.zeros, None
            sums = torch.ops.onednn.qlinear_pointwise(*operands, 1.0, 0, torch.float32, "none", [], "")
        else:
            sums = nn.functional.linear(rounded.float() - ZERO, self.weight) * self.steps
        return sums.mul_(steps).add_(self.bias)
