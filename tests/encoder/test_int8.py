import pytest
import torch

from nre.encoder import int8
from nre.encoder.int8 import Int8Linear


@pytest.fixture
def operands():
    generator = torch.Generator().manual_seed(0)
    inputs, weight, bias = (torch.randn(*x, generator=generator) for x in ((50, 384), (96, 384), (96,)))
    # The largest products, which saturate if the weights have eight bits, and a token with no signal.
    inputs[0], weight[0], inputs[1] = 3, 1, 0
    return inputs, weight, bias


def test_the_result_is_near_that_of_floats(operands):
    inputs, weight, bias = operands
    expected = torch.nn.functional.linear(*operands)
    errors = (Int8Linear(weight, bias)(inputs) - expected).norm(dim=1) / expected.norm(dim=1)
    assert errors.max() < 0.03


def test_a_processor_without_the_kernel_gets_the_same_numbers(operands, monkeypatch):
    inputs, weight, bias = operands
    usual = Int8Linear(weight, bias)(inputs)
    monkeypatch.setattr(int8, "has_kernel", lambda: False)
    assert torch.equal(Int8Linear(weight, bias)(inputs), usual)
