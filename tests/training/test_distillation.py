import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn.metrics import average_precision_score

from nre.data.arguments import as_rules
from nre.distill import project
from nre.exact.matcher import Matcher
from nre.model.signals import RuleSignals
from nre.model.teacher import Teacher
from nre.records import LabelledText
from nre.student.units import Units
from nre.text.markers import Markers
from nre.training.config import DistillationConfig, ExpectationConfig, ManyLabelsConfig, TrainConfig
from nre.training.options import FitOptions
from nre.training.pipeline import fit_model
from nre.training.student import distillation, folds, heads, tuning
from nre.training.student.expectations import Expectations
from tests import topics
from tests.conftest import DATA

TEXTS, NEW = topics.draw(1200), topics.draw(1500, seed=1)


def signals_of(rules, texts, single_label):
    matcher = Matcher(as_rules(rules))
    return RuleSignals.of(matcher, matcher.run(texts), single_label=single_label)


def student_accuracy(model):
    scores = model.scores([item.text for item in NEW], use_rules=False)
    return np.mean(
        [
            (model.labels[x.argmax()],) * int(x.max() > 0.5) == y.labels
            for x, y in zip(scores, NEW, strict=True)
        ]
    )


def test_the_teacher_is_the_projection_of_the_public_layer():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(["x", "y", "no", "z"], 2)) for _ in range(40)]
    signals, logits = signals_of([("a", "x@@no"), ("b", "y")], texts, False), rng.normal(size=(40, 2))
    soft = rng.random((40, 2))
    teacher = Teacher({"exact": 2.0, "soft": 0.7}, np.array([0.5, -1.0]), np.array([0.3, 0.4]))
    truths = np.ones((40, 4, 2, 2))
    truths[:, 0, :, 0], truths[:, 1, :, 0] = ~signals.hits, 1 - soft
    truths[:, 2, :, 1], truths[:, 3, :, 1] = signals.hits, ~signals.vetoed
    confidences = torch.tensor([[2.5, 1.0], [0.7, 0.7], [0.3, 0.4], [np.inf, np.inf]])
    expected = project(torch.tensor(logits), torch.tensor(truths), confidences, strength=1, multi_label=True)
    assert signals.vetoed.any()
    np.testing.assert_allclose(
        teacher.project(logits, signals.with_soft(soft, 0 * soft)), expected, atol=1e-5
    )


def test_training_with_the_rules_beats_training_without_them(monkeypatch):
    def ranking():
        model = topics.fit(TEXTS, TEXTS[:8], single_label=True)
        truth = [[label in item.labels for label in model.labels] for item in NEW]
        return average_precision_score(truth, model.scores([item.text for item in NEW], use_rules=False))

    with_rules = ranking()
    monkeypatch.setattr(Teacher, "project", lambda _, logits, __: logits.astype(np.float32))
    assert with_rules > ranking() + 0.08


def test_the_teacher_follows_the_student_and_imitation_its_schedule(monkeypatch):
    seen, loss = [], distillation.distillation_loss

    def recorded(logits, teacher, targets, labelled, imitation, **options):
        seen.append((imitation, len(teacher.unique(dim=0))))
        return loss(logits, teacher, targets, labelled, imitation, **options)

    monkeypatch.setattr(distillation, "distillation_loss", recorded)
    topics.fit(TEXTS, config=TrainConfig(distillation=DistillationConfig(imitation_decay=0.99)))
    rates, answers = zip(*seen[:120], strict=True)
    assert rates == pytest.approx([min(0.25, 1 - 0.99**step) for step in range(1, 121)])
    # An untrained student leaves the teacher only the rules to tell texts apart.
    assert answers[0] <= 4 and answers[-1] > 150


def test_the_confidences_meet_the_expectations():
    signals = signals_of(topics.RULES, [item.text for item in TEXTS], True)
    precisions, missed = np.array([0.9, 0.8, 0.95]), np.array([0.1, 0.05, 0.2])
    expected = Expectations(signals, precisions, missed, ExpectationConfig(rule_slack=0, silence_slack=0))
    logits = np.random.default_rng(0).normal(size=(len(TEXTS), 4))
    said = softmax(expected.refit(expected.first_teacher(), logits, 40).project(logits, signals), 1)[:, :3]
    np.testing.assert_allclose(np.average(said, 0, signals.hits), precisions, atol=0.01)
    np.testing.assert_allclose(np.average(said, 0, ~signals.hits), missed, atol=0.01)


@pytest.mark.parametrize("single_label", [True, False])
def test_rules_that_hit_most_texts_are_not_taken_to_miss_many(single_label):
    rules = [(label, "|".join(verbs)) for label, verbs in topics.VERBS.items() if label]
    known, new = ([item for item in items if item.labels] for items in (TEXTS, NEW))
    model = topics.fit(known, rules=rules, single_label=single_label)
    assert topics.measure(model, new)[0] > topics.measure(model.matcher, new)[0] - 0.02
    assert model.scores([item.text for item in new], use_rules=False).sum(1).mean() < 1.1


def test_beside_noisy_rules_the_ridge_regression_counts_though_most_labels_have_no_example(monkeypatch):
    monkeypatch.setattr(folds, "train_heads", lambda *_: iter(()))
    unseen = [(f"rare {number}", f"word{number}") for number in range(4)]
    noisy = [*topics.RULES, ("theft", "station"), ("fraud", "evening"), ("assault", "town")]
    precise, noisy = (topics.fit(TEXTS, TEXTS[:200], own + unseen) for own in (topics.RULES, noisy))
    assert not precise.learned.student.views[0].weights.any()
    assert topics.measure(noisy, NEW).min() > topics.measure(noisy.matcher, NEW).min() + 0.3


def test_the_labels_count_through_a_ridge_regression(monkeypatch):
    monkeypatch.setattr(folds, "train_heads", lambda *_: iter(()))
    model = topics.fit(TEXTS, TEXTS[:150], single_label=True)
    assert student_accuracy(model) > 0.85


def test_the_teacher_starts_from_the_ridge_regression(monkeypatch):
    seen, refit = [], Expectations.refit
    monkeypatch.setattr(
        Expectations, "refit", lambda *x: seen.append((x[0].signals, x[2].copy())) or refit(*x)
    )
    topics.fit(TEXTS, TEXTS[:150], single_label=True)
    signals, first = seen[0]
    hit = signals.hits.any(1)
    assert np.mean(first[hit].argmax(1) == signals.hits[hit].argmax(1)) > 0.9


def test_the_ridge_regression_leans_on_the_ngrams_that_the_hits_show_to_tell(monkeypatch):
    def share_of_filler():
        view = topics.fit(TEXTS, TEXTS[:60], single_label=True).learned.student.views[0]
        columns = view.table.columns(Units.of(sorted(set(topics.FILLER)), Markers()).hashes[0])
        return np.square(view.weights[columns]).sum() / np.square(view.weights).sum()

    monkeypatch.setattr(folds, "train_heads", lambda *_: iter(()))
    guided = share_of_filler()
    monkeypatch.setattr(heads, "naive_bayes_paces", lambda data, *_: torch.ones(data.ngrams.shape[1], 4))
    assert guided < share_of_filler() / 3


def test_telling_ngrams_learn_faster(monkeypatch):
    seen, paces = [], heads.naive_bayes_paces
    monkeypatch.setattr(heads, "naive_bayes_paces", lambda *x: seen.append((x[0], paces(*x))) or seen[-1][1])
    model = topics.fit(TEXTS)
    data, found = seen[0]
    columns = data.table.columns(Units.of(["wallet station"], Markers()).hashes[0])
    wallet, station = found[columns, model.labels.index("theft")]
    assert wallet > 3 * station > 0


def test_no_fold_sees_its_own_labels(monkeypatch):
    runs, train = [], folds._train_fold

    def recorded(data, *arguments):
        result = yield from train(data, *arguments)
        runs.append(({data.corpus.texts[row] for row in data.corpus.calibrating[::3]}, result["held_out"]))
        return result

    monkeypatch.setattr(folds, "_train_fold", recorded)
    topics.fit(TEXTS, TEXTS[:90])
    swapped = {("theft",): ("fraud",), ("fraud",): ("theft",)}
    topics.fit(
        TEXTS,
        [
            LabelledText(x.text, swapped.get(x.labels, x.labels)) if x.text in runs[0][0] else x
            for x in TEXTS[:90]
        ],
    )
    np.testing.assert_array_equal(runs[0][1], runs[3][1])
    assert not np.allclose(runs[1][1], runs[4][1], atol=0.05)


def test_tuning_prefers_the_texts_where_the_encoder_is_far_from_the_teacher(fit, monkeypatch):
    ratios, sample_weights = [], tuning._sample_weights

    def spy(head, run, config):
        weights, usual = sample_weights(head, run, config), run.sample_weights(config.label_share)
        taught = softmax(run.teacher.project(config.sharpness * run.opinions, run.corpus.signals), 1)
        gaps = np.abs(taught - softmax(head.logits(None), 1)).sum(1) * ~run.labelled
        np.testing.assert_allclose(weights[run.labelled], usual[run.labelled])
        ratios.append((weights @ gaps) / (usual @ gaps))
        return weights

    monkeypatch.setattr(tuning, "_sample_weights", spy)
    fit("relations", single_label=True)
    assert min(ratios) > 1.05


def test_many_labels_tune_the_layers_own_weights_and_few_their_adapters(example, tiny_encoder, monkeypatch):
    rows, kinds = example("relations", "labelled.csv"), []
    labelled = [LabelledText(row["text"], tuple(filter(None, [row["labels"]]))) for row in rows]
    monkeypatch.setattr(tuning, "_clip", lambda top: kinds.append(type(top[0].up).__name__))
    for many, kind in ((len(rows), "Linear"), (len(rows) + 1, "Adapter")):
        kinds.clear()
        config = TrainConfig(many_labels=ManyLabelsConfig(labels=many))
        options = FitOptions(encoder=tiny_encoder, fast=True)
        fit_model(as_rules(DATA / "relations" / "rules.tsv"), [], labelled, options, config=config)
        assert set(kinds) == {kind}


def test_tuning_changes_the_encoders_top_and_nothing_below(model, tiny_encoder):
    from nre.encoder.pretrained import Pretrained

    tuned = model.learned.encoder
    before, after = Pretrained(tiny_encoder).encoder(tuned.markers, tuned.depths).state()[1], tuned.state()[1]
    changed = {
        name.split(".")[0]
        for name in after
        if name.startswith(("top", "trunk", "roles")) and not np.array_equal(before[name], after[name])
    }
    assert changed == {"top", "roles"}
