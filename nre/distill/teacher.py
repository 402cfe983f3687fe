"""The teacher by enumeration: `q(y|x) ∝ p(y|x) exp(-Σ C λ (1 - r(x, y)))`, in log space."""

from collections.abc import Sequence

import torch
from torch import Tensor

from nre.errors import NreError

STRENGTH = 6.0


def penalty(truths: Tensor, confidences: Tensor | float, strength: float = STRENGTH) -> Tensor:
    """`C λ (1 - r)` for each element. Under a hard rule it is 0 where `r` is 1, and infinite elsewhere."""
    truths = truths if truths.is_floating_point() else truths.float()
    confidences = torch.as_tensor(confidences, device=truths.device)
    if not ((truths >= 0) & (truths <= 1)).all():
        raise NreError("A rule's truth values must lie between 0 and 1.")
    if not (confidences >= 0).all():
        raise NreError("A rule's confidence must be 0 or more; math.inf makes the rule hard.")
    if not 0 <= strength < torch.inf:
        raise NreError(f"The strength must be a finite number, 0 or more, not {strength}.")
    weights = torch.where(confidences.isinf(), torch.inf, strength * confidences)
    return torch.where(truths < 1, weights * (1 - truths), 0.0)


def require_no_nan(logits: Tensor) -> None:
    if logits.isnan().any():
        raise NreError("The student's logits hold NaN; its training has diverged.")


def require_possible(possible: Tensor) -> None:
    """`possible` [batch] says whether the hard rules leave each row an answer."""
    if not possible.all():
        row = int((~possible).nonzero()[0, 0])
        raise NreError(
            f"The hard rules contradict each other: they allow no answer for row {row} of the batch. "
            "Give one of them a finite confidence."
        )


@torch.no_grad()
def project(
    logits: Tensor,
    truths: Tensor,
    confidences: Tensor | Sequence[float] | float,
    *,
    strength: float = STRENGTH,
    multi_label: bool = False,
) -> Tensor:
    """Project the student onto the rules.

    logits: [batch, labels].
    truths: [batch, rules, labels], the truth of each rule if that label were the answer.
        With `multi_label`, [batch, rules, labels, 2]: if the label were absent, and if it were present.
    confidences: [rules], or anything else that broadcasts to [batch, rules, labels]; `inf` is hard.

    Returns the teacher's logits [batch, labels]: log-probabilities, or log-odds with `multi_label`.
    They are infinite where a hard rule decides.
    """
    if logits.ndim != 2:
        raise NreError(f"The logits must have the shape [batch, labels], not {list(logits.shape)}.")
    require_no_nan(logits)
    answers = (logits.shape[1], 2) if multi_label else (logits.shape[1],)
    if truths.shape[:1] != logits.shape[:1] or truths.shape[2:] != answers:
        expected = ", ".join(map(str, (len(logits), "rules", *answers)))
        raise NreError(f"The truth values must have the shape [{expected}], not {list(truths.shape)}.")
    weights = torch.as_tensor(confidences)
    if weights.ndim == 1:
        weights = weights[:, None]
    try:
        weights = weights.expand(truths.shape[:3])
    except RuntimeError:
        raise NreError(f"The confidences do not fit truth values of shape {list(truths.shape)}.") from None
    if multi_label:
        weights = weights[..., None]
    cost = penalty(truths.to(logits.device), weights, strength).sum(1)
    teacher = logits + cost[..., 0] - cost[..., 1] if multi_label else (logits - cost).log_softmax(-1)
    # With clean inputs, only a row whose every answer is forbidden gives inf - inf.
    require_possible(~teacher.isnan().any(-1))
    return teacher
