"""The views' own weights, trained on features that stay fixed."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from scipy.special import logit
from sklearn.linear_model import Ridge
from torch import Tensor, nn

from nre.student.encoder_view import EncoderView
from nre.student.head import Head
from nre.student.ngrams import NgramView
from nre.student.student import View
from nre.student.vectors import VectorView
from nre.training.config import HeadsConfig
from nre.training.stages import Work
from nre.training.student.distillation import Distillation, Outputs, Schedule
from nre.training.student.training_set import TrainingSet


class _SparseProduct(torch.autograd.Function):
    """scipy multiplies sparse rows several times as fast as torch does on a CPU."""

    @staticmethod
    def forward(context: Any, rows: csr_array, weights: Tensor) -> Tensor:
        context.rows = rows
        return torch.from_numpy(rows @ weights.detach().numpy())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, torch.from_numpy(context.rows.T @ gradient.numpy())


class TrainedView(nn.Module):
    """Gives logits [rows, classes] for rows of the training set, with dropout in training mode.

    The weights that count are `weights` times `paces`, so each has a learning rate of its own.
    """

    rate: float
    paces: Tensor | float = 1.0

    def __init__(self, data: TrainingSet, features: int, run: Distillation, config: HeadsConfig) -> None:
        super().__init__()
        self.data, self.config, self.softmax, self.rng = data, config, run.single_label, run.rng
        self.weights, self.bias = (
            nn.Parameter(torch.zeros(features, len(run.prior))),
            nn.Parameter(torch.tensor(run.prior)),
        )

    @torch.no_grad()
    def logits(self, rows: np.ndarray | None) -> np.ndarray:
        """As the view would give them if it were saved now."""
        return self.eval()(rows).numpy()

    @abstractmethod
    def view(self) -> View: ...

    def _dropout(self, features: Tensor, share: float) -> Tensor:
        """numpy draws a mask three times as fast as torch does on a CPU."""
        if not self.training:
            return features
        draws = torch.from_numpy(self.rng.random(features.shape, np.float32))
        return features * draws.gt_(share).div_(1 - share)

    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return (self.weights * self.paces).detach().numpy(), self.bias.detach().numpy().copy()

    def _centred_arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """A softmax ignores what all classes share, and a weight should say what favours one."""
        weights, bias = self._arrays()
        return weights - weights.mean(1, keepdims=True) * self.softmax, bias


class LinearView(TrainedView):
    """A ridge regression on the labels is added to the trained weights.

    Training soon knows a few labelled texts by heart, and they then stop teaching. The regression leans on
    each feature in proportion to its `emphasis`.
    """

    emphasis: np.ndarray | float = 1.0
    _ridge: tuple[np.ndarray | float, np.ndarray | float] = 0.0, 0.0

    @abstractmethod
    def read(self, rows: np.ndarray | None) -> csr_array | np.ndarray:
        """The features of these texts, as the view would find them now."""

    def logits(self, rows: np.ndarray | None) -> np.ndarray:
        weights, bias = self._arrays()
        return self.read(rows) @ weights + bias

    def fit_ridge(self, run: Distillation, share: float = 1.0) -> None:
        config, targets = self.config, run.targets[run.labelled].numpy()
        if not (share and run.corpus.is_measured):
            return
        features = self.read(np.flatnonzero(run.labelled)) * self.emphasis
        unit = float((features**2).sum() / len(targets)) or 1.0
        ridge = Ridge(config.ridge_penalty * unit, tol=1e-3).fit(features, targets - targets.mean(0))
        # With two or three examples a label, it would favour the labels that chance gave more.
        weight = float(np.interp(np.median(targets.sum(0)), config.ridge_examples, (0, config.ridge_weight)))
        # Even so few are worth more than noisy rules.
        noise = float(np.interp(run.expectations.precision, config.noisy_precisions, (1, 0)))
        weight = max(weight, noise * config.noisy_ridge_weight)
        # Under a softmax one class rises and its rival falls. A sigmoid has one logit for both.
        weight *= share * (1 if self.softmax else 2)
        self._ridge = weight * np.atleast_2d(ridge.coef_ * self.emphasis).T, weight * ridge.intercept_

    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        weights, bias = super()._arrays()
        return weights + self._ridge[0], bias + self._ridge[1]


class TrainedNgrams(LinearView):
    def __init__(self, data: TrainingSet, run: Distillation, config: HeadsConfig) -> None:
        super().__init__(data, data.ngrams.shape[1], run, config)
        self.rate, self.paces = config.ngram_rate, naive_bayes_paces(data, run, config)
        # The hits show which n-grams tell labels apart, and a few labels could not.
        self.emphasis = self.paces.amax(1).numpy()

    def forward(self, rows: np.ndarray) -> Tensor:
        matrix = self.data.ngrams[rows]
        matrix.data = self._dropout(torch.from_numpy(matrix.data), self.config.ngram_dropout).numpy()
        return _SparseProduct.apply(matrix, self.weights * self.paces) + self.bias

    def read(self, rows: np.ndarray | None) -> csr_array:
        return self.data.ngrams if rows is None else self.data.ngrams[rows]

    def view(self) -> NgramView:
        return NgramView(self.data.table, *self._centred_arrays(), self.softmax)


def naive_bayes_paces(data: TrainingSet, run: Distillation, config: HeadsConfig) -> Tensor:
    """[n-grams, classes]: a weight moves faster the more its n-gram's counts tell, as in NBSVM."""
    known, prior = data.corpus.known, config.pace_prior_texts
    rows = np.flatnonzero(run.allowed & (run.labelled | known.any(1)))
    present, known = data.ngrams[rows].sign().T, known[rows].astype(np.float32)
    shares = (known.sum(0) + 1) / (len(rows) + 2)
    ratios = logit((present @ known + prior * shares) / (present.sum(1)[:, None] + prior)) - logit(shares)
    telling = np.maximum(ratios, -config.pace_against * ratios)
    telling = np.column_stack([telling, telling.mean(1)]) if run.single_label else telling
    return torch.from_numpy(config.least_pace + config.pace_gain * telling).float()


class TrainedEncoder(LinearView):
    def __init__(self, data: TrainingSet, run: Distillation, config: HeadsConfig) -> None:
        assert data.pooled is not None
        super().__init__(data, data.pooled[0].numel(), run, config)
        self.rate, self.centre = config.pooled_rate, data.pooled.mean(0)
        self.features, self.is_tuned = self.standardise(data.pooled), False

    def standardise(self, pooled: Tensor) -> Tensor:
        centred = pooled - self.centre.to(pooled.device)
        return nn.functional.normalize(centred, dim=2).flatten(1) / len(self.centre) ** 0.5

    def forward(self, rows: np.ndarray) -> Tensor:
        return self._dropout(self.features[rows], self.config.pooled_dropout) @ self.weights + self.bias

    def read(self, rows: np.ndarray | None) -> np.ndarray:
        if self.is_tuned:
            return self.standardise(
                self.data.pool(np.arange(len(self.features)) if rows is None else rows)
            ).numpy()
        return (self.features if rows is None else self.features[rows]).numpy()

    def view(self) -> EncoderView:
        centre = self.centre.numpy()
        lengths = np.full(len(centre), len(centre) ** -0.5, dtype=np.float32)
        return EncoderView(
            Head(*self._centred_arrays(), np.array(self.softmax), centre, np.ones_like(centre), lengths)
        )


class TrainedVectors(TrainedView):
    def __init__(self, data: TrainingSet, run: Distillation, config: HeadsConfig) -> None:
        assert data.vectors is not None
        super().__init__(data, config.hidden, run, config)
        self.rate, self.features = config.hidden_rate, data.vectors.flatten(1)
        self.hidden = nn.Linear(self.features.shape[1], config.hidden)

    def forward(self, rows: np.ndarray | None) -> Tensor:
        features, dropout = self.features if rows is None else self.features[rows], self.config.pooled_dropout
        hidden = self.hidden(self._dropout(features, dropout)).relu()
        return self._dropout(hidden, dropout) @ self.weights + self.bias

    def view(self) -> VectorView:
        assert self.data.vector_table is not None
        hidden, bias = (x.detach().numpy().T.copy() for x in (self.hidden.weight, self.hidden.bias))
        return VectorView(
            self.data.vector_table,
            Head(*self._centred_arrays(), np.array(self.softmax), hidden=hidden, hidden_bias=bias),
        )


def train_heads(
    views: Sequence[TrainedView],
    shares: Sequence[float],
    run: Distillation,
    steps: int,
    adviser: np.ndarray | None = None,
) -> Work[None]:
    """Each view imitates the teacher of their sum, and so learns from the others.

    An `adviser` has a stronger student's logits for all texts, which then stand in for this one's.
    """
    config = views[0].config

    def combined(logits: Sequence[Any]) -> Any:
        return sum(share * own for share, own in zip(shares, logits, strict=True))

    def opinion(rows: np.ndarray | None = None) -> np.ndarray:
        if adviser is not None:
            return adviser.copy() if rows is None else adviser[rows]
        return combined([view.logits(rows) for view in views])

    def forward(rows: np.ndarray) -> Outputs:
        logits = [view.train()(rows) for view in views]
        return Outputs([*logits, combined(logits)] if len(views) > 1 else logits, opinion(rows))

    groups = [
        {"params": [x for x in view.parameters() if x is not view.bias], "lr": view.rate} for view in views
    ]
    groups.append({"params": [view.bias for view in views], "lr": config.ngram_rate})
    optimizer = torch.optim.Adam(groups, betas=(0.9, 0.99), eps=1e-4, fused=True)
    weights = run.sample_weights(config.label_share)
    batches = list(run.rng.choice(len(weights), (steps, min(config.batch, len(weights))), p=weights))
    yield from run.train(forward, Schedule(optimizer, batches, warm_up=0, hold=0.5), opinion)
    run.opinions = opinion()
