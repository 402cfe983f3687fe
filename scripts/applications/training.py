"""The training loop that both applications use, with and without rules."""

import copy
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, nn

from nre.distill import imitation_rate

Item = TypeVar("Item")


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    imitation_limit: float
    imitation_decay: float = 0.9


def train(
    network: nn.Module,
    items: Sequence[Item],
    schedule: Schedule,
    *,
    length: Callable[[Item], int],
    loss: Callable[[list[Item], float], Tensor],
    dev_score: Callable[[], float],
    seed: int,
) -> None:
    """Minimise `loss(batch, imitation rate)`, and leave the network as it was at its best `dev_score`."""
    shuffler = random.Random(seed)
    optimizer = torch.optim.Adam(network.parameters(), schedule.learning_rate, fused=True)
    best_score, best_state = -1.0, network.state_dict()
    for epoch in range(schedule.epochs):
        network.train()
        imitation = imitation_rate(epoch, limit=schedule.imitation_limit, decay=schedule.imitation_decay)
        # Items of about the same length share a batch, which halves the padding.
        order = sorted(items, key=lambda item: length(item) * shuffler.uniform(0.8, 1.2))
        batches = in_batches(order, schedule.batch_size)
        shuffler.shuffle(batches)
        for batch in batches:
            optimizer.zero_grad()
            loss(batch, imitation).backward()
            optimizer.step()
        network.eval()
        if (score := dev_score()) >= best_score:
            best_score, best_state = score, copy.deepcopy(network.state_dict())
    network.load_state_dict(best_state)


def in_batches(items: Sequence[Item], size: int) -> list[list[Item]]:
    return [list(items[start : start + size]) for start in range(0, len(items), size)]
