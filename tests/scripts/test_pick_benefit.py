from pathlib import Path

from nre.data.texts import read_labelled
from nre.review.metrics import micro_counts
from scripts.pick_benefit import FIGURES, measure


def test_the_figures_are_those_of_the_predictions(chinese_model):
    test = read_labelled(Path(__file__).parents[2] / "data" / "crime" / "new.csv", chinese_model.labels)
    said = [found.labels for found in chinese_model.predict([item.text for item in test])]
    counts = micro_counts(said, [item.labels for item in test], chinese_model.labels)
    found = dict(zip(FIGURES, measure(chinese_model, test), strict=True))
    assert [found["precision"], found["recall"], found["F1"]] == [counts.precision, counts.recall, counts.f1]
    assert found["estimated - real precision"] == chinese_model.summary.estimate.precision - counts.precision
