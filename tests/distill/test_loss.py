import math

import pytest
import torch
from torch.nn import functional

from nre.distill import distillation_loss, imitation_rate
from nre.errors import NreError


def test_imitation_starts_at_zero_and_stops_at_its_limit():
    rates = [imitation_rate(step, limit=0.8, decay=0.5) for step in range(5)]
    assert rates == [0, 0.5, 0.75, 0.8, 0.8]


@pytest.mark.parametrize("form", ["indices", "matrix", "multi-label"])
def test_loss_mixes_torchs_own_losses_and_never_reads_an_unlabelled_target(form):
    torch.manual_seed(0)
    logits, teacher = torch.randn(3, 4, requires_grad=True), torch.randn(3, 4, requires_grad=True)
    labelled, weights = torch.tensor([True, False, True]), torch.rand(3)
    targets = torch.tensor([1, 0, 3]) if form == "indices" else torch.rand(3, 4).softmax(-1)
    if form == "multi-label":
        own, imitated = (
            functional.binary_cross_entropy_with_logits(logits, target, reduction="none").sum(1)
            for target in (targets, teacher.sigmoid())
        )
    else:
        own, imitated = (
            functional.cross_entropy(logits, target, reduction="none")
            for target in (targets, teacher.softmax(-1))
        )
    expected = (weights * (0.7 * labelled * own + 0.3 * imitated)).mean().item()
    targets[1] = -7 if form == "indices" else math.nan
    loss = distillation_loss(
        logits, teacher, targets, labelled, 0.3, multi_label=form == "multi-label", weights=weights
    )
    assert loss.item() == pytest.approx(expected, abs=1e-5)
    loss.backward()
    assert teacher.grad is None


@pytest.mark.parametrize("multi_label", [False, True])
def test_hard_teachers_and_masked_labels_give_finite_gradients(multi_label):
    logits = torch.tensor([[0.5, 0, -math.inf]], requires_grad=True)
    teacher = torch.tensor([[math.inf if multi_label else 0, -math.inf, -math.inf]])
    loss = distillation_loss(
        logits, teacher, torch.tensor([0]), torch.tensor([False]), 0.5, multi_label=multi_label
    )
    loss.backward()
    assert loss.isfinite() and logits.grad.isfinite().all()
    assert logits.grad[0, 0] < 0 < logits.grad[0, 1]


@pytest.mark.parametrize("targets", [[2], [-1], [0.5], [[2.0, 0.0]], [0, 1]])
def test_bad_targets_are_refused(targets):
    with pytest.raises(NreError, match="target"):
        distillation_loss(torch.zeros(1, 2), torch.zeros(1, 2), torch.tensor(targets), None, 0.5)
