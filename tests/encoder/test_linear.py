import copy

import pytest
import torch

from nre.encoder import linear
from nre.encoder.linear import Int8Linear, Linear

needs_kernel = pytest.mark.skipif(not linear.has_int8_kernel(), reason="this processor has no int8 kernel")


@pytest.fixture
def operands():
    generator = torch.Generator().manual_seed(0)
    inputs, weight, bias = (torch.randn(*x, generator=generator) for x in ((50, 384), (96, 384), (96,)))
    # The largest products, which saturate if the weights have eight bits, and a token with no signal.
    inputs[0], weight[0], inputs[1] = 3, 1, 0
    return inputs, weight, bias


def rounded(*weights):
    return Int8Linear(**Linear(*weights).rounded(int8=True))


def error(inputs, weight, bias, smoothing=None):
    expected = torch.nn.functional.linear(inputs, weight, bias)
    return ((rounded(weight, bias, smoothing)(inputs) - expected).norm(dim=1) / expected.norm(dim=1)).max()


def test_the_result_is_near_that_of_floats(operands):
    assert error(*operands) < 0.03


@needs_kernel
def test_smoothing_keeps_a_large_input_from_drowning_the_rest(operands):
    inputs, weight, bias = operands
    inputs[2:, 5], weight[:, 5] = 100, weight[:, 5] / 100
    smoothing = inputs.abs().amax(0).rsqrt()
    assert error(inputs[2:], weight, bias, smoothing) < error(inputs[2:], weight, bias) / 4


def test_without_the_kernel_only_the_weights_are_rounded(operands, monkeypatch):
    inputs, weight, bias = operands
    monkeypatch.setattr(linear, "has_int8_kernel", lambda: False)
    layer = rounded(weight, bias, torch.linspace(0.5, 2, 384))
    restored = layer.weight * layer.steps[:, None] * layer.smoothing
    assert ((restored - weight).abs() <= 0.501 * layer.steps[:, None] * layer.smoothing).all()
    torch.testing.assert_close(layer(inputs), inputs @ restored.T + bias, atol=1e-3, rtol=1e-5)


def test_a_used_map_can_be_copied(operands):
    inputs, *weights = operands
    layer = rounded(*weights)
    assert torch.equal(layer(inputs), copy.deepcopy(layer)(inputs))


@pytest.mark.parametrize("rows", [1, 3, 67])
@pytest.mark.parametrize("width", [37, 50])
def test_any_width_and_number_of_rows(rows, width):
    torch.manual_seed(0)
    exact, inputs = Linear(torch.randn(5, width), torch.randn(5)), torch.randn(rows, width)
    expected = exact(inputs).detach()
    assert (Int8Linear(**exact.rounded(int8=True))(inputs) - expected).norm() < 0.03 * expected.norm()
