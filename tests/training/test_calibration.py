from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from nre.data.arguments import as_rules
from nre.exact.matcher import Matcher
from nre.model.model import Model
from nre.model.signals import RuleSignals
from nre.training.calibration import Calibration, _matching_shift, calibration_error
from nre.training.config import CalibrationConfig, CombinationConfig
from nre.training.teacher_fitting import Combination, Scored, fit_combination
from nre.training.thresholds import (
    Outcomes,
    Thresholds,
    choose_thresholds,
    default_target,
    threshold_without_labels,
)
from tests import topics

CONFIG, PRIORS = CalibrationConfig(), CombinationConfig()


def simulated(count, seed, spread=3, centre=-1):
    rng = np.random.default_rng(seed)
    logits = rng.normal(centre, spread, (count, 2))
    return logits, rng.random(logits.shape) < expit(logits)


def chosen(logits, truth, target, floor=0.0, hits=None):
    none = np.zeros_like(truth)
    outcomes = Outcomes(logits, none if hits is None else hits, truth, False)
    return choose_thresholds(outcomes, none, target, np.full(2, floor), CONFIG)


def scored(texts, view):
    matcher = Matcher(as_rules([("a", "good"), ("a", "bad")]))
    return Scored(
        RuleSignals.of(matcher, matcher.run(texts), single_label=False), view[None], 0 * view, 0 * view
    )


def prior_of(texts):
    return Combination.prior(np.ones(1), texts.signals, PRIORS)


@pytest.mark.parametrize("precision", [0.8, 0.9, 0.97])
def test_new_texts_get_the_precision_asked_for(precision):
    threshold = chosen(*simulated(1000, 0), precision).threshold
    logits, truth = simulated(50_000, 1)
    assert truth[expit(logits) >= threshold].mean() == pytest.approx(precision, abs=0.02)


@pytest.mark.parametrize("error", [-0.7, 0.7])
def test_many_labels_overrule_probabilities_that_are_off(error):
    logits, truth = simulated(10_000, 0)
    threshold = chosen(logits + error, truth, 0.85).threshold
    assert truth[expit(logits + error) >= threshold].mean() == pytest.approx(0.85, abs=0.01)


def test_the_shipped_model_has_the_precision_asked_for_and_the_recall_printed():
    # One draw of 900 labels is itself off by a point or two.
    precisions, held, new = [], 0, topics.draw(6000, seed=4, noise=0.3)
    for texts in (topics.draw(2000, seed, noise=0.3) for seed in range(4)):
        model = topics.fit(texts, texts[:900], precision=0.92)
        precision, recall = topics.measure(model, new)
        low, high = model.summary.estimate.recall_interval
        precisions.append(precision)
        held += low <= recall <= high
    assert np.mean(precisions) == pytest.approx(0.92, abs=0.02) and held >= 3
    assert all(label in str(model.summary) for label in model.labels)


def test_a_bolder_mean_of_the_folds_is_shifted_back():
    view = np.random.default_rng(0).normal(size=(600, 1))
    fold, mean = scored([""] * 600, view), scored([""] * 600, view + 0.8)
    found = Calibration(prior_of(fold), Thresholds(0.7, np.zeros(1), True, 0.9))
    assert _matching_shift(found, [fold, mean], False) == pytest.approx(-0.8, abs=0.06)


def test_one_label_does_not_live_off_the_others():
    def precisions(floor):
        found = chosen(*simulated(2000, 0, [6, 1.2], [2, -1]), 0.9, floor)
        logits, truth = simulated(50_000, 1, [6, 1.2], [2, -1])
        return np.average(truth, 0, expit(logits - found.margins) >= found.threshold)

    assert precisions(0)[1] < 0.75 and precisions(0.84)[1] > 0.82


def test_a_labels_own_threshold_does_not_cost_it_its_hits():
    texts, new = topics.draw(600), [x.text for x in topics.draw(300, seed=1, noise=0.5)]
    fitted = topics.fit(texts, texts[:200])
    decision = replace(fitted.learned.decision, held_rules=[False] * len(fitted.rules))

    def evidence(margin):
        own = replace(decision, margins=[margin] * len(fitted.labels))
        model = Model(fitted.rules, replace(fitted.learned, decision=own), fitted.summary)
        return [prediction.evidence for prediction in model.predict(new)]

    usual = evidence(0)
    assert {x.kind for own in usual for x in own} == {"exact", "learned"}
    assert evidence(50) == [[x for x in own if x.kind == "exact"] for own in usual]


def test_the_precision_expected_counts_the_hits_under_a_labels_own_threshold():
    logits, truth = simulated(20_000, 0, [6, 1.2], [2, -1])
    hits = (logits > 0) & (np.arange(20_000) % 4 == 0)[:, None]
    found = chosen(logits, truth, 0.9, 0.8, hits)
    given = (expit(logits - found.margins * ~hits) >= found.threshold) | (hits & found.holds_hits)
    assert found.margins[1] > 0.5 and truth[given].mean() == pytest.approx(found.precision, abs=0.001)


def test_rare_labels_share_a_bias_that_none_could_show_alone():
    rng, examples = np.random.default_rng(0), np.array([2000] * 2 + [20] * 30)
    matcher = Matcher(as_rules([(f"label{x}", "never") for x in range(32)]))
    view = rng.normal(np.where(examples > 20, -1, -8), 1.5, (300, 32))
    signals = RuleSignals.of(matcher, matcher.run([""] * 300), single_label=False)
    given = Scored(signals, view[None], 0 * view, 0 * view)
    truth = rng.random(view.shape) < expit(1.2 * view + 3 * (examples == 20))

    def lead(counts):
        bias = fit_combination(prior_of(given), given, truth, counts, PRIORS).bias
        return bias[2:].mean() - bias[:2].mean()

    assert abs(lead(examples) - 3) < 0.8 < abs(lead(np.ones(32)) - 3)


def test_doubt_about_the_regexes_does_not_lower_the_target():
    def target(right, wrong):
        return default_target(np.ones(right + wrong, bool), np.arange(right + wrong) < right, CONFIG)

    assert target(0, 0) > 0.93 and target(8, 2) > 0.86
    assert 0.5 <= target(40, 40) < 0.51
    assert target(800, 200) == pytest.approx(0.8, abs=0.005)


def test_hits_that_look_worse_than_the_regexes_target_do_not_cost_the_other_labels():
    logits, truth = simulated(300, 0, spread=2)
    hits = np.arange(600).reshape(300, 2) % 5 == 0
    logits, truth = (
        np.where(hits, 0.4, logits),
        np.where(hits, np.arange(600).reshape(300, 2) % 25 < 15, truth),
    )
    outcomes = Outcomes(logits, hits, truth, False)
    found = choose_thresholds(outcomes, hits, 0.8, np.zeros(2), CONFIG, hits_suffice=True)
    added = expit(logits[~hits & (expit(logits) >= found.threshold)])
    assert len(added) > 30 and 0.8 <= added.mean() < 0.84
    # A precision that the owner asks for is not met by hope.
    assert choose_thresholds(outcomes, hits, 0.8, np.zeros(2), CONFIG).precision < 0.8


def test_a_useless_student_leaves_the_hits():
    logits, truth = simulated(300, 0, spread=0.1)
    hits = truth & (np.arange(300) % 2 == 0)[:, None]
    logits = np.where(hits, 4, logits)
    found = chosen(logits, truth, 0.95, hits=hits)
    np.testing.assert_array_equal(expit(logits) >= found.threshold, hits)


def test_one_lucky_hit_does_not_make_all_hits_stand():
    logits, truth = simulated(300, 0, spread=6)
    hits = truth & (logits > 2)
    hits[np.unravel_index(np.where(truth, logits, np.inf).argmin(), hits.shape)] = True
    assert not chosen(logits, truth, 0.9, hits=hits).holds_hits


def test_spare_precision_is_spent_only_where_many_labels_show_it():
    few, many = (chosen(*simulated(count, 0, spread=12), 0.94).threshold for count in (500, 3000))
    assert many < 0.94 - CONFIG.widest_gap <= few


def test_one_wrong_label_does_not_raise_a_threshold_that_has_precision_to_spare():
    logits = np.array([[3.0]] * 9 + [[-1.0]] + [[3.0]] * 200 + [[-1.0]] * 4)
    none = np.zeros(logits.shape, bool)
    outcomes = Outcomes(logits, none, np.arange(10)[:, None] < 9, False)
    assert choose_thresholds(outcomes, none, 0.5, np.zeros(1), CONFIG).threshold < expit(-1)


def test_an_unreachable_precision_is_reported():
    texts = topics.draw(600, noise=0.9)
    assert "0.99 cannot be shown" in str(topics.fit(texts, texts[:200], precision=0.99).summary)


def test_without_labels_the_gain_is_capped():
    others = np.linspace(0.6, 1, 1000)
    threshold = threshold_without_labels(others, 100, None, CONFIG)
    assert (others >= threshold).sum() == pytest.approx(100, abs=1)


def test_without_labels_a_label_with_few_hits_needs_surer_scores():
    texts = [x for row, x in enumerate(topics.draw(1500)) if x.labels != ("fraud",) or row % 12 == 0]
    thresholds = topics.fit(
        [x for x in texts if "cheated" not in x.text or x.labels == ("fraud",)]
    ).thresholds
    assert thresholds["theft"] == thresholds["assault"] < thresholds["fraud"] - 0.1


def test_calibration_error():
    assert calibration_error(np.array([0.75] * 4 + [0.0]), np.array([1, 0, 0, 0, 0])) == pytest.approx(0.5)


def test_the_teacher_learns_which_rule_to_trust():
    rng = np.random.default_rng(0)
    texts, view = rng.choice(["good", "bad", "silent"], 3000), rng.normal(size=(3000, 1))
    chances, given = expit(2 * view - 1 + 3 * (texts == "good")[:, None]), scored(texts.tolist(), view)
    fitted = fit_combination(prior_of(given), given, rng.random((3000, 1)) < chances, np.ones(1), PRIORS)
    assert np.abs(expit(fitted.logits(given)) - chances).mean() < 0.03


def test_labels_that_doubt_rules_out_do_not_move_the_weights():
    rng = np.random.default_rng(0)
    view = rng.normal(size=(500, 1))
    given = replace(scored([""] * 500, view), offsets=np.where(np.arange(500) < 40, -20.0, 0)[:, None])
    truth, prior = (
        (rng.random((500, 1)) < expit(view)) | (given.offsets < 0),
        prior_of(given),
    )
    fitted, others = (
        fit_combination(prior, given.select(x), truth[x], np.ones(1), PRIORS)
        for x in (np.arange(500), np.arange(40, 500))
    )
    np.testing.assert_allclose([fitted.weights, fitted.bias], [others.weights, others.bias], atol=1e-3)
