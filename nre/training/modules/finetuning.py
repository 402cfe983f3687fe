"""Fine-tuning the modules on real outcomes: a supervised warm-up, then REINFORCE."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
import torch
from torch import Tensor

from nre.encoder.tuning import top_rate
from nre.modules.soft import Episodes, SoftMatcher
from nre.training.stages import Work

Info = dict[str, Any]
SAMPLES = 8
ENTROPY = 0.003
# The markers' roles start from nothing, so they learn this many times as fast as the top.
ROLE_RATE = 30


@dataclass(frozen=True)
class Rates:
    """The learning rates of the layers, the book's entries and the encoder's top. They fall to nothing."""

    epochs: float
    layers: float
    entries: float
    top: float = 0.0


@dataclass(frozen=True)
class Rollouts:
    """Episodes with their outcomes. A slot is a text and a label that some path leads to.

    `slots` has each path's slot, and `chances` how likely each slot is true. Only `counted` paths count.
    """

    episodes: Episodes
    slots: Tensor
    counted: Tensor
    chances: Tensor

    @classmethod
    def of(cls, episodes: Episodes, chances: np.ndarray, labelled: np.ndarray) -> Rollouts:
        """The guess at an unlabelled text rests on its hits, so the match that made a hit teaches nothing."""
        keys, slots = np.unique(
            [(path.row, path.column) for path in episodes.paths], axis=0, return_inverse=True
        )
        own = torch.from_numpy(chances[tuple(keys.T)]).float()
        teaches = torch.tensor([bool(labelled[path.row]) or not path.is_exact for path in episodes.paths])
        places = torch.from_numpy(slots.ravel())
        return cls(episodes, places, teaches & ~own.isnan()[places], own.nan_to_num())

    def best(self, values: Tensor) -> Tensor:
        """[paths, columns] to [slots, columns]: Or over a slot's paths."""
        slots = self.slots[:, None].expand_as(values)
        values = values.float() * self.counted[:, None]
        return values.new_zeros(len(self.chances), values.shape[1]).scatter_reduce(0, slots, values, "amax")

    def rewards(self, answers: Tensor, cost: float) -> Tensor:
        """[slots, columns], from the modules' yes and no. A right label earns 1, and a wrong one `-cost`."""
        return self.best(self.episodes.table.hold(answers)) * (self.chances * (1 + cost) - cost)[:, None]


class RuleEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """Runs the rules over a batch of texts, `draws` times side by side. Arrays are [draws, questions].

    An episode has two steps: every Find says yes or no, and then every And_Ordered. An observation marks
    the questions to answer. The last step's `info["rewards"]` has each slot's reward in each draw.
    """

    def __init__(self, batch: Rollouts, cost: float, draws: int) -> None:
        self.batch, self.cost = batch, cost
        self.is_find = np.tile(batch.episodes.asked.is_find.numpy(), (draws, 1))
        self.observation_space = gymnasium.spaces.MultiBinary(self.is_find.shape)
        self.action_space = gymnasium.spaces.MultiBinary(self.is_find.shape)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        super().reset(seed=seed)
        self.found: np.ndarray | None = None
        return self.is_find.astype(np.int8), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, Info]:
        if self.found is None:
            self.found = action > 0
            return (~self.is_find).astype(np.int8), 0.0, False, False, {}
        answers = np.where(self.is_find, self.found, action > 0)
        rewards = self.batch.rewards(torch.from_numpy(answers.T), self.cost)
        return np.zeros_like(action, np.int8), rewards.sum(0).mean().item(), True, False, {"rewards": rewards}


def likelihood_loss(batch: Rollouts, logits: Tensor, cost: float) -> Tensor:
    truths = batch.best(batch.episodes.table.soft_truths(logits))[:, 0]
    return -(batch.chances @ (truths + 1e-6).log() + (1 - batch.chances) @ (1 - truths + 1e-6).log())


def reinforce_loss(batch: Rollouts, logits: Tensor, cost: float) -> Tensor:
    """Each module draws its answer, and is credited with the slots that it bears on, less a baseline."""
    policy = torch.distributions.Bernoulli(logits=logits[:, 0], validate_args=False)
    answers = policy.sample((SAMPLES,))
    env, done = RuleEnv(batch, cost, SAMPLES), False
    asked, info = env.reset()
    while not done:
        asked, _, done, _, info = env.step(answers.numpy().astype(np.int8) * asked)
    rewards = info["rewards"]
    advantages = rewards - (rewards.sum(1, keepdim=True) - rewards) / (SAMPLES - 1)
    table, bears = batch.episodes.table, torch.zeros(len(logits), len(rewards))
    for part in (table.positive, table.negative):
        bears[part.rows, batch.slots.repeat_interleave(part.offsets.diff())] = 1
    credit = (bears @ advantages).T
    return -((credit * policy.log_prob(answers)).mean(0) + ENTROPY * policy.entropy()).sum()


@torch.no_grad()
def reward(soft: SoftMatcher, batches: Sequence[Rollouts], cost: float) -> float:
    """What the modules earn by their own yes and no."""
    return sum(batch.rewards(batch.episodes.logits(soft)[:, :1] >= 0, cost).sum().item() for batch in batches)


def train(
    soft: SoftMatcher,
    batches: Sequence[Rollouts],
    loss: Callable[[Rollouts, Tensor, float], Tensor],
    cost: float,
    schedule: Rates,
    rng: np.random.Generator,
) -> Work[None]:
    layers = [x for x in soft.modules.parameters() if x is not soft.modules.entries]
    rates = [(layers, schedule.layers), ([soft.modules.entries], schedule.entries)]
    if soft.settings.states == "top":
        rates += [
            (list(soft.encoder.top.parameters()), top_rate(soft.encoder, schedule.top)),
            ([soft.encoder.roles.weight], ROLE_RATE * schedule.top),
        ]
    optimizer = torch.optim.AdamW([{"params": own} for own, _ in rates], weight_decay=0.05, fused=True)
    # Where every module is symbolic, a batch has no answer to learn from.
    batches = [batch for batch in batches if len(batch.episodes.asked.is_find)]
    order = [place for _ in range(math.ceil(schedule.epochs)) for place in rng.permutation(len(batches))]
    order = order[: math.ceil(schedule.epochs * len(batches))]
    for step, place in enumerate(order):
        for group, (_, rate) in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / 10, 1 - step / len(order))
        optimizer.zero_grad()
        loss(batches[place], batches[place].episodes.logits(soft)[:, :1], cost).backward()
        optimizer.step()
        yield (step + 1) / len(order)
