from itertools import product

import pytest
import torch

from nre.distill import logic


def test_operators_agree_with_boolean_logic():
    for a, b, c in product([False, True], repeat=3):
        x, y, z = torch.tensor([a, b, c], dtype=torch.float)
        assert logic.conjunction(x, y, z) == (a and b and c)
        assert logic.disjunction(x, y, z) == (a or b or c)
        assert logic.implication(x, y) == (not a or b)
        assert logic.negation(x) == (not a)


def test_soft_values():
    a, b = torch.tensor([0.7, 0.2]), torch.tensor([0.6, 0.3])
    assert logic.conjunction(a, b).tolist() == pytest.approx([0.3, 0], abs=1e-6)
    assert logic.disjunction(a, b).tolist() == pytest.approx([1, 0.5])
    assert logic.average(a, b).tolist() == pytest.approx([0.65, 0.25])
    assert torch.allclose(logic.implication(a, b), logic.disjunction(logic.negation(a), b))


def test_an_implication_that_holds_is_exactly_one_as_hard_rules_need():
    values = torch.linspace(0, 1, 999)
    assert (logic.implication(values, values) == 1).all()
