"""The teacher for tag sequences, by dynamic programming over rules on neighbouring tags."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nre.distill.teacher import STRENGTH, penalty, require_no_nan, require_possible
from nre.errors import NreError


@dataclass(frozen=True)
class Transitions:
    """The truth of `pairs[a, b]`, tag b right after tag a, and of each tag as the `first` and the `last`."""

    pairs: Tensor
    first: Tensor
    last: Tensor
    confidence: float = torch.inf


@torch.no_grad()
def project_chain(
    logits: Tensor, lengths: Tensor, rule: Transitions, *, strength: float = STRENGTH
) -> Tensor:
    """The teacher's log-probability of each tag at each position, by the forward-backward algorithm.

    logits: [batch, positions, tags]. lengths: [batch]. The result at padded positions means nothing.
    """
    scores, pairs, inside = _potentials(logits, lengths, rule, strength)
    forward, backward = scores.clone(), torch.zeros_like(scores)
    for position in range(1, scores.shape[1]):
        forward[:, position] += (forward[:, position - 1, :, None] + pairs).logsumexp(1)
    for position in range(scores.shape[1] - 1, 0, -1):
        ahead = (pairs + (scores[:, position] + backward[:, position])[:, None]).logsumexp(2)
        backward[:, position - 1] = torch.where(inside[:, position, None], ahead, 0.0)
    joint = torch.where(inside[..., None], forward + backward, 0.0)
    require_possible(joint[:, 0].isfinite().any(-1))
    return joint.log_softmax(-1)


@torch.no_grad()
def decode_chain(
    logits: Tensor, lengths: Tensor, rule: Transitions, *, strength: float = STRENGTH
) -> list[list[int]]:
    """The teacher's most likely tags for each sequence, by the Viterbi algorithm.

    The most likely tag of each position, taken alone, could still break a hard rule.
    """
    best, pairs, _ = _potentials(logits, lengths, rule, strength)
    previous = torch.zeros_like(best, dtype=torch.long)
    for position in range(1, best.shape[1]):
        reached, previous[:, position] = (best[:, position - 1, :, None] + pairs).max(1)
        best[:, position] += reached
    totals, last_tags = best[torch.arange(len(best)), lengths - 1].max(-1)
    require_possible(totals.isfinite())
    paths = []
    for pointers, length, tag in zip(previous.tolist(), lengths.tolist(), last_tags.tolist(), strict=True):
        path = [tag]
        for position in range(length - 1, 0, -1):
            path.append(pointers[position][path[-1]])
        paths.append(path[::-1])
    return paths


def _potentials(
    logits: Tensor, lengths: Tensor, rule: Transitions, strength: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Log scores of the tags and of the pairs, and the mask of real positions."""
    batch, positions, tags = logits.shape
    if lengths.shape != (batch,) or not ((lengths >= 1) & (lengths <= positions)).all():
        raise NreError(f"Each of the {batch} sequences needs a length from 1 to {positions}.")
    if (rule.pairs.shape, rule.first.shape, rule.last.shape) != ((tags, tags), (tags,), (tags,)):
        raise NreError(f"The transitions do not have the {tags} tags of the logits.")
    pairs, first, last = (
        -penalty(truths.to(logits.device), rule.confidence, strength)
        for truths in (rule.pairs, rule.first, rule.last)
    )
    inside = torch.arange(positions, device=logits.device) < lengths.to(logits.device)[:, None]
    scores = torch.where(inside[..., None], logits.log_softmax(-1), 0.0)
    require_no_nan(scores)
    scores[:, 0] += first
    scores[torch.arange(batch), lengths - 1] += last
    return scores, pairs, inside
