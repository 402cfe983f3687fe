import random

import numpy as np

from nre.model.reasons import telling_phrases
from nre.student.units import Units
from nre.text.markers import Markers
from nre.text.words import word_spans
from scripts.faithfulness import deletion_rows, moved, without


def chosen(text, adds):
    units = Units.of([text], Markers())
    return [
        text[start:end]
        for start, end in telling_phrases(text, units.starts, units.ends, np.array(adds, float))
    ]


def test_a_reason_is_the_words_that_add_most():
    text = "red fox ran far and hid in a very deep and dark old wood"
    assert chosen(text, [0, 5, 0, 3, 0, 1, *[0] * 8]) == ["fox", "far"]
    assert chosen(text, [3, 5, 0, 0, 0, 4, *[0] * 8]) == ["red fox", "hid"]


def test_a_reason_has_at_most_five_phrases_of_whole_words():
    rng, text = (
        np.random.default_rng(0),
        "被告人在小区内盗走雅马哈牌电动自行车一辆，经鉴定价值人民币三千元，后被公安机关抓获" * 4,
    )
    starts, ends = map(set, zip(*word_spans(text), strict=True))
    units = Units.of([text], Markers())
    for _ in range(20):
        spans = telling_phrases(text, units.starts, units.ends, rng.normal(size=len(text)))
        assert 1 <= len(spans) <= 5 and all(start in starts and end in ends for start, end in spans)


def test_deleting_the_spans_takes_the_label_and_deleting_others_does_not(chinese_model, example):
    texts = [row["text"] for row in example("crime", "texts.csv")]
    found = zip(texts, chinese_model.predict(texts), strict=True)
    cases = [(text, item) for text, own in found for item in own.evidence if item.kind != "exact"]
    rows = {kind: list(map(float, rest)) for kind, *rest in deletion_rows(chinese_model, cases)[1:]}
    # A soft label cites its rule's match, and the student may still find it in the rest of the text.
    for kind, least in {"learned": 0.9, "soft": 0.4}.items():
        count, gone, gone_at_random, covered, _ = rows[kind]
        assert count >= 10 and gone >= least and gone > gone_at_random + 0.2 and covered <= 1 / 3
    by_clauses = rows["both"][-1]
    assert by_clauses > 0.6


def test_random_spans_are_as_long_and_spare_the_markers():
    text = "<e1>abcd</e1>efgh<e2>ijkl</e2>"
    for seed in range(20):
        left = without(text, moved(text, [{4, 5, 6}, {13, 14}], random.Random(seed)))
        assert len(left) == len(text) - 5 and all(tag in left for tag in ("<e1>", "</e1>", "<e2>", "</e2>"))
