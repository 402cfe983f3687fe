"""Hu et al.'s training loop: the student imitates a teacher that is rebuilt from it for every batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nre.distill import distillation_loss, imitation_rate
from nre.training.config import DistillationConfig, TrainConfig
from nre.training.corpus import Corpus
from nre.training.stages import Work
from nre.training.student.expectations import Expectations


class Outputs(NamedTuple):
    """For a batch: the logits of each view that trains, and the student's own, which the teacher projects."""

    trained: Sequence[Tensor]
    student: np.ndarray


@dataclass(frozen=True)
class Schedule:
    """`warm_up` and `hold` are the shares of the run in which the learning rate rises, and then stays.

    The teacher starts from the student's logits times `sharpness`.
    """

    optimizer: torch.optim.Optimizer
    batches: Sequence[np.ndarray]
    warm_up: float
    hold: float
    sharpness: float = 1.0

    def rate(self, step: int) -> float:
        done, left = (step + 1) / len(self.batches), 1 - step / len(self.batches)
        return min(done / max(self.warm_up, 1e-9), 1, left / (1 - self.warm_up - self.hold))


class Distillation:
    """One fold's training. `opinions` [texts, classes] has the student's latest logits for every text."""

    def __init__(
        self,
        corpus: Corpus,
        allowed: np.ndarray,
        config: TrainConfig,
        rng: np.random.Generator,
        *,
        single_label: bool,
    ) -> None:
        self.corpus, self.allowed, self.rng, self.single_label = corpus, allowed, rng, single_label
        self.config: DistillationConfig = config.distillation
        self.labelled = corpus.labelled & allowed
        fair = self.labelled & corpus.random & corpus.is_measured
        self.expectations = Expectations.estimate(
            corpus.signals, corpus.truth, self.labelled, fair, config.expectations
        )
        self.teacher = self.expectations.first_teacher()
        truth, shares = corpus.truth & self.labelled[:, None], self.expectations.label_shares()
        if single_label:
            truth = np.column_stack([truth, ~truth.any(1)])
            self.targets = torch.from_numpy(truth / truth.sum(1, keepdims=True)).float()
            self.prior = np.log(np.append(shares, max(1 - shares.sum(), 0.02)), dtype=np.float32)
        else:
            self.targets, self.prior = (
                torch.from_numpy(truth).float(),
                np.log(shares / (1 - shares), dtype=np.float32),
            )
        self.opinions = np.tile(self.prior, (len(truth), 1))

    def sample_weights(self, label_share: float, factors: np.ndarray | float = 1.0) -> np.ndarray:
        """The chance of drawing each text. The hits of rare labels are drawn more often.

        `factors` [texts] say which of the unlabelled texts to prefer.
        """
        hits, unlabelled = self.corpus.signals.hits, self.allowed & ~self.labelled
        rarity = (hits / np.sqrt(hits.sum(0).clip(1))).sum(1) / hits.sum(1).clip(1)
        weights = np.where(
            hits.any(1), self.config.hit_weight * rarity / rarity[rarity > 0].mean() if hits.any() else 0, 1
        )
        weights = weights * factors * unlabelled
        weights /= weights.sum() or 1
        labels = self.labelled * np.where(self.corpus.pinned, self.config.pinned_weight, 1)
        # A handful of labels cannot fill a large share of every batch.
        count = labels.sum()
        share = max(label_share * count / (count + 10), self.labelled.sum() / self.allowed.sum())
        weights = (1 - share) * weights + share * labels / max(count, 1)
        return weights / weights.sum()

    def train(
        self,
        forward: Callable[[np.ndarray], Outputs],
        schedule: Schedule,
        review: Callable[[], np.ndarray] | None = None,
    ) -> Work[None]:
        """`review` gives the student's logits for all texts, where that is cheap."""
        config, optimizer = self.config, schedule.optimizer
        rates = [group["lr"] for group in optimizer.param_groups]
        for step, rows in enumerate(schedule.batches):
            if step % config.refit_every == 0:
                self.opinions = review() if review else self.opinions
                self.teacher = self.expectations.refit(
                    self.teacher, schedule.sharpness * self.opinions, 4 if step else 12
                )
            trained, self.opinions[rows] = forward(rows)
            teacher = torch.from_numpy(
                self.teacher.project(
                    schedule.sharpness * self.opinions[rows], self.corpus.signals.select(rows)
                )
            )
            imitation = imitation_rate(step + 1, limit=config.imitation_limit, decay=config.imitation_decay)
            labelled = torch.from_numpy(self.labelled[rows])
            # Once π is at its limit, an unlabelled text weighs as much as a labelled one.
            weights = torch.where(labelled, 1, 1 / config.imitation_limit)
            losses = [
                distillation_loss(
                    logits,
                    teacher.to(logits.device),
                    self.targets[rows],
                    labelled,
                    imitation,
                    multi_label=not self.single_label,
                    weights=weights,
                )
                for logits in trained
            ]
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * schedule.rate(step)
            optimizer.zero_grad()
            torch.stack(losses).sum().backward()
            optimizer.step()
            yield (step + 1) / len(schedule.batches)
