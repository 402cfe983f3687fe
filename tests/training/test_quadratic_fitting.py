import numpy as np
import pytest
import torch
from sklearn.decomposition import TruncatedSVD
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize

import nre
from nre.student import quadratic
from nre.student.quadratic import QuadraticReader
from nre.student.sentence import pool, pooling_weights
from nre.text.markers import Markers, roles_of
from nre.training import corpus
from nre.training.student.quadratic_fitting import RIDGE, STEEPNESS, fit_quadratic

MARKERS, WIDTH = Markers(("e1", "e2")), 6


@pytest.fixture
def fitted(monkeypatch):
    """A reader of whether two marked words are of the same kind, which no line can tell."""
    monkeypatch.setattr(quadratic, "AXES", 4)
    noise = torch.randn(900, 4, WIDTH + 1, generator=torch.Generator().manual_seed(0))
    kinds = noise[:, :, :1].sign()
    pooled, targets = (noise[:, :, 1:] + 2 * kinds + 1).flatten(1), (kinds[:, 2] == kinds[:, 3]).float()
    reader = QuadraticReader(WIDTH, MARKERS, 1, single_label=False)
    fit_quadratic(reader, pooled[:700], targets[:700])
    return reader, pooled, targets.numpy()


def test_the_reader_is_kernel_ridge_regression(fitted):
    reader, pooled, targets = fitted
    features, usual = reader.features(pooled).numpy(), targets[:700].mean()
    main = normalize(TruncatedSVD(4, algorithm="arpack").fit(features[:700]).transform(features))
    kernel = features @ features[:700].T + (main @ main[:700].T) ** 2
    reference = KernelRidge(RIDGE, kernel="precomputed").fit(kernel[:700], targets[:700] - usual)
    expected = STEEPNESS * (reference.predict(kernel[700:]) + usual - 0.5)
    np.testing.assert_allclose(reader(pooled[700:]), expected, atol=5e-3)


def test_it_learns_what_two_marked_words_say_together(fitted):
    reader, pooled, targets = fitted
    assert ((reader(pooled[700:]) > 0).numpy() == targets[700:]).mean() > 0.95


def test_the_tokens_contributions_add_up_to_the_logit(fitted):
    reader, roles = fitted[0], roles_of([(1, 3, 0), (5, 6, 1)], 8)
    states = torch.randn(8, WIDTH, generator=torch.Generator().manual_seed(1))
    pooled, shares = pool(states, roles, MARKERS), pooling_weights(roles, MARKERS)
    total = (shares * reader.by_pool(states, shares, 0).numpy()).sum()
    assert total == pytest.approx((reader(pooled[None]) - reader.bias).item(), abs=1e-4)


@pytest.mark.parametrize(("name", "single_label"), [("relations", True), ("crime", False)])
def test_many_labels_give_a_quadratic_reader_that_saves(
    name, single_label, fit, example, monkeypatch, tmp_path
):
    for constant, value in {"MOSTLY_LABELLED": 0.1, "MANY_LABELS": 10, "MOST_CALIBRATING": 36}.items():
        monkeypatch.setattr(corpus, constant, value)
    monkeypatch.setattr("nre.training.recipes.words_decide", lambda work: False)
    model = fit(name, single_label=single_label, precision=0.5)
    model.save(tmp_path)
    loaded, texts = nre.load(tmp_path), [row["text"] for row in example(name, "new.csv")]
    assert isinstance(loaded.learned.network.reader, QuadraticReader)
    np.testing.assert_array_equal(loaded.scores(texts), model.scores(texts))
    found = loaded.predict(texts)
    assert found == model.predict(texts)
    assert any(item.kind == "learned" and item.spans for own in found for item in own.evidence)
