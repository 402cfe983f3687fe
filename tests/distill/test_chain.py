import math
from itertools import pairwise, product

import pytest
import torch

from nre.distill import Transitions, decode_chain, project_chain
from nre.errors import NreError


def brute_force(logits, rule, strength):
    paths = list(product(range(3), repeat=len(logits)))
    scores = []
    for path in paths:
        truths = [rule.first[path[0]], rule.last[path[-1]], *(rule.pairs[pair] for pair in pairwise(path))]
        cost = sum(strength * rule.confidence * (1 - truth) for truth in truths if truth < 1)
        scores.append(logits[range(len(path)), path].sum() - cost)
    weights = torch.stack(scores).softmax(0)
    marginals = torch.einsum("s,spt->pt", weights, torch.eye(3)[torch.tensor(paths)])
    return marginals, list(paths[weights.argmax()])


@pytest.mark.parametrize("confidence", [0.7, math.inf])
@pytest.mark.parametrize("seed", range(5))
def test_marginals_and_best_path_equal_brute_force(seed, confidence):
    torch.manual_seed(seed)
    pairs, first, last = ((2 * torch.rand(shape)).clamp(max=1) for shape in [(3, 3), (3,), (3,)])
    pairs[0, 0] = first[0] = last[0] = 1
    rule = Transitions(pairs, first, last, confidence)
    logits, lengths = 2 * torch.randn(3, 4, 3), torch.tensor([4, 1, 3])
    logits[1, 1:] = math.nan
    teacher = project_chain(logits, lengths, rule, strength=2)
    paths = decode_chain(logits, lengths, rule, strength=2)
    assert not teacher.isnan().any()
    for row, length in enumerate(lengths):
        marginals, best = brute_force(logits[row, :length], rule, 2)
        assert torch.allclose(teacher[row, :length].exp(), marginals, atol=1e-5)
        assert paths[row] == best


@pytest.mark.parametrize("teacher", [project_chain, decode_chain])
def test_a_length_that_no_path_fits_is_a_contradiction(teacher):
    alternate = Transitions(1 - torch.eye(2), first=torch.tensor([1, 0]), last=torch.tensor([0, 1]))
    with pytest.raises(NreError, match=r"contradict.*row 1"):
        teacher(torch.zeros(2, 3, 2), torch.tensor([2, 3]), alternate)
    with pytest.raises(NreError, match="length from 1 to 3"):
        teacher(torch.zeros(2, 3, 2), torch.tensor([2, 0]), alternate)
