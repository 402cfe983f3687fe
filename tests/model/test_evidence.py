import random

import numpy as np

from nre.model.evidence import relied_on
from nre.records import Span
from nre.student.ngrams import ngrams_of
from nre.text.markers import Markers
from scripts.faithfulness import deletion_rows, moved, without


def chosen(text, adds, lead, given=()):
    spans = relied_on(text, ngrams_of([text], Markers())[0], np.array(adds, dtype=float), lead, list(given))
    return [span.text for span in spans]


def test_spans_are_the_fewest_that_outweigh_the_lead():
    text, adds = "red fox ran far and hid in a very deep and dark old wood", [0, 5, 0, 3, 0, 2, *[0] * 8]
    assert chosen(text, adds, 1) == ["fox"]
    assert chosen(text, adds, 4.5) == ["fox", "far"]
    assert chosen(text, adds, 50) == ["fox", "far", "hid"]
    assert chosen(text, adds, 4.5, [Span(4, 7, "fox", "fox")]) == ["far"]


def test_spans_stop_near_a_third_of_the_text():
    text = " ".join(["word"] * 60)
    assert 0.25 < sum(map(len, chosen(text, [1] * 60, 100))) / len(text) <= 1 / 3


def test_a_chinese_character_comes_with_its_neighbour():
    assert chosen("他趁夜窃得现金后离开了现场", [0, 0, 0, 6, 0.1, *[0] * 8], 1) == ["窃得"]


def test_deleting_the_spans_takes_the_label_and_deleting_others_does_not(chinese_model, example):
    texts = [row["text"] for row in example("crime", "texts.csv")]
    found = zip(texts, chinese_model.predict(texts), strict=True)
    cases = [(text, item) for text, own in found for item in own.evidence if item.kind != "exact"]
    count, gone, gone_at_random, covered = map(float, deletion_rows(chinese_model, cases)[-1][1:])
    assert count >= 10 and gone >= 0.8 and gone > gone_at_random + 0.2 and covered <= 1 / 3


def test_random_spans_are_as_long_and_spare_the_markers():
    text = "<e1>abcd</e1>efgh<e2>ijkl</e2>"
    for seed in range(20):
        left = without(text, moved(text, [{4, 5, 6}, {13, 14}], random.Random(seed)))
        assert len(left) == len(text) - 5 and all(tag in left for tag in ("<e1>", "</e1>", "<e2>", "</e2>"))
