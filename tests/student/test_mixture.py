import numpy as np
import pytest
from scipy.special import expit, logit, softmax

from nre.student.batch import Batch
from nre.student.mixture import KEPT, SHARPNESS, Mixture, which_label
from nre.student.ngrams import NgramTable
from nre.student.units import Units
from nre.text.markers import Markers
from nre.text.passages import Layout

TEXTS = ["the cat sat on the mat", "", "他没有偷手机", "a dog, a dog and 12 cats"]


def test_the_choice_shares_out_the_same_chance_as_a_product_of_experts():
    rng = np.random.default_rng(0)
    chances, likelihoods = rng.dirichlet(np.ones(4), 50)[:, :3], rng.normal(size=(50, 3)) / 2
    moved = expit(logit(chances) + which_label(likelihoods, logit(chances)))
    expected = softmax(KEPT * np.log(chances) + SHARPNESS * likelihoods, 1) * chances.sum(1, keepdims=True)
    np.testing.assert_allclose(moved, expected, atol=1e-5)


def test_a_lone_label_leaves_nothing_to_choose():
    assert which_label(np.array([[5.0], [-5.0]]), np.array([[-3.0], [2.0]])) == pytest.approx(0, abs=1e-5)


def test_the_contributions_add_up_to_the_lead_over_the_topic():
    rng, hashes = np.random.default_rng(0), np.unique(Units.of(TEXTS, Markers()).hashes)
    table = NgramTable(np.append(hashes, np.iinfo(np.uint64).max), rng.random(len(hashes) + 1) + 1, False)
    mixture = Mixture(table, rng.normal(size=(len(hashes) + 1, 2)) / 2, 1, {"which": 1.0, "any": 0.5})
    batch, rows = Batch(TEXTS, Layout(Markers(), 99)), np.arange(len(TEXTS))
    sums = np.bincount(batch.units.owners, mixture.contributions(batch, rows, 0 * rows))
    np.testing.assert_allclose(sums, 0.5 * mixture.scores(batch, np.zeros((4, 1)))["any"][:, 0], atol=1e-5)
