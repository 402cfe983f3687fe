"""Pretraining Find and And_Ordered on synthetic samples."""

import random
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from nre.modules.executor import Modules
from nre.modules.phrases import LookUp
from nre.modules.reading import Reading
from nre.training.modules.synthetic import FindSamples, Sample, ordered_samples

WINDOWS = 400
GAPS = 2000
PRIOR_SPREAD = 0.3


def pretrain_modules(modules: Modules, readings: Sequence[Reading], look_up: LookUp, seed: int) -> None:
    rng = random.Random(seed)
    _fit(modules.find.weights, FindSamples(readings, look_up, rng).draw(WINDOWS))
    _fit(modules.ordered.weights, ordered_samples(readings, GAPS, rng))


def _fit(weights: nn.Parameter, samples: Iterable[Sample]) -> None:
    """Logistic regression that keeps to the starting weights where the samples say nothing."""
    drawn = list(samples)
    if not drawn:
        return
    features = torch.from_numpy(np.array([row for row, _ in drawn])).to(weights)
    targets = torch.tensor([is_match for _, is_match in drawn]).to(weights)
    prior = weights.detach().clone()
    optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        total = nn.functional.binary_cross_entropy_with_logits(features @ weights, targets, reduction="sum")
        total = total + (weights - prior).square().sum() / (2 * PRIOR_SPREAD**2)
        total.backward()
        return total

    optimizer.step(loss)
