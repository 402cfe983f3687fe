import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from nre.data.targets import Targets, text_column
from nre.errors import NreError


@pytest.mark.parametrize(
    "y",
    [
        ["b", None, "a"],
        ["b", -1, "a"],
        np.array(["b", -1, "a"]),
        ["B", "", "a"],
        pd.Series(["b", pd.NA, "a"], index=[7, 0, 3], dtype="string"),
        pd.Series(["b", None, "a"], dtype="category"),
        pd.DataFrame({"labels": ["b", None, "a"]}),
        [["b"], None, ["a"]],
        np.array([[0, 1], [-1, -1], [1, 0]]),
        csr_array([[0, 1], [-1, -1], [1, 0]]),
        pd.DataFrame({"b": [1, None, 0], "a": [0, None, 1]}, dtype="Int64"),
    ],
)
def test_every_way_to_leave_a_text_unlabelled(y):
    assert Targets.read(y, ["b", "a"], None).labels == [("b",), None, ("a",)]


def test_a_rule_may_name_minus_one():
    assert Targets.read([-1, 0, 1], ["-1", "1"], None).labels == [("-1",), ("0",), ("1",)]


def test_numbered_labels_are_columns_in_numeric_order():
    labels = [str(number) for number in range(12)]
    assert Targets.read(np.eye(12), labels, None).labels == [(label,) for label in labels]


def test_a_fold_needs_none_of_the_rules_labels():
    assert Targets.read(["Other"], ["a"], None).labels == [("Other",)]


@pytest.mark.parametrize(
    ("y", "names", "message"),
    [
        ([[0, 1, 0]], None, "3 columns"),
        ([[0, -1]], None, "Row 0"),
        (pd.DataFrame({"a": [1], "c": [0]}), None, r"no column for the rules' labels \['b'\]"),
        (["a", 3], None, "mixes"),
        ([0, 2], ["a", "b"], r"codes \[2\]"),
        ("a", None, "for each text"),
    ],
)
def test_an_unclear_y_is_refused(y, names, message):
    with pytest.raises(NreError, match=message):
        Targets.read(y, ["a", "b"], names)


def test_texts_come_from_one_column():
    assert text_column(pd.DataFrame({"text": ["x", None]})) == text_column(np.array(["x", ""])) == ["x", ""]
    for texts in (pd.DataFrame({"a": ["x"], "b": ["y"]}), "x", [1]):
        with pytest.raises(NreError):
            text_column(texts)
