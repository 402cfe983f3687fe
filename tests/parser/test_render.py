import re

import pytest

from nre.parser.render import to_regex
from nre.parser.symbolic import parse_rule
from nre.parser.tree import AndOrdered, Exact, Find, Or, Program
from tests.generated_rules import random_patterns, random_texts


def test_generated_rules_keep_their_meaning():
    texts = random_texts(2, 40)
    for pattern, reference in random_patterns(12, 1000):
        written = re.compile(to_regex(parse_rule(pattern)))
        assert all(bool(written.search(text)) == bool(reference.search(text)) for text in texts), pattern


@pytest.mark.parametrize("source", ["跟在.*后面|跟踪@@事主.*跟随", r"(?i)late fee\b", r"\$5.{0,3}(?:a|b)"])
def test_plain_rules_come_back_as_typed(source):
    assert to_regex(parse_rule(source)) == source


def test_each_leaf_keeps_its_own_groups():
    double = Exact(r"(\w)\1")
    written = re.compile(to_regex(Program(AndOrdered(AndOrdered(double, double), Find("7")))))
    assert written.search("aabb7") and not written.search("aaba7")


def test_references_past_group_99():
    written = re.compile(to_regex(parse_rule("(.)" * 120 + r"(?P<last>\w)(?P=last)")))
    assert written.search("-" * 120 + "aa") and not written.search("-" * 120 + "ab")


def test_at_signs_do_not_become_the_separator():
    program = Program(Or(Find("a@@b"), Find("c@")), Find("@d", negative=True))
    positive, _, negative = to_regex(program).partition("@@")
    assert re.fullmatch(positive, "a@@b") and re.fullmatch(positive, "c@") and negative == "@d"
