"""Soft logic on tensors of truth values in [0, 1]. The operands broadcast."""

import torch
from torch import Tensor


def negation(value: Tensor) -> Tensor:
    return 1 - value


def conjunction(first: Tensor, *others: Tensor) -> Tensor:
    """`max(A + B - 1, 0)`: false as soon as one operand is false."""
    return (sum(others, first) - len(others)).clamp(min=0)


def disjunction(first: Tensor, *others: Tensor) -> Tensor:
    """`min(A + B, 1)`."""
    return sum(others, first).clamp(max=1)


def average(first: Tensor, *others: Tensor) -> Tensor:
    """The averaging conjunction, in which a false operand costs only its share."""
    return sum(others, first) / (1 + len(others))


def implication(premise: Tensor, conclusion: Tensor) -> Tensor:
    """`not A or B`, written so that rounding never makes a rule that holds fall short of 1."""
    return 1 - torch.clamp(premise - conclusion, min=0)
