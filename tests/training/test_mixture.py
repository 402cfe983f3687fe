"""Texts of many faint words, which generative classes weigh better than a view trained on a few cases."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score, average_precision_score
from sklearn.preprocessing import normalize

import nre
from nre.model.model import Model
from nre.records import LabelledText
from nre.training.student.mixture import find_topics
from tests import topics

WORDS = np.array([a + b + c for a in "bcdfghklm" for b in "aeiou" for c in "pqrsvwxz"])
LABELS = ["north", "south", "east", "west"]
RULES = [(label, label) for label in LABELS]


def draw(count, seed, subjects):
    """Each subject prefers some words. The first have labels, which a few texts name, not always truly."""
    tastes, rng = (
        np.random.default_rng(0).dirichlet(np.full(len(WORDS), 1.5), subjects),
        np.random.default_rng(seed),
    )
    items = []
    for subject in rng.integers(subjects, size=count):
        words, labels = list(rng.choice(WORDS, 25, p=tastes[subject])), tuple(LABELS[subject : subject + 1])
        if labels and rng.random() < 0.2:
            words.append(labels[0] if rng.random() < 0.85 else rng.choice(LABELS))
        items.append(LabelledText(" ".join(words), labels))
    return items


def ranking(model, items, without=None):
    student = model.learned.student
    student = replace(student, weights=student.weights | ({without: 0.0} if without else {}))
    scores = Model(model.rules, replace(model.learned, student=student), model.summary).scores(
        [item.text for item in items]
    )
    return average_precision_score([[x in item.labels for x in LABELS] for item in items], scores)


def test_the_mixture_tells_labels_apart_better_than_the_trained_view_alone():
    model, new = topics.fit(draw(1000, 1, 4), rules=RULES, single_label=True), draw(800, 2, 4)
    assert ranking(model, new) > ranking(model, new, without="which") + 0.03


def test_labels_find_the_topics_worth_weighing():
    items, new = draw(4000, 1, 24), draw(2000, 2, 24)
    model = topics.fit(items, items[:400], rules=RULES)
    assert ranking(model, new) > ranking(model, new, without="any") + 0.004


def test_a_saved_model_keeps_its_mixture(tmp_path):
    items = draw(500, 1, 6)
    model, texts = topics.fit(items, items[:60], rules=RULES, single_label=True), [x.text for x in items[:50]]
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(nre.load(tmp_path / "model").scores(texts), model.scores(texts))


def test_topics_are_the_clusters_of_the_texts():
    rng, kinds = np.random.default_rng(0), np.arange(300) % 3
    rows = rng.random((300, 60)) < np.where(np.arange(60) // 20 == kinds[:, None], 0.4, 0.05)
    assert adjusted_rand_score(kinds, find_topics(csr_array(normalize(rows)), 3, 6).argmax(1)) > 0.95


@pytest.mark.parametrize(
    ("count", "rules", "single_label", "weight"),
    [
        (1000, RULES, True, 0.5),
        (1000, RULES, False, 0.25),
        (1000, [*RULES, ("north", "south")], False, 0),
        (300, RULES, True, 0.25),
    ],
)
def test_it_weighs_less_where_labels_overlap_or_examples_are_few(count, rules, single_label, weight):
    model = topics.fit(draw(count, 1, 4), rules=rules, single_label=single_label)
    assert model.learned.student.weights.get("which", 0) == pytest.approx(weight, rel=0.2)


def test_no_class_gives_away_the_words_of_a_few_texts():
    items = draw(120, 1, 6)
    student = topics.fit(items, items, rules=RULES).learned.student
    spreads = np.ptp(student.mixture[student.mixture.max(1) > 0], axis=0)
    assert (spreads[:4] > 1).all() and (spreads[4:] < 1e-5).all()
