"""Linear maps: in floats for training, and in whole numbers for reading.

In whole numbers each token is rounded on its own scale and the sums are exact, so a token's result does
not depend on what else is in its batch.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

# Weights have seven bits, since AVX2 adds pairs of products in sixteen and would saturate.
WEIGHT_STEPS = 63
# The bytes that end a rounded row of inputs. Their weights are zero.
ROW_TAIL = 8
# oneDNN compiles and keeps a kernel for each number of rows, so larger numbers are rounded up.
FEW_ROWS, ROW_GRAIN = 64, 8


@cache
def has_int8_kernel() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


def round_rows(matrix: Tensor, most: int) -> tuple[Tensor, Tensor]:
    """Whole numbers up to `most` [rows, columns], and the size of each row's step [rows]."""
    steps = matrix.abs().amax(1).clamp(min=1e-12) / most
    return (matrix / steps[:, None]).round_().to(torch.int8), steps


class Linear(nn.Module):
    """Multiplies in the precision of its inputs.

    `smoothing` [inputs] matters only once the map is rounded: the inputs are multiplied by it and the
    weights divided, so that a few large inputs do not set the scale for all (SmoothQuant).
    """

    smoothing: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor, smoothing: Tensor | None = None) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(weight.float()), nn.Parameter(bias.float())
        self.register_buffer("smoothing", smoothing)

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs, self.weight.to(inputs.dtype), self.bias.to(inputs.dtype))

    def rounded(self, *, int8: bool) -> dict[str, Tensor]:
        """The weights as a model folder holds them: in whole numbers, or else in half precision."""
        weight, bias = self.weight.detach(), self.bias.detach().clone()
        if not int8:
            return {"weight": weight.half(), "bias": bias}
        smoothing = {} if self.smoothing is None else {"smoothing": self.smoothing}
        weight, steps = round_rows(weight / smoothing.get("smoothing", 1), WEIGHT_STEPS)
        return {"weight": weight, "steps": steps, "bias": bias} | smoothing


class Int8Linear(nn.Module):
    """Where there is no int8 kernel, as on ARM and CUDA, the rounded weights are multiplied as floats."""

    weight: Tensor
    steps: Tensor
    bias: Tensor
    smoothing: Tensor | None

    def __init__(self, weight: Tensor, steps: Tensor, bias: Tensor, smoothing: Tensor | None = None) -> None:
        super().__init__()
        for name, tensor in {"weight": weight, "steps": steps, "bias": bias, "smoothing": smoothing}.items():
            self.register_buffer(name, tensor)
        self._prepared: dict[torch.device, tuple[Tensor, ...]] = {}

    def forward(self, inputs: Tensor) -> Tensor:
        """[tokens, inputs] to [tokens, outputs]."""
        if self.smoothing is not None:
            inputs = inputs * self.smoothing
        is_whole = inputs.is_cpu and has_int8_kernel()
        if (prepared := self._prepared.get(inputs.device)) is None:
            prepared = self._prepared[inputs.device] = self._prepare(is_whole=is_whole)
        if not is_whole:
            return nn.functional.linear(inputs, *prepared)
        *weights, totals, bias = prepared
        # In one pass, a row becomes bytes, followed by its step and its least value as floats.
        rounded = torch.ops.quantized.embedding_bag_byte_prepack.default(inputs)
        spare = -len(rounded) % ROW_GRAIN if len(rounded) > FEW_ROWS else 0
        padded = nn.functional.pad(rounded, (0, 0, 0, spare)) if spare else rounded
        sums = torch.ops.onednn.qlinear_pointwise.default(
            padded, 1.0, 0, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )[: len(rounded)]
        scales = rounded[:, -ROW_TAIL:].clone(memory_format=torch.contiguous_format).view(torch.float32)
        return torch.addcmul(bias, sums, scales[:, :1], out=sums).addcmul_(totals, scales[:, 1:])

    def _prepare(self, *, is_whole: bool) -> tuple[Tensor, ...]:
        if not is_whole:
            return self.weight * self.steps[:, None], self.bias
        packed = torch.ops.onednn.qlinear_prepack(nn.functional.pad(self.weight, (0, ROW_TAIL)), None)
        zero_points = torch.zeros(len(self.steps), dtype=torch.long)
        return packed, self.steps, zero_points, self.weight.sum(1) * self.steps, self.bias

    def rounded(self, *, int8: bool) -> dict[str, Tensor]:
        return dict(self.named_buffers())

    def __getstate__(self) -> dict[str, Any]:
        """oneDNN's packed weights cannot be copied."""
        return self.__dict__ | {"_prepared": {}}
