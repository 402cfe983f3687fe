import numpy as np
import pytest
from scipy.stats import binomtest

from nre.review.diff.verdict import judge
from nre.review.metrics import Counts

HIT, MISS, WRONG = Counts(1, 1, 1), Counts(0, 0, 1), Counts(0, 1, 1)


@pytest.mark.parametrize(("gained", "lost"), [(1, 0), (5, 0), (6, 0), (12, 7), (10, 30)])
def test_the_p_value_of_recall_is_the_sign_tests(gained, lost):
    recall = judge([(MISS, HIT)] * gained + [(HIT, MISS)] * lost + [(HIT, HIT)] * 100).differences["recall"]
    expected = binomtest(gained, gained + lost).pvalue
    assert recall.p_value == pytest.approx(expected, abs=0.015)
    assert recall.better == (None if expected > 0.05 else "new" if gained > lost else "old")


def test_the_interval_is_the_normal_one_for_many_texts():
    recall = judge([(MISS, HIT)] * 300 + [(HIT, MISS)] * 100 + [(HIT, HIT)] * 600).differences["recall"]
    half = 1.96 * np.sqrt((0.4 - 0.2**2) / 1000)
    assert (recall.old, recall.new) == (0.7, 0.9)
    assert recall.interval == pytest.approx((0.2 - half, 0.2 + half), abs=0.003)


def test_precision_and_recall_may_favour_different_sides():
    found = judge([(MISS, HIT)] * 30 + [(MISS, WRONG)] * 30 + [(HIT, HIT)] * 50).differences
    assert (found["precision"].better, found["recall"].better) == ("old", "new")


def test_equal_sides_have_no_winner_and_no_texts_no_verdict():
    assert {(x.p_value, x.better) for x in judge([(MISS, MISS)] * 9).differences.values()} == {(1, None)}
    assert judge([]) is None
