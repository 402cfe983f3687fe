import pytest

from nre.errors import NreError
from nre.parser.rules import Rule, make_rules
from nre.parser.tree import Find, Program


def test_rows_become_rules():
    assert make_rules([(4, "theft", "stole@@", ("a note",))], "rules.tsv") == [
        Rule("theft", "stole@@", 4, Program(Find("stole")), ("a note",))
    ]


def test_all_broken_rules_are_reported_at_once():
    rows = [
        (1, "a", "fine", ()),
        (2, "a", "盗窃(", ()),
        (5, "a", "x@@*", ()),
        (6, "a", "@@", ()),
        (7, "", "x", ()),
    ]
    with pytest.raises(NreError) as raised:
        make_rules(rows, "rules.tsv")
    lines = str(raised.value).splitlines()
    assert [line.split()[0] for line in lines[::3]] == [f"rules.tsv:{line}:" for line in (2, 5, 6, 7)]
    assert lines[1:3] == ["    盗窃(", "        ^"]
    assert lines[4:6] == ["    x@@*", "       ^"]
