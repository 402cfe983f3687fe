import pytest

from nre.text.markers import converse
from nre.text.negation import negated
from nre.text.spelling import fold


@pytest.mark.parametrize(
    ("text", "scopes"),
    [
        ("被告人未经车主同意，盗得电动车", ["未经车主同意"]),
        ("已到案，酒后驾车：否", ["酒后驾车：否"]),
        ("盗窃的指控不成立。", ["盗窃的指控不成立"]),
        ("趁人不备拿走手机", []),
        ("Arson was ruled out by police, he said", ["Arson was ruled out by police"]),
        ("It wasn’t stolen but lost", ["wasn’t stolen "]),
        ("i don t like it at all and so on and on", ["don t like it at all and so"]),
        ("Fever: no. Cough: yes", ["Fever: no"]),
        ("She won the prize, not only once", []),
        ("İİİ\ud800 NEVER paid, 没有 money", ["NEVER paid", "没有 money"]),
        ("a knot, a nod and a canteen", []),
    ],
)
def test_scopes(text, scopes):
    assert [text[start:end] for start, end in negated(text)] == scopes


def test_folding_keeps_every_offset():
    text = "".join(map(chr, [*range(0x4E00, 0x6000), *range(0xF900, 0xFB10), *range(0xFF00, 0xFFF0)]))
    assert len(fold(text)) == len(text)
    assert fold("竊得ＡＢ１，（") == "窃得AB1，（"


def test_converse_names():
    names = ["Cause-Effect", "Cause-Effect(e1,e2)", "spam", "a-b-c"]
    assert list(map(converse, names)) == ["Effect-Cause", "Cause-Effect(e2,e1)", None, None]
