"""The student's loss, and how much of it is imitation."""

import torch
from torch import Tensor
from torch.nn import functional

from nre.errors import NreError

LIMIT = 0.9
DECAY = 0.95


def imitation_rate(step: float, *, limit: float = LIMIT, decay: float = DECAY) -> float:
    """`π(t) = min(limit, 1 - decay^t)`. The default decay suits a `step` that counts epochs from 0."""
    if step < 0 or not (0 <= limit <= 1 and 0 <= decay <= 1):
        raise NreError("The step must be 0 or more, and the limit and the decay between 0 and 1.")
    return min(limit, 1 - decay**step)


def distillation_loss(
    logits: Tensor,
    teacher_logits: Tensor,
    targets: Tensor,
    labelled_mask: Tensor | None,
    imitation: float,
    *,
    multi_label: bool = False,
    weights: Tensor | None = None,
) -> Tensor:
    """The batch's mean of `weight * ((1 - π) loss(label) + π loss(teacher))`, with cross-entropy as loss.

    logits, teacher_logits: [batch, labels]. With `multi_label` a text's loss is the sum over its labels.
    targets: class indices [batch], or probabilities [batch, labels].
    labelled_mask: [batch], or None if every text is labelled. An unlabelled text has the teacher's term
        only, and its target is not read.
    weights: [batch].
    """
    if not 0 <= imitation <= 1:
        raise NreError(f"The imitation rate must lie between 0 and 1, not {imitation}.")
    if teacher_logits.shape != logits.shape or targets.shape not in (logits.shape, logits.shape[:1]):
        raise NreError(
            f"Logits of shape {list(logits.shape)} do not fit a teacher of shape "
            f"{list(teacher_logits.shape)} and targets of shape {list(targets.shape)}."
        )
    labelled = torch.ones(len(logits)) if labelled_mask is None else labelled_mask
    labelled = labelled.to(logits.device, torch.bool)
    known = _as_probabilities(targets.to(logits.device)[labelled], logits.shape[1])
    truth = torch.zeros_like(logits)
    truth[labelled] = known.to(logits.dtype)
    label_share = (1 - imitation) * labelled[:, None].to(logits.dtype)

    # Cross-entropy is linear in its target, so the two terms are one loss against a mixed target.
    teacher = teacher_logits.detach()
    if multi_label:
        present = label_share * truth + imitation * teacher.sigmoid()
        absent = label_share * (1 - truth) + imitation * (-teacher).sigmoid()
        losses = _cross_entropy(present, functional.logsigmoid(logits))
        losses = losses + _cross_entropy(absent, functional.logsigmoid(-logits))
    else:
        mixed = label_share * truth + imitation * teacher.softmax(-1)
        losses = _cross_entropy(mixed, logits.log_softmax(-1))
    return (losses if weights is None else losses * weights.to(logits.device)).mean()


def _as_probabilities(targets: Tensor, labels: int) -> Tensor:
    if targets.ndim == 2:
        if not ((targets >= 0) & (targets <= 1)).all():
            raise NreError("A matrix of targets must hold values between 0 and 1.")
        return targets
    if not ((targets >= 0) & (targets < labels) & (targets == targets.long())).all():
        raise NreError(f"A labelled text's target must be a class index from 0 to {labels - 1}.")
    return functional.one_hot(targets.long(), labels)


def _cross_entropy(mass: Tensor, log_probabilities: Tensor) -> Tensor:
    # A label that the student masks with -inf costs nothing while no mass is on it.
    return -(mass * log_probabilities.masked_fill(mass == 0, 0)).sum(-1)
