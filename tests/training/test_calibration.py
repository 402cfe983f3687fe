import numpy as np
import pytest
from scipy.special import expit

from nre.data.arguments import as_rules
from nre.exact.matcher import Matcher
from nre.model.teacher import Signals
from nre.training.calibration import calibrate, calibrate_on_hits, calibration_error
from nre.training.student.teacher_fitting import fit_teacher, priors_for


def simulated(count, seed, spread=3):
    rng = np.random.default_rng(seed)
    logits = rng.normal(-1, spread, (count, 2))
    return logits, rng.random(logits.shape) < expit(logits)


def calibrated(logits, truth, hits, precision):
    return calibrate(logits, truth, hits, hits, precision=precision, single_label=False)


@pytest.mark.parametrize("precision", [0.7, 0.9, 0.97])
def test_new_texts_get_the_precision_asked_for(precision):
    logits, truth = simulated(1000, 0)
    threshold = calibrated(logits, truth, logits > 99, precision).threshold
    logits, truth = simulated(50_000, 1)
    assert truth[expit(logits) >= threshold].mean() == pytest.approx(precision, abs=0.02)


def test_by_default_the_regexes_precision_holds_at_more_recall():
    logits, truth = simulated(2000, 0)
    hits = (logits > 1.5) & (np.arange(2000) % 3 == 0)[:, None]
    estimate = calibrated(logits, truth, hits, None).estimate
    assert estimate.precision > estimate.regex_precision - 0.02
    assert estimate.recall > 2 * estimate.regex_recall
    assert estimate.precision_interval[0] < estimate.precision < estimate.precision_interval[1]


def test_few_labels_leave_the_default_threshold_near_half_the_f1():
    for seed in range(10):
        logits, truth = simulated(40, seed, spread=1.5)
        found = calibrated(logits, truth, np.ones_like(truth), None)
        precision, recall = found.estimate.precision, found.estimate.recall
        assert found.threshold == pytest.approx(precision * recall / (precision + recall), abs=0.12)


def test_a_few_clear_cases_do_not_vouch_for_doubtful_ones():
    truth = (np.arange(60) < 4)[:, None]
    assert calibrated(np.where(truth, 5.0, -6.0), truth, truth, None).threshold > 0.8


def test_a_useless_student_leaves_the_hits():
    logits, truth = simulated(300, 0, spread=0.1)
    hits = truth & (np.arange(300) % 2 == 0)[:, None]
    found = calibrated(logits, truth, hits, None)
    assert found.holds_hits
    assert (found.estimate.precision, found.estimate.recall) == (1, found.estimate.regex_recall)


def test_an_unreachable_precision_is_reported():
    logits, truth = simulated(300, 0, spread=0.5)
    assert "0.99 cannot" in calibrated(logits, truth, logits > 99, 0.99).note


def test_without_labels_the_gain_is_capped():
    others = np.linspace(0.6, 1, 1000)
    threshold = calibrate_on_hits(np.full(50, 0.7), others, 100, precision=None).threshold
    assert (others >= threshold).sum() == pytest.approx(100, abs=1)


def test_calibration_error():
    assert calibration_error(np.array([0.75] * 4 + [0.0]), np.array([1, 0, 0, 0, 0])) == pytest.approx(0.5)


def test_the_teacher_learns_which_rule_to_trust():
    rng = np.random.default_rng(0)
    texts = rng.choice(["good", "bad", "silent"], 3000).tolist()
    signals = Signals.of_rules(Matcher(as_rules([("a", "good"), ("a", "bad")])), texts, single_label=False)
    view = rng.normal(size=(3000, 1)).astype(np.float32)
    signals.add_view("modules", view)
    chances = expit(2 * view - 1 + 3 * (np.array(texts) == "good")[:, None])
    teacher = fit_teacher(signals, (rng.random((3000, 1)) < chances).astype(float), priors_for(signals))
    assert np.abs(expit(teacher.logits(signals)) - chances).mean() < 0.03
