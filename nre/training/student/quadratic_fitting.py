"""Fitting the quadratic reader in closed form, by kernel ridge regression.

The solution has a weight for each text. These are summed into the reader's matrices, so that a model
holds no single text's states.
"""

import torch
from torch import Tensor

from nre.student.quadratic import QuadraticReader

RIDGE = 0.5
# From a least-squares estimate of a probability to logits.
STEEPNESS = 8.0
# The kernel's memory grows with the square of this.
MOST_TEXTS = 12_000


@torch.no_grad()
def fit_quadratic(reader: QuadraticReader, pooled: Tensor, targets: Tensor) -> None:
    """`pooled` is [texts, pools * width], and `targets` are the probabilities [texts, classes]."""
    pooled, targets = pooled[:MOST_TEXTS], targets[:MOST_TEXTS]
    reader.centre.copy_(pooled.mean(0))
    reader.spread.copy_(pooled.std(0).clamp(min=1e-3))
    features = reader.features(pooled)
    reader.axes.copy_(torch.linalg.eigh(features.T @ features).eigenvectors[:, -reader.axes.shape[1] :])
    main = torch.nn.functional.normalize(features @ reader.axes)

    kernel = (main @ main.T).square_().addmm_(features, features.T)
    kernel.diagonal().add_(RIDGE)
    usual = targets.mean(0)
    shares = torch.cholesky_solve(STEEPNESS * (targets - usual), torch.linalg.cholesky(kernel))
    reader.bias.copy_(STEEPNESS * (usual - 0.5))
    reader.weight.copy_(shares.T @ features)
    reader.forms.copy_(torch.stack([main.T * own @ main for own in shares.T]))
