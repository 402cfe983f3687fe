import numpy as np
import pytest

import nre
from nre.student.ngrams import joined, ngrams_of, unit_hashes
from nre.student.vectors import VectorView, Vocabulary
from nre.text.markers import Markers

WORDS = ["a", "b", "c", "d", "e", "valve"]
MARKERS = Markers(("x", "y"))
POOLS = MARKERS.role_count + 2
TEXTS = ["a <x>valves</x> b c zebra d e <y>a</y> b", "", "<x>b</x> c <y>d e</y>"]


@pytest.fixture
def vocabulary():
    hashes, rows = np.unique(np.array([unit_hashes(x)[1] for x in WORDS], dtype=np.uint64), return_index=True)
    return Vocabulary(hashes, rows, np.eye(len(WORDS), dtype=np.float32))


def test_words_are_pooled_by_role(vocabulary):
    pooled = vocabulary.pooled([x.hashes for x in ngrams_of(TEXTS, MARKERS)], POOLS).reshape(3, POOLS, -1)
    members = [["".join(np.array(WORDS)[pool > 0]) for pool in text] for text in pooled]
    # Before, between, after, each tag, and the opening and closing words of the stretch between.
    assert members[0] == ["a", "bcde", "b", "valve", "a", "bc", "cde"]
    assert members[1:] == [[""] * POOLS, ["", "c", "", "b", "de", "c", "c"]]


def test_contributions_add_up_to_the_score(vocabulary):
    rng = np.random.default_rng(0)
    hidden, output = rng.normal(size=(POOLS * len(WORDS), 9)), rng.normal(size=(9, 2))
    view = VectorView(vocabulary, hidden, np.zeros(9), output, np.zeros(2), single_label=False)
    texts, labels = ngrams_of(TEXTS, MARKERS), [1, 0, 0]
    totals = np.bincount(joined([x.hashes for x in texts])[1], view.contributions(texts, labels))
    np.testing.assert_allclose(totals, view.scores(texts, [[(0, 99)]] * 3)[range(3), labels], atol=1e-5)


def test_a_fast_model_keeps_its_vectors_in_its_folder(fit, example, tmp_path):
    model = fit("relations", single_label=True, fast=True)
    texts = [row["text"] for row in example("relations", "new.csv")] + [""]
    model.save(tmp_path)
    assert (tmp_path / "vectors.safetensors").exists()
    np.testing.assert_array_equal(nre.load(tmp_path).scores(texts), model.scores(texts))
