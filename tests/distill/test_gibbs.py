import math
from itertools import combinations, product

import pytest
import torch

from nre.distill import Link, project_linked
from nre.errors import NreError


def brute_force(logits, links, strength):
    instances, labels = logits.shape
    states = torch.tensor(list(product(range(labels), repeat=instances)))
    scores = logits[range(instances), states].sum(1)
    for link in links:
        truth = link.truths[states[:, link.first], states[:, link.second]]
        scores -= torch.where(truth < 1, strength * link.confidence * (1 - truth), 0)
    return torch.einsum("s,sil->il", scores.softmax(0), torch.eye(labels)[states])


@pytest.mark.parametrize("seed", range(4))
def test_soft_asymmetric_links_equal_brute_force(seed):
    torch.manual_seed(seed)
    logits = torch.randn(6, 3)
    links = [Link(a, b, torch.rand(3, 3), 0.8) for a, b in [(0, 2), (2, 3), (3, 0), (2, 0), (5, 1)]]
    teacher = project_linked(logits, links, strength=4, chains=4000, sweeps=15).exp()
    assert torch.allclose(teacher, brute_force(logits, links, 4), atol=0.03)


@pytest.mark.parametrize("confidence", [1, 70, math.inf])
@pytest.mark.parametrize("seed", range(3))
def test_strong_agreement_which_traps_a_plain_chain_equals_brute_force(seed, confidence):
    torch.manual_seed(seed)
    logits = torch.randn(4, 3)
    links = [Link(a, b, torch.eye(3), confidence) for a, b in combinations(range(4), 2)]
    assert torch.allclose(project_linked(logits, links).exp(), brute_force(logits, links, 6), atol=0.08)


def test_a_hard_link_overrules_a_sure_student():
    logits = torch.tensor([[60.0, 0], [0, 30]])
    teacher = project_linked(logits, [Link(0, 1, torch.eye(2), math.inf)])
    assert teacher.exp()[:, 0].tolist() == pytest.approx([1, 1], abs=1e-3)


def test_the_result_repeats_and_the_global_random_state_is_untouched():
    logits, links = torch.randn(2, 2), [Link(0, 1, torch.eye(2))]
    state = torch.get_rng_state()
    assert torch.equal(project_linked(logits, links), project_linked(logits, links))
    assert torch.equal(state, torch.get_rng_state())


def test_contradictory_hard_links_are_an_error():
    differ = [Link(a, b, 1 - torch.eye(2), math.inf) for a, b in combinations(range(3), 2)]
    with pytest.raises(NreError, match=r"rows \[0, 1, 2\].*contradict"):
        project_linked(torch.zeros(3, 2), differ)


@pytest.mark.parametrize(
    "link", [Link(0, 0, torch.eye(2)), Link(0, 2, torch.eye(2)), Link(0, 1, torch.eye(3))]
)
def test_bad_links_are_refused(link):
    with pytest.raises(NreError, match="link"):
        project_linked(torch.zeros(2, 2), [link])
