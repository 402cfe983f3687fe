from dataclasses import astuple

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from nre.data.arguments import as_rules
from nre.exact.matcher import Matcher
from nre.model.teacher import Signals, Teacher
from nre.student.focus import focus
from nre.student.network import Encoded
from nre.student.ngrams import LEAST_TEXTS, NgramTable, joined, ngrams_of
from nre.student.views import NgramView
from nre.text.markers import Markers


@pytest.fixture(scope="module")
def texts(example):
    return ngrams_of([row["text"] for row in example("crime", "texts.csv")], Markers())


def test_the_table_is_tf_idf(texts):
    ours = NgramTable.count(texts).matrix([text.hashes for text in texts])
    reference = TfidfVectorizer(
        analyzer=lambda x: x.hashes.ravel().tolist(), min_df=LEAST_TEXTS, sublinear_tf=True
    )
    np.testing.assert_allclose(ours.toarray()[:, :-1], reference.fit_transform(texts).toarray(), atol=1e-5)


def test_contributions_add_up_to_the_score(texts):
    table = NgramTable.count(texts)
    view = NgramView(table, np.random.default_rng(0).normal(size=(len(table.hashes), 2)), np.zeros(2))
    labels = np.arange(len(texts)) % 2
    totals = np.bincount(joined([text.hashes for text in texts])[1], view.contributions(texts, labels))
    scores = view.scores(texts, [[(0, 999)]] * len(texts))
    np.testing.assert_allclose(totals, scores[np.arange(len(texts)), labels], atol=1e-4)


def test_a_texts_ngrams_do_not_depend_on_its_neighbours():
    texts, markers = ["", "a <e1>b c</e1> d <e2>e", " ", "</e2> 张某 12\n", "x"], Markers(("e1", "e2"))
    for text, together in zip(texts, ngrams_of(texts, markers), strict=True):
        for ours, alone in zip(astuple(together), astuple(ngrams_of([text], markers)[0]), strict=True):
            np.testing.assert_array_equal(ours, alone)


def test_the_teacher_in_closed_form():
    matcher = Matcher(as_rules([("a", "x@@y"), ("a", "z"), ("b", "w")]))
    signals = Signals.of_rules(matcher, ["", "x", "x y", "x y z"], single_label=True)
    signals.add_view("encoder", np.full((4, 2), -1, dtype=np.float32))
    signals.truths["soft"][0, 0], signals.truths["contrary"][0, 1] = 0.5, 0.25
    weights = {"encoder": 1.0, "exact": 3.0, "soft": 4.0, "contrary": 8.0, "rival_rule": 0.5}
    logits = Teacher(weights, np.zeros(2), np.array([0, 1.5, 0])).logits(signals)
    np.testing.assert_allclose(logits, [[1, -3], [2, -1.5], [-np.inf, -1], [3.5, -1.5]])


def test_the_focus_holds_the_clause_that_decides(chinese_model):
    decisive = "张某醉酒后驾车追逐竞驶，"
    text = "材料由窗口统一登记归档，" * 30 + decisive + "复印件与原件一致。" * 30
    wanted = np.array([chinese_model.labels]) == "危险驾驶"
    view, columns = chinese_model.learned.ngrams, np.arange(wanted.shape[1])
    (item,) = focus([Encoded(text)], ngrams_of([text], Markers()), view, wanted, columns)
    assert decisive in [text[start:end] for start, end in item.focus]
    assert sum(end - start for start, end in item.focus) < 80
    (reading,) = chinese_model.learned.network.readings([item])
    assert all(any(start <= word < end for start, end in item.focus) for word in reading.starts)
