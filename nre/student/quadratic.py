"""A sentence reader that also weighs pairs of features, such as the kinds of two marked words together."""

import numpy as np
import torch
from torch import Tensor, nn

from nre.student.sentence import SentenceReader
from nre.text.markers import Markers

AXES = 256
# Beside the marked parts of a text, its whole says little.
WHOLE_WEIGHT = 0.4


class QuadraticReader(SentenceReader):
    """A linear layer over standardised pools, plus a quadratic form a class over their main axes."""

    def __init__(self, width: int, markers: Markers, label_count: int, *, single_label: bool) -> None:
        super().__init__(width, markers, label_count, single_label=single_label)
        classes, size = self.weight.shape
        axes = min(AXES, size)
        self.width = width
        self.centre, self.spread = nn.Parameter(torch.zeros(size)), nn.Parameter(torch.ones(size))
        self.axes = nn.Parameter(torch.zeros(size, axes))
        self.forms = nn.Parameter(torch.zeros(classes, axes, axes))
        self.requires_grad_(False)

    def forward(self, pooled: Tensor) -> Tensor:
        features = self.features(pooled)
        main = nn.functional.normalize(features @ self.axes)
        return super().forward(features) + (main @ self.forms * main).sum(2).T

    def features(self, pooled: Tensor) -> Tensor:
        """[texts, pools * width], each of length 1."""
        return (pooled - self.centre) * self._scales(pooled)

    def by_pool(self, states: Tensor, shares: np.ndarray, label: int) -> Tensor:
        pooled = (torch.from_numpy(shares).to(states) @ states).flatten()
        scales = self._scales(pooled[None])[0]
        main = (pooled - self.centre) * scales @ self.axes
        pairs = self.axes @ (self.forms[label] @ main) / (main @ main).clamp(min=1e-12)
        slopes = ((self.weight[label] + pairs) * scales).view(-1, self.width)
        return slopes @ states.T - (slopes * self.centre.view_as(slopes)).sum(1, keepdim=True)

    def _scales(self, pooled: Tensor) -> Tensor:
        lengths = ((pooled - self.centre) / self.spread).unflatten(1, (-1, self.width)).norm(dim=2)
        weights = lengths.new_ones(lengths.shape[1])
        weights[0] = WHOLE_WEIGHT
        factors = weights / weights.norm() / lengths.clamp(min=1e-6)
        return factors.repeat_interleave(self.width, 1) / self.spread
