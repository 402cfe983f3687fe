import random

import pytest
from sklearn.metrics import precision_recall_fscore_support

from nre.review.metrics import Counts, counts_by_label, micro_counts


def test_scores_equal_scikit_learns_on_the_rules_labels():
    rng, labels = random.Random(0), ["a", "b", "c"]
    gold, said = ([rng.sample([*labels, "Other"], rng.randrange(3)) for _ in range(200)] for _ in range(2))
    matrices = [[[int(label in row) for label in labels] for row in rows] for rows in (gold, said)]

    micro = micro_counts(said, gold, labels)
    expected = precision_recall_fscore_support(*matrices, average="micro")[:3]
    assert (micro.precision, micro.recall, micro.f1) == pytest.approx(expected)
    by_label = counts_by_label(said, gold, labels).values()
    for counts, expected in zip(
        by_label, zip(*precision_recall_fscore_support(*matrices), strict=True), strict=True
    ):
        assert (counts.precision, counts.recall, counts.f1, counts.true) == pytest.approx(expected)


def test_ratios_without_cases_are_zero():
    assert (Counts().precision, Counts().recall, Counts().f1) == (0, 0, 0)
