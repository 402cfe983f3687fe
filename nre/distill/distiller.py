"""Rules, teacher and loss behind two methods, for a user's own training loop."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

import torch
from torch import Tensor

from nre.distill.loss import DECAY, LIMIT, distillation_loss, imitation_rate
from nre.distill.regex_rules import RegexRules
from nre.distill.teacher import STRENGTH, project
from nre.errors import NreError

UNLABELLED = -1

Truth = Callable[[Any], Any]


class Distiller:
    """Each rule is the path of a rule file, or a function from the batch's inputs to truth values.

    A function gives [batch, labels]: the rule's truth if that label were the answer. With `multi_label` it
    gives [batch, labels, 2]: the truth if the label were absent, and if it were present.

    labels: the names of the model's outputs, in order; only rule files need them.
    confidence: one for all rules or one for each; `math.inf` makes a rule hard.
    """

    def __init__(
        self,
        *rules: str | PathLike[str] | Truth,
        labels: Sequence[str] = (),
        confidence: float | Sequence[float] = 1.0,
        multi_label: bool = False,
        strength: float = STRENGTH,
        limit: float = LIMIT,
        decay: float = DECAY,
    ) -> None:
        if not rules or not all(callable(rule) or isinstance(rule, str | PathLike) for rule in rules):
            raise NreError("Give one or more rules, each a rule file or a function, as separate arguments.")
        self.confidences = torch.as_tensor(confidence, dtype=torch.float).flatten()
        if len(self.confidences) not in (1, len(rules)):
            raise NreError(f"Give one confidence, or one for each of the {len(rules)} rules.")
        self.rules: list[Truth] = [
            rule if callable(rule) else RegexRules(rule, labels, multi_label=multi_label) for rule in rules
        ]
        self.multi_label, self.strength, self.limit, self.decay = multi_label, strength, limit, decay

    @torch.no_grad()
    def teacher(self, logits: Tensor, inputs: Any) -> Tensor:
        """The teacher's logits, given the student's logits [batch, labels] for `inputs`."""
        shape = (*logits.shape, 2) if self.multi_label else tuple(logits.shape)
        truths = [
            torch.as_tensor(rule(inputs), dtype=torch.float, device=logits.device) for rule in self.rules
        ]
        for number, truth in enumerate(truths, start=1):
            if truth.shape != shape:
                raise NreError(
                    f"Rule {number} gave truth values of shape {list(truth.shape)}; "
                    f"these logits need {list(shape)}."
                )
        return project(
            logits,
            torch.stack(truths, 1),
            self.confidences,
            strength=self.strength,
            multi_label=self.multi_label,
        )

    def loss(self, logits: Tensor, inputs: Any, targets: Tensor, *, epoch: float) -> Tensor:
        """`targets` is class indices [batch] or a matrix [batch, labels], with -1 for an unlabelled text."""
        unlabelled = targets == UNLABELLED
        return distillation_loss(
            logits,
            self.teacher(logits, inputs),
            targets,
            ~(unlabelled.all(-1) if targets.ndim > 1 else unlabelled),
            imitation_rate(epoch, limit=self.limit, decay=self.decay),
            multi_label=self.multi_label,
        )
