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
        self.data, self.config, self.softmax = data, config, run.single_label
        self.weights, self.bias = (
            nn.Parameter(torch.zeros(features, len(run.prior))),
            nn.Parameter(torch.tensor(run.prior)),
        )

    def _arrays(self) -> tuple[np.ndarray, np.ndarray]:
        weights, bias = (x.detach().cpu().numpy().copy() for x in (self.weights * self.paces, self.bias))
        # A softmax ignores what all classes share, and a weight should say how much a feature favours one.
        return weights - weights.mean(1, keepdims=True) * self.softmax, bias


class LinearView(TrainedView):
    @abstractmethod
    def read(self, rows: np.ndarray) -> csr_array | np.ndarray:
        """The features of these texts, as the view would find them now."""

    @torch.no_grad()
    def logits(self, rows: np.ndarray) -> np.ndarray:
        return self.read(rows) @ (self.weights * self.paces).numpy() + self.bias.detach().numpy()

    @torch.no_grad()
    def add_ridge(self, rows: np.ndarray, targets: np.ndarray) -> None:
        """Labels last. Training soon knows a few labelled texts by heart, and they then stop teaching."""
        config = self.config
        ridge = Ridge(config.ridge_penalty, tol=1e-3).fit(self.read(rows), targets - targets.mean(0))
        # With two or three examples a label, it would favour the labels that chance gave more.
        weight = float(np.interp(np.median(targets.sum(0)), config.ridge_examples, (0, config.ridge_weight)))
        self.weights.add_(weight * torch.from_numpy(ridge.coef_.T).reshape(self.weights.shape) / self.paces)
        self.bias.add_(weight * torch.as_tensor(ridge.intercept_))


class TrainedNgrams(LinearView):
    def __init__(self, data: TrainingSet, run: Distillation, config: HeadsConfig) -> None:
        super().__init__(data, data.ngrams.shape[1], run, config)
        self.rate, self.paces = config.ngram_rate, naive_bayes_paces(data, run, config)

    def forward(self, rows: np.ndarray | None) -> Tensor:
        matrix = self.data.ngrams if rows is None else self.data.ngrams[rows]
        if self.training:
            matrix.data = nn.functional.dropout(
                torch.from_numpy(matrix.data), self.config.ngram_dropout
            ).numpy()
        return _SparseProduct.apply(matrix, self.weights * self.paces) + self.bias

    def read(self, rows: np.ndarray) -> csr_array:
        return self.data.ngrams[rows]

    def view(self) -> NgramView:
        return NgramView(self.data.table, *self._arrays(), self.softmax)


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

    def forward(self, rows: np.ndarray | None) -> Tensor:
        features = self.features if rows is None else self.features[rows]
        return (
            nn.functional.dropout(features, self.config.pooled_dropout, self.training) @ self.weights
            + self.bias
        )

    def read(self, rows: np.ndarray) -> np.ndarray:
        return (self.standardise(self.data.pool(rows)) if self.is_tuned else self.features[rows]).numpy()

    def view(self) -> EncoderView:
        centre = self.centre.numpy()
        lengths = np.full(len(centre), len(centre) ** -0.5, dtype=np.float32)
        return EncoderView(
            Head(*self._arrays(), np.array(self.softmax), centre, np.ones_like(centre), lengths)
        )


class TrainedVectors(TrainedView):
    def __init__(self, data: TrainingSet, run: Distillation, config: HeadsConfig) -> None:
        assert data.vectors is not None
        super().__init__(data, config.hidden, run, config)
        self.rate, self.features = config.hidden_rate, data.vectors.flatten(1)
        self.hidden = nn.Linear(self.features.shape[1], config.hidden)

    def forward(self, rows: np.ndarray | None) -> Tensor:
        features, dropout = self.features if rows is None else self.features[rows], self.config.pooled_dropout
        hidden = self.hidden(nn.functional.dropout(features, dropout, self.training)).relu()
        return nn.functional.dropout(hidden, dropout, self.training) @ self.weights + self.bias

    def view(self) -> VectorView:
        assert self.data.vector_table is not None
        hidden, bias = (x.detach().numpy().T.copy() for x in (self.hidden.weight, self.hidden.bias))
        return VectorView(
            self.data.vector_table,
            Head(*self._arrays(), np.array(self.softmax), hidden=hidden, hidden_bias=bias),
        )


def train_heads(
    views: Sequence[TrainedView],
    shares: Sequence[float],
    run: Distillation,
    steps: int,
    rng: np.random.Generator,
    adviser: np.ndarray | None = None,
) -> Work[None]:
    """Each view imitates the teacher of their sum, and so learns from the others.

    An `adviser` has a stronger student's logits for all texts, which then stand in for this one's.
    """
    config = views[0].config

    def combined(logits: Sequence[Tensor]) -> Tensor:
        return torch.stack([share * own for share, own in zip(shares, logits, strict=True)]).sum(0)

    @torch.no_grad()
    def opinion(rows: np.ndarray | None = None) -> np.ndarray:
        if adviser is not None:
            return adviser.copy() if rows is None else adviser[rows]
        return combined([view.eval()(rows) for view in views]).numpy()

    def forward(rows: np.ndarray) -> Outputs:
        logits = [view.train()(rows) for view in views]
        return Outputs([*logits, combined(logits)] if len(views) > 1 else logits, opinion(rows))

    groups = [
        {"params": [x for x in view.parameters() if x is not view.bias], "lr": view.rate} for view in views
    ]
    groups.append({"params": [view.bias for view in views], "lr": config.ngram_rate})
    optimizer = torch.optim.Adam(groups, betas=(0.9, 0.99), eps=1e-4, fused=True)
    weights = run.sample_weights(config.label_share)
    batches = list(rng.choice(len(weights), (steps, min(config.batch, len(weights))), p=weights))
    yield from run.train(forward, Schedule(optimizer, batches, warm_up=0, hold=0.5), opinion)
    run.opinions = opinion()
