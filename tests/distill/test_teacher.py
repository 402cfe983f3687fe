import math
from itertools import product

import pytest
import torch

from nre.distill import project
from nre.errors import NreError


@pytest.mark.parametrize("seed", range(5))
def test_single_label_teacher_is_the_closed_form(seed):
    torch.manual_seed(seed)
    # As many rules as labels, so confidences on the wrong axis would not fail by shape alone.
    logits, truths, confidences = torch.randn(4, 3), torch.rand(4, 3, 3), torch.rand(3)
    teacher = project(logits, truths, confidences, strength=2).exp()
    for row in range(4):
        weights = [
            math.exp(logits[row, y] - sum(2 * confidences[r] * (1 - truths[row, r, y]) for r in range(3)))
            for y in range(3)
        ]
        assert teacher[row].tolist() == pytest.approx([w / sum(weights) for w in weights], abs=1e-5)


@pytest.mark.parametrize("shape", [(2,), (1, 2, 3), (2, 1)])
def test_multi_label_teacher_equals_enumeration_of_label_sets(shape):
    torch.manual_seed(0)
    logits, truths, confidences = torch.randn(1, 3), torch.rand(1, 2, 3, 2), torch.rand(shape)
    full = confidences.reshape(2, -1).expand(2, 3)
    sets = list(product([0, 1], repeat=3))
    scores = [
        sum(
            y * logits[0, k] - 2 * (full[:, k] * (1 - truths[0, :, k, y])).sum() for k, y in enumerate(chosen)
        )
        for chosen in sets
    ]
    expected = torch.stack(scores).softmax(0) @ torch.tensor(sets, dtype=torch.float)
    teacher = project(logits, truths, confidences, strength=2, multi_label=True)
    assert torch.allclose(teacher.sigmoid()[0], expected, atol=1e-5)


@pytest.mark.parametrize("strength", [0, 6])
def test_a_hard_rule_overrules_any_student(strength):
    teacher = project(
        torch.tensor([[1e4, 0, 0]]), torch.tensor([[[0.9, 1, 1]]]), [math.inf], strength=strength
    )
    assert teacher.exp()[0].tolist() == pytest.approx([0, 0.5, 0.5])


def test_a_strong_rule_that_no_label_satisfies_does_not_underflow():
    teacher = project(torch.zeros(1, 2), torch.tensor([[[0.1, 0.2]]]), [1.0], strength=400)
    assert teacher[0].tolist() == pytest.approx([-40, 0], abs=1e-3)


def test_no_rules_leave_the_student_and_no_gradient_passes():
    logits = torch.randn(2, 3, requires_grad=True)
    teacher = project(logits, torch.ones(2, 0, 3), [])
    assert torch.allclose(teacher, logits.log_softmax(-1))
    assert not teacher.requires_grad


@pytest.mark.parametrize("multi_label", [False, True])
def test_contradictory_hard_rules_name_the_row(multi_label):
    truths = torch.stack([torch.ones(2, 2), torch.eye(2)])
    logits = torch.zeros(2, 1 if multi_label else 2)
    with pytest.raises(NreError, match=r"contradict.*row 1"):
        project(logits, truths[:, :, None] if multi_label else truths, math.inf, multi_label=multi_label)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"truths": torch.full((1, 1, 2), 1.5)}, "between 0 and 1"),
        ({"truths": torch.full((1, 1, 2), math.nan)}, "between 0 and 1"),
        ({"truths": torch.ones(1, 2)}, r"shape \[1, rules, 2\]"),
        ({"confidences": [-1.0]}, "confidence"),
        ({"confidences": [1.0, 1.0]}, "confidences"),
        ({"logits": torch.tensor([[math.nan, 0]])}, "NaN"),
        ({"strength": math.inf}, "strength"),
    ],
)
def test_bad_input_is_refused(change, message):
    with pytest.raises(NreError, match=message):
        project(**{"logits": torch.zeros(1, 2), "truths": torch.ones(1, 1, 2), "confidences": [1.0]} | change)
