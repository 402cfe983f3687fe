"""The teacher for rules that link several instances, by Gibbs sampling."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from scipy.cluster.hierarchy import DisjointSet
from torch import Tensor

from nre.distill.teacher import STRENGTH, penalty, require_no_nan
from nre.errors import NreError


@dataclass(frozen=True)
class Link:
    """A rule on two rows of a batch: `truths[a, b]` is its truth if `first` has label a and `second` b."""

    first: int
    second: int
    truths: Tensor
    confidence: float = 1.0


@torch.no_grad()
def project_linked(
    logits: Tensor,
    links: Sequence[Link],
    *,
    strength: float = STRENGTH,
    chains: int = 512,
    sweeps: int = 40,
    seed: int = 0,
) -> Tensor:
    """Estimate the teacher's log-probabilities [instances, labels] from logits of the same shape.

    Rows without a link keep the student's. The global random state is left alone.
    """
    require_no_nan(logits)
    if chains < 1 or sweeps < 2:
        raise NreError("Gibbs sampling needs at least one chain and two sweeps.")
    instances, labels = logits.shape
    for link in links:
        if link.first == link.second or not (0 <= link.first < instances and 0 <= link.second < instances):
            raise NreError(f"A link must join two different rows from 0 to {instances - 1}.")
        if link.truths.shape != (labels, labels):
            raise NreError(f"A link's truth values must have the shape [{labels}, {labels}].")
    teacher = logits.cpu().double().log_softmax(-1)
    generator = torch.Generator().manual_seed(seed)
    for rows, group in _connected(links):
        place = {row: index for index, row in enumerate(rows)}
        ends = torch.tensor([(place[link.first], place[link.second]) for link in group])
        costs = torch.stack(
            [penalty(link.truths.cpu().double(), link.confidence, strength) for link in group]
        )
        estimate = _anneal(teacher[rows], ends, costs, chains, sweeps, generator)
        if estimate is None:
            raise NreError(
                f"The hard rules on rows {rows} seem to contradict each other: sampling found no labels "
                "that satisfy them all. Give one of them a finite confidence, or raise `sweeps`."
            )
        teacher[rows] = estimate
    return teacher.to(logits)


def _connected(links: Sequence[Link]) -> list[tuple[list[int], list[Link]]]:
    """The groups of rows that depend on each other, each with its links."""
    rows = DisjointSet(row for link in links for row in (link.first, link.second))
    for link in links:
        rows.merge(link.first, link.second)
    groups: dict[int, list[Link]] = {}
    for link in links:
        groups.setdefault(rows[link.first], []).append(link)
    return [(sorted(rows.subset(root)), group) for root, group in groups.items()]


def _anneal(
    student: Tensor, ends: Tensor, costs: Tensor, chains: int, sweeps: int, generator: torch.Generator
) -> Tensor | None:
    """Annealed importance sampling with Gibbs moves; None if every chain breaks a hard rule.

    Under a strong rule a plain Gibbs chain never leaves the first agreement it reaches. So the chains start
    as exact samples of the student, the penalties are let in gradually, and a weight corrects each chain.

    student: [rows, labels]. ends: [links, 2]. costs: [links, labels, labels].
    """
    # Each link seen from both ends: the row, its neighbour, and costs[neighbour's label, row's label].
    row_of, neighbour_of = torch.cat([ends, ends.flip(1)]).T
    costs = torch.cat([costs.mT, costs])
    sides = [(row_of == row).nonzero()[:, 0] for row in range(len(student))]
    ceiling = float(costs.nan_to_num(posinf=0).max())
    if costs.isinf().any():
        # Enough to overrule the student and the soft links.
        ceiling = ceiling * len(ends) - float(student.nan_to_num(neginf=0).min()) + 10
    caps = [*(0.1 * (max(ceiling, 0.1) / 0.1) ** torch.linspace(0, 1, sweeps - 1)).tolist(), torch.inf]

    state = torch.multinomial(student.exp(), chains, replacement=True, generator=generator).T
    log_weights = torch.zeros(chains, dtype=student.dtype)
    current = torch.zeros_like(costs)
    conditionals: list[Tensor] = []
    for cap in caps:
        step = costs.clamp(max=cap) - current
        current = costs.clamp(max=cap)
        # Halved, because every link is there twice.
        log_weights -= step[torch.arange(len(step)), state[:, neighbour_of], state[:, row_of]].sum(1) / 2
        alive = log_weights.isfinite()
        if not alive.any():
            return None
        state, log_weights, conditionals = state[alive], log_weights[alive], []
        for row, side in enumerate(sides):
            conditional = (student[row] - current[side, state[:, neighbour_of[side]]].sum(1)).log_softmax(-1)
            state[:, row] = torch.multinomial(conditional.exp(), 1, generator=generator)[:, 0]
            conditionals.append(conditional)
    # The mean of the last conditionals varies less than a count of the samples.
    return (torch.stack(conditionals) + log_weights.log_softmax(0)[:, None]).logsumexp(1)
