import re
from itertools import combinations_with_replacement, pairwise

import pytest

from nre.exact.symbolic import gap_fits, leaf_spans, run_node
from nre.parser.symbolic import parse_gap, parse_rule
from nre.parser.tree import Exact, Find
from tests.generated_rules import random_patterns, random_texts


def stretches(pattern, text):
    """Every start and end between which `re` can match, with the rest of the text in view."""
    return [
        (start, end)
        for start, end in combinations_with_replacement(range(len(text) + 1), 2)
        if re.compile(f"(?:{pattern})(?=(?s:.){{{len(text) - end}}}\\Z)").match(text, start)
    ]


@pytest.mark.parametrize("seed", [3, 4])
def test_modules_fire_where_re_does(seed):
    texts, hits = random_texts(seed, 25), 0
    for pattern, reference in random_patterns(seed, 1000):
        node = parse_rule(pattern).positive
        for text in texts:
            spans = run_node(node, text)
            assert (spans is not None) == bool(reference.search(text)), (pattern, text)
            hits += spans is not None
            assert all(span.text == text[span.start : span.end] != "" for span in spans or [])
            assert all(left.end <= right.start for left, right in pairwise(spans or []))
    assert 2500 < hits < 20_000


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("砸.{0,2}窗", "砸了半天才砸开窗", [(5, 6, "砸"), (7, 8, "窗")]),
        ("a.*b", "a b b", [(0, 1, "a"), (4, 5, "b")]),
        ("a.*?b", "a b b", [(0, 1, "a"), (2, 3, "b")]),
        (r"\d+元", "共500元", [(1, 4, r"\d+"), (4, 5, "元")]),
        ("(?i)fee", "İ😀 FEE", [(3, 6, "fee")]),
        (r"say (\w+) \1", "say no no", [(0, 4, "say "), (4, 9, r"(\w+) \1")]),
        ("x|", "abc", []),
    ],
)
def test_spans(source, text, expected):
    assert [
        (span.start, span.end, span.pattern) for span in run_node(parse_rule(source).positive, text)
    ] == expected


@pytest.mark.parametrize(
    ("source", "miss", "ending"),
    [
        ("甲.*乙.*丙.*丁", "丁" + "甲乙丙" * 30_000, "丁"),
        (r"a\W* (\S+ )*b\W* (\S+ )*c", "c " + "a b " * 5000, "c"),
        ("(a|aa)+$", "a" * 5000 + "b", "a"),
        (r"^(?=.*a)(?=.*b)", "a" * 20_000, "b"),
        (r"(\d)\1.*x.*y.*z", "z" + "11xy" * 5000, "z"),
    ],
    ids=["gaps", "word gaps", "ambiguous repeat", "look-ahead", "back-reference"],
)
def test_texts_that_would_hang_re_get_an_answer(source, miss, ending):
    node = parse_rule(source).positive
    assert run_node(node, miss) is None
    assert run_node(node, miss + ending) is not None


@pytest.mark.parametrize(
    "pattern", ["", ".*", ".{1,2}", "[^，a]*?", r"\W* (\w+ ){0,1}", r"\b.+$", r"( |^)", r"(\w)\1"]
)
def test_gaps_and_leaves_against_every_stretch(pattern):
    for text in random_texts(5, 30):
        expected = stretches(pattern, text)
        assert leaf_spans(Exact(pattern), text) == expected
        places = combinations_with_replacement(range(len(text) + 1), 2)
        assert [place for place in places if gap_fits(parse_gap(pattern), text, *place)] == expected


def test_occurrences_may_overlap():
    assert leaf_spans(Find("aa"), "aaAa") == [(0, 2)]
    assert leaf_spans(Find("aa", flags=re.IGNORECASE), "aaAa") == [(0, 2), (1, 3), (2, 4)]
    assert leaf_spans(Exact(r"(a+)b\1"), "aabaa") == [(0, 5), (1, 4)]


def test_a_gap_cannot_run_backwards():
    assert not gap_fits(parse_gap(".*"), "abc", 2, 1)
