import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest

import nre
from nre.data.arguments import as_rules
from nre.data.texts import TextRows, read_labelled
from nre.exact.matcher import Matcher
from nre.records import LabelledText
from nre.review.comparison import compare
from nre.review.metrics import micro_counts
from nre.review.report import figures
from nre.review.report.cases import Side, join_labels, make_cases
from nre.review.report.curve import Recorder

DATA = Path(__file__).parents[3] / "data"
PAIRS = [("A", "ab"), ("A", "a.c@@d"), ("B", "cd"), ("B", "z")]
MATCHER, OTHER = Matcher(as_rules(PAIRS)), Matcher(as_rules([("A", "ac|ba"), ("B", "c.?d@@aa")]))


def batch(texts, origin="texts.csv"):
    return TextRows(origin, "text", list(range(2, len(texts) + 2)), [{}] * len(texts), texts)


@pytest.fixture(scope="module")
def cases():
    rng = random.Random(0)
    texts = ["".join(rng.choices("abcd", k=rng.randrange(8))) for _ in range(500)]
    truths = [
        LabelledText(text, tuple(rng.sample(["A", "B", "Other"], rng.randrange(3))), rng.random() < 0.7)
        for text in texts[:400]
    ]
    sides = Side.regexes(MATCHER, single_label=False), Side("other", MATCHER, OTHER.predict)
    return list(make_cases(*sides, [(batch(texts), truths + [None] * 100)]))


def test_rule_figures_agree_with_re(cases):
    def fires(source, text):
        positive, _, negative = source.partition("@@")
        return bool(re.search(positive, text)) and not (negative and re.search(negative, text))

    for (label, source), found in zip(PAIRS, figures.by_rule(cases, MATCHER.rules), strict=True):
        hits = [case for case in cases if fires(source, case.text)]
        others = [{name for name, x in PAIRS if x != source and fires(x, case.text)} for case in hits]
        right = [label in case.truth.labels for case in hits if case.truth and case.truth.random]
        assert found.hits == figures.LabelCounts(len(hits), len(right), sum(right))
        assert found.overlap == sum(map(bool, others))
        assert found.conflict == sum(bool(labels - {label}) for labels in others)
        assert found.vetoed == sum(fires(source.partition("@@")[0], case.text) for case in cases) - len(hits)


def test_scores_are_those_of_eval_without_the_hard_texts(cases):
    def evaluate(labelled):
        said = [
            [x.labels for x in judge.predict([item.text for item in labelled])] for judge in (MATCHER, OTHER)
        ]
        return compare([item.labels for item in labelled], "AB", *said)

    labelled = [case.truth for case in cases if case.truth]
    assert figures.score(cases, "AB") == evaluate([item for item in labelled if item.random])
    assert figures.score(cases[400:], "AB") is None
    expected, counts = evaluate(labelled), figures.count_texts(cases, "AB")
    assert (counts[None]["gained"], counts[None]["lost"]) == (expected.overall.gained, expected.overall.lost)
    for label, result in expected.by_label.items():
        assert (counts[label]["gained"], counts[label]["lost"]) == (result.gained, result.lost) > (0, 0)
        assert counts[label]["wrong"] == result.model.given - result.model.right
        assert counts[label]["missed"] == result.model.true - result.model.right
        assert (
            counts[label]["added"] - counts[label]["dropped"] == counts[label]["new"] - counts[label]["old"]
        )
        assert counts[label]["old_wrong"] == result.regex.given - result.regex.right
    assert figures.unnamed_labels(cases, "AB") == [("Other", sum("Other" in x.labels for x in labelled))]


@pytest.mark.parametrize(("right", "total"), [(0, 5), (7, 9), (40, 40), (930, 1000)])
def test_the_interval_is_wilsons(right, total):
    expected = binomtest(right, total).proportion_ci(0.9, method="wilson")
    assert figures.interval(right, total) == pytest.approx(tuple(expected))


def test_a_model_that_only_has_its_regexes_has_no_curve(tiny_encoder):
    bare = nre.fit(PAIRS, ["ab"], encoder=tiny_encoder)
    recorder = Recorder(bare, [LabelledText("ab", ("A",))])
    assert recorder.predict(["ab"]) == MATCHER.predict(["ab"])
    assert recorder.curve() == []


def test_each_true_label_joins_one_row():
    labelled = [LabelledText("x", ("A",)), LabelledText("new", ()), LabelledText("x", ("B",))]
    joined = join_labels([batch(["x", "y", "x", "x"])], labelled, [batch(["x", "new", "x"], "labels.csv")])
    assert [(rows.origin, rows.lines, truths) for rows, truths in joined] == [
        ("texts.csv", [2, 3, 4, 5], [labelled[0], None, labelled[2], None]),
        ("labels.csv", [3], [labelled[1]]),
    ]


@pytest.mark.parametrize(("fixture", "example"), [("model", "relations"), ("chinese_model", "crime")])
def test_the_curve_passes_through_what_the_model_does(request, fixture, example):
    model = request.getfixturevalue(fixture)
    labelled = read_labelled(DATA / example / "new.csv", model.labels)
    texts = [item.text for item in labelled]
    predictions = model.predict(texts)
    counts = micro_counts([x.labels for x in predictions], [x.labels for x in labelled], model.labels)
    recorder = Recorder(model, [*labelled, LabelledText("hard", (model.labels[0],), random=False)])
    assert recorder.predict(texts) == predictions
    curve = recorder.curve()
    assert (model.threshold, counts.recall, counts.precision) in curve
    assert (np.diff([point.recall for point in curve]) >= 0).all()
    assert curve[0].recall < curve[-1].recall

    sides = Side.regexes(model.matcher, single_label=False), Side("model", model.matcher, model.predict)
    cases = list(make_cases(*sides, [(batch(texts), labelled)]))
    kinds = figures.by_kind(cases)
    given = Counter(item.kind for x in predictions for item in x.evidence)
    assert Counter({kind: tally.given for kind, tally in kinds.items()}) == given
    assert sum(tally.right for tally in kinds.values()) == counts.right
    assert sum(rule.soft.given for rule in figures.by_rule(cases, model.rules)) == given["soft"]
