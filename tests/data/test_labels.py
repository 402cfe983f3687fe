import numpy as np
import pytest

from nre.data.labels import normalise_labels

LABELS = ["盗窃", "窝藏、包庇", "Fraud", "Theft, petty", "money laundering", "1"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (" fraud\u3000", ("Fraud",)),
        ("Fraud.", ("Fraud",)),
        ("窝藏、包庇", ("窝藏、包庇",)),
        ("盗窃、窝藏、包庇", ("盗窃", "窝藏、包庇")),
        *((f"盗窃{mark}Fraud", ("盗窃", "Fraud")) for mark in [*";；,，|\n/ ", "; "]),
        ("theft, petty, Money Laundering", ("Theft, petty", "money laundering")),
        ("盗窃; 掩饰、隐瞒犯罪所得", ("盗窃", "掩饰、隐瞒犯罪所得")),
        ("not Fraud", ("not Fraud",)),
        ('["盗窃", "fraud"]', ("盗窃", "Fraud")),
        ("['盗窃' 'fraud']", ("盗窃", "Fraud")),
        (["盗窃", "盗窃", "a;b"], ("盗窃", "a;b")),
        (np.array(["fraud"]), ("Fraud",)),
        *((one, ("1",)) for one in (1, 1.0, "1.0", np.int64(1))),
        *((none, ()) for none in ("-", [], "[]")),
        *((blank, None) for blank in ("", " ", None, float("nan"))),
    ],
)
def test_spellings(value, expected):
    assert normalise_labels([value, "Fraud"], LABELS)[0] == expected


def test_other_cells_show_whether_a_listing_comma_separates(caplog):
    assert normalise_labels(["盗窃、侮辱尸体", "盗窃"], LABELS)[0] == ("盗窃、侮辱尸体",)
    assert "as one label" in caplog.text
    assert normalise_labels(["盗窃、赌博", "盗窃、Fraud"], LABELS)[0] == ("盗窃", "赌博")


def test_the_rules_own_spelling_comes_first():
    labels = ["US", "us", "-", "Cause-Effect(e2,e1)", "Effect-Cause"]
    assert normalise_labels(labels, labels) == [(label,) for label in labels]


def test_every_kind_of_missing_value_is_unlabelled():
    import pandas

    assert normalise_labels(["a", None, float("nan"), pandas.NA], ["a"]) == [("a",), None, None, None]
