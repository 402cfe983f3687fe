import random

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfTransformer

from nre.student.arrays import group_sums, log_odds
from nre.student.batch import Batch
from nre.student.head import Head, Pools
from nre.student.ngrams import NgramTable, NgramView
from nre.student.units import MARKED_WEIGHT, Units
from nre.text.markers import Markers
from nre.text.passages import Layout

TEXTS = ["the cat sat on the mat", "", "他没有偷手机", "a dog, a dog and 12 cats"]


@pytest.fixture
def view():
    rng, hashes = np.random.default_rng(0), np.unique(Units.of(TEXTS, Markers()).hashes)
    table = NgramTable(np.append(hashes, np.iinfo(np.uint64).max), rng.random(len(hashes) + 1) + 1, False)
    return NgramView(table, rng.normal(size=(len(hashes) + 1, 2)), np.zeros(2), softmax=False)


def test_ngram_scores_are_those_of_sublinear_tf_idf(view):
    counts = np.zeros((len(TEXTS), len(view.weights)))
    for row, text in enumerate(TEXTS):
        np.add.at(counts[row], view.table.hashes.searchsorted(Units.of([text], Markers()).hashes.ravel()), 1)
    reference = TfidfTransformer(sublinear_tf=True).fit(counts)
    reference.idf_ = view.table.idf
    np.testing.assert_allclose(
        view.scores(Batch(TEXTS, Layout(Markers(), 99))),
        reference.transform(counts) @ view.weights,
        atol=1e-5,
    )


def test_a_unit_weighs_less_the_further_it_is_from_a_marked_span():
    rng, markers, texts, expected = random.Random(0), Markers(("e1", "e2")), [], []
    for _ in range(50):
        words = rng.choices(["far", "远", "<e1>x</e1>", "<e2>y</e2>"], [8, 8, 1, 1], k=rng.randrange(12))
        texts.append(" ".join(words))
        marked = [at for at, word in enumerate(words) if "<" in word]
        distances = [min((abs(at - x) for x in marked), default=1) for at in range(len(words))]
        expected += [4 / (3 + distance) if distance else MARKED_WEIGHT for distance in distances]
    np.testing.assert_allclose(Units.of(texts, markers, focus=4).weights, expected)


def test_an_ngram_beside_the_markers_counts_for_more(view):
    layout = Layout(Markers(("e1",), ("e1",)), 99, 99, focus=4)
    batch = Batch(["<e1>x</e1> z dog z z z z z dog z"], layout)
    adds = view.contributions(batch, np.array([0]), np.array([0]))
    assert adds[2] / adds[8] == pytest.approx((4 / 5) / (4 / 11))
    assert adds.sum() == pytest.approx(view.scores(batch)[0, 0])


def test_ngram_contributions_add_up_to_the_score(view):
    batch, rows, labels = Batch(TEXTS, Layout(Markers(), 99)), np.array([3, 0, 3]), np.array([0, 1, 1])
    sums = np.bincount(batch.units.select(rows).owners, view.contributions(batch, rows, labels))
    np.testing.assert_allclose(sums, view.scores(batch)[rows, labels], atol=1e-5)


def test_a_heads_contributions_add_up_to_the_score():
    rng = np.random.default_rng(0)
    head = Head(
        rng.normal(size=(8, 3)),
        np.zeros(3),
        np.array(False),
        rng.normal(size=(2, 4)),
        rng.random((2, 4)) + 1,
        np.ones(2),
    )
    pools, vectors = (
        Pools.of(np.arange(9), np.array([0, 0, 1, 1, 1, 2, 3, 3, 3]), 1.0),
        rng.normal(size=(9, 4)),
    )
    pooled = group_sums(vectors * pools.weights[:, None], pools.numbers, 4).reshape(2, 2, 4)
    sums = np.bincount(pools.numbers // 2, head.contributions(pooled, np.array([2, 0]), pools, vectors))
    np.testing.assert_allclose(sums, head.scores(pooled)[[0, 1], [2, 0]], atol=1e-4)


def test_log_odds_are_those_of_the_softmax():
    logits = np.random.default_rng(0).normal(size=(5, 4))
    chances = softmax(logits, 1)[:, :3]
    np.testing.assert_allclose(
        log_odds(logits, single_label=True), np.log(chances / (1 - chances)), atol=1e-5
    )
