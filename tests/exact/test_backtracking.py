import re

import pytest

from nre.exact.backtracking import Backtracker
from nre.exact.cost import safe_length
from nre.parser.regex.reader import read_pattern
from tests.generated_rules import random_patterns, random_texts


def under_regex(pattern):
    return Backtracker(read_pattern(pattern)).search_with_limit


@pytest.mark.parametrize(
    ("pattern", "texts"),
    [
        ("/page/{id}", ["/page/{id}", "/page/7"]),
        ("x{e}", ["x{e}", "other"]),
        (r"^\w$", ["①", "\u0301", "‿"]),
        (r"a\b", ["a①", "a\u0301"]),
        (r"\s", ["\x1c", "\u200b"]),
        (r"\B", ["", " ", "a"]),
        ("[[:alpha:]]", ["a]", "b"]),
        ("(?i)i", ["İ", "ı", "j"]),
        (r"(?i)(.)\1", ["σς", "Σσ", "sſ", "İi"]),
        (r"(a)(?i:\1)", ["aA", "Aa"]),
    ],
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_where_regex_and_re_differ_re_wins(pattern, texts):
    expected = [bool(re.search(pattern, text)) for text in texts]
    assert [bool(under_regex(pattern)(text)) for text in texts] == expected
    assert len(set(expected)) == 2


def test_generated_patterns_keep_their_meaning():
    texts = random_texts(6, 30)
    for pattern, reference in random_patterns(6, 80):
        search = under_regex(pattern)
        assert all(bool(search(text)) == bool(reference.search(text)) for text in texts), pattern


@pytest.mark.parametrize(
    ("pattern", "at_least", "at_most"),
    [
        ("stole", 1_000_000, float("inf")),
        ("撬.{0,8}门", 100_000, float("inf")),
        ("a.*b", 1000, 10_000),
        ("a.*b.*c.*d", 50, 200),
        ("^a.*b", 1_000_000, float("inf")),
        ("^a[^a]*b.*c", 1000, 10_000),
        ("(?m)^a[^x]*b", 1000, 10_000),
        (r"\w+\b.{0,99}x", 1000, 10_000),
        (r".+\b.{0,99}x", 100, 999),
        ("(?=.*a.*b)(?=.*c)", 50, 1000),
        ("(a|aa)+$", -1, -1),
        ("(a*)*b", -1, -1),
        ("a?" * 40 + "a" * 40, -1, -1),
    ],
)
def test_re_is_trusted_only_on_lengths_that_cannot_hurt(pattern, at_least, at_most):
    assert at_least <= safe_length(read_pattern(pattern)) <= at_most


@pytest.mark.parametrize("letter", "aé字")
def test_a_long_run_in_any_script_keeps_a_text_from_re(letter):
    pattern = Backtracker(read_pattern(r"(\w+)\s+\1x"))
    assert pattern.is_safe(f"{letter * 39}? " * 100) and not pattern.is_safe(f"{letter * 4000} ")
