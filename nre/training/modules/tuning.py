"""Fine-tuning the modules on real outcomes: a supervised warm-up, then REINFORCE."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nre.modules.soft import Episodes, SoftMatcher
from nre.training.stages import Work

SAMPLES = 8
ENTROPY = 0.003


@dataclass(frozen=True)
class Batch:
    """Episodes with their outcomes. A slot is a text and a label that some path leads to.

    `slots` has each path's slot, and `is_true` each slot's truth. Paths that are not `counted` are left out.
    """

    episodes: Episodes
    slots: Tensor
    counted: Tensor
    is_true: Tensor

    @classmethod
    def of(cls, episodes: Episodes, truth: np.ndarray, labelled: np.ndarray) -> Batch:
        """A text without labels has its hits as its truth, and the match that made a hit teaches nothing."""
        keys, slots = np.unique(
            [(path.row, path.column) for path in episodes.paths], axis=0, return_inverse=True
        )
        counted = [
            labelled[path.row] or (truth[path.row].any() and not path.is_exact) for path in episodes.paths
        ]
        return cls(
            episodes,
            torch.from_numpy(slots.ravel()),
            torch.from_numpy(np.array(counted)),
            torch.from_numpy(truth[tuple(keys.T)] > 0),
        )

    def best(self, values: Tensor) -> Tensor:
        """[paths, columns] to [slots, columns]: Or over a slot's paths."""
        slots = self.slots[:, None].expand_as(values)
        values = values.float() * self.counted[:, None]
        return values.new_zeros(len(self.is_true), values.shape[1]).scatter_reduce(0, slots, values, "amax")

    def rewards(self, answers: Tensor, cost: float) -> Tensor:
        """[slots, columns], from the modules' yes and no. A right label earns 1, and a wrong one `-cost`."""
        return self.best(self.episodes.table.hold(answers)) * torch.where(self.is_true, 1.0, -cost)[:, None]


def likelihood_loss(batch: Batch, logits: Tensor, cost: float) -> Tensor:
    truths = batch.best(batch.episodes.table.soft_truths(logits))[:, 0]
    return -(torch.where(batch.is_true, truths, 1 - truths) + 1e-6).log().sum()


def reinforce_loss(batch: Batch, logits: Tensor, cost: float) -> Tensor:
    """Each module draws its answer, and is credited with the slots that it bears on, less a baseline."""
    policy = torch.distributions.Bernoulli(logits=logits[:, 0], validate_args=False)
    answers = policy.sample((SAMPLES,))
    rewards = batch.rewards(answers.T > 0, cost)
    advantages = rewards - (rewards.sum(1, keepdim=True) - rewards) / (SAMPLES - 1)
    table, bears = batch.episodes.table, torch.zeros(len(logits), len(rewards))
    for part in (table.positive, table.negative):
        bears[part.rows, batch.slots.repeat_interleave(part.offsets.diff())] = 1
    credit = (bears @ advantages).T
    return -((credit * policy.log_prob(answers)).mean(0) + ENTROPY * policy.entropy()).sum()


@torch.no_grad()
def reward(soft: SoftMatcher, batches: Sequence[Batch], cost: float) -> float:
    """What the modules earn by their own yes and no."""
    return sum(batch.rewards(batch.episodes.logits(soft)[:, :1] >= 0, cost).sum().item() for batch in batches)


def train(
    soft: SoftMatcher,
    batches: Sequence[Batch],
    loss: Callable[[Batch, Tensor, float], Tensor],
    cost: float,
    epochs: int,
    rates: tuple[float, float, float],
    rng: np.random.Generator,
) -> Work[None]:
    """`rates` are for the layers, the book's entries and the encoder's top, and fall to nothing."""
    layers = [x for x in soft.modules.parameters() if x is not soft.modules.entries]
    top = [x for x in soft.encoder.parameters() if x.requires_grad and soft.settings.states == "top"]
    groups = [
        {"params": own, "lr": rate}
        for own, rate in zip((layers, [soft.modules.entries], top), rates, strict=True)
    ]
    optimizer, steps = torch.optim.AdamW(groups, weight_decay=0.05, fused=True), epochs * len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 10, 1 - step / max(steps, 1))
    )
    for step, place in enumerate(x for _ in range(epochs) for x in rng.permutation(len(batches))):
        optimizer.zero_grad()
        loss(batches[place], batches[place].episodes.logits(soft)[:, :1], cost).backward()
        optimizer.step()
        schedule.step()
        yield (step + 1) / steps
