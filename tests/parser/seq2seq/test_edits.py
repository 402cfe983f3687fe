import pytest

from nre.parser.seq2seq.edits import apply_edit, list_edits
from nre.parser.seq2seq.rewrite import Rewrite
from nre.parser.seq2seq.tokens import tokenize
from nre.parser.symbolic import parse_rule, split_rule
from tests.generated_rules import random_patterns


def edited(source):
    tokens = tokenize(source)
    return {apply_edit(source, tokens, edit) for edit in list_edits(tokens)}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("落水管|不锈钢管", "管"),
        ("攀爬.*(落水管|不锈钢管|窗)@@维修", "攀爬.*(管|窗)@@维修"),
        ("盗走|窃取|偷走", "盗走|偷走"),
        ("持.{0,4}刀.*捅伤", "持.*捅伤"),
        ("相撞.*死亡|肇事", "死亡|肇事"),
        ("</e1>.* was used by .*<e2>", "</e1>.* used by .*<e2>"),
        ("</e1>.* depicting .*<e2>", "</e1>.* depict.*<e2>"),
        ("<e1>head</e1> of", "<e1>.*</e1> of"),
        (r"(?i)costs \$5 or more", r"(?i)costs \$5 more"),
    ],
)
def test_a_phrase_can_be_shortened_merged_or_dropped(before, after):
    assert after in edited(before)


def test_every_edit_of_a_small_rule():
    assert edited("入室.*偷@@未遂") == {"入.*偷@@未遂", "室.*偷@@未遂", "偷@@未遂", "入室@@未遂"}


def test_markers_and_numbers_are_not_edited():
    assert edited("<e1>.*2024.*</e1>") == set()


def test_edits_of_generated_rules_run_and_keep_the_veto():
    results = [source for pattern, _ in random_patterns(0, 400) for source in edited(f"{pattern}@@ve(to)")]
    assert len(results) > 100
    for source in results:
        parse_rule(source)
        assert split_rule(source)[1] == "ve(to)"


def test_a_rewrite_reads_as_before_and_after():
    assert str(Rewrite(3, "盗窃", "落水管|不锈钢管", "管", 4, 0)).splitlines() == [
        "line 3, 盗窃: +4 right and +0 wrong on held-out texts",
        "  before  落水管|不锈钢管",
        "  after   管",
    ]
