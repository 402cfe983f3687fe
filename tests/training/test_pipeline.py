from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import nre
from nre.cli import main
from nre.parser.rpn import to_rpn
from nre.records import LabelledText
from nre.review.metrics import micro_counts
from nre.training import pipeline
from nre.training.config import CorpusConfig, TrainConfig
from nre.training.options import FitOptions
from nre.training.parser import stage as parser_stage

CRIME_RULES = Path(__file__).parents[2] / "data" / "crime" / "rules.tsv"


def counts(predictions, rows, labels):
    return micro_counts([x.labels for x in predictions], [row["labels"].split(";") for row in rows], labels)


@pytest.fixture(scope="module")
def texts(example):
    return [row["text"] for row in example("crime", "texts.csv")]


def test_an_interrupted_fit_resumes_to_the_same_model(
    chinese_model, example, tiny_encoder, tmp_path, monkeypatch, capsys
):
    rows = example("crime", "labelled.csv")
    labelled = [LabelledText(row["text"], tuple(row["labels"].strip("-").split(";"))) for row in rows]
    texts = [row["text"] for row in example("crime", "texts.csv") + rows]
    inputs = chinese_model.rules, texts, labelled, FitOptions(encoder=tiny_encoder)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pipeline, "calibrate", interrupt)
        pipeline.fit_model(*inputs, checkpoints=tmp_path)
    resumed = pipeline.fit_model(*inputs, checkpoints=tmp_path, progress=True)
    assert "Distillation 3 of 3: resumed" in capsys.readouterr().err
    np.testing.assert_allclose(resumed.scores(texts), chinese_model.scores(texts), atol=1e-5)


def test_the_modules_learn_from_the_teacher_of_their_own_fold(fit, monkeypatch):
    seen, train = [], pipeline._Fit._train_modules

    def recorded(self, data, rules, examples, phrases):
        seen.append((data.corpus, examples))
        return train(self, data, rules, examples, phrases)

    monkeypatch.setattr(pipeline._Fit, "_train_modules", recorded)
    fit("crime")
    [(corpus, examples)] = seen
    guessed = examples.training.any(0) & ~corpus.labelled
    unmatched = examples.chances[guessed & ~corpus.signals.hits.any(1)]
    assert np.nanmax(unmatched) > 0.5 > np.nanmean(unmatched)
    assert (examples.training[:, guessed].sum(0) == 1).all()
    assert not (examples.training & examples.held_out).any()


def test_without_labels_every_hit_stays_and_the_summary_claims_no_precision(fit, example):
    model = fit("crime", labelled=False, fast=True)
    texts = [row["text"] for row in example("crime", "new.csv")]
    for ours, theirs in zip(model.predict(texts), nre.match(CRIME_RULES, texts), strict=True):
        assert set(ours.labels) >= set(theirs.labels)
    assert model.summary.estimate is None and "Nothing measured" in str(model.summary)


def test_a_fast_model_has_no_transformer_and_gains_recall(fit, example):
    model, rows = fit("crime", fast=True), example("crime", "new.csv")
    texts = [row["text"] for row in rows]
    assert "encoder" not in model.to_files()[1]
    ours, theirs = (
        counts(x, rows, model.labels) for x in (model.predict(texts), nre.match(CRIME_RULES, texts))
    )
    assert ours.recall > theirs.recall + 0.1 and ours.f1 > theirs.f1 + 0.05


def test_the_modules_alone_give_no_learned_label(fit, example):
    model = fit("relations", single_label=True, student="none", precision=0.7)
    found = model.predict([row["text"] for row in example("relations", "new.csv")])
    assert {item.kind for prediction in found for item in prediction.evidence} == {"exact", "soft"}

    # A label is less likely where another label's tree matches too.
    learned, texts = model.learned, [row["text"] for row in example("relations", "new.csv")]
    blind = replace(learned.teacher, confidences=learned.teacher.confidences | {"rival_tree": 0.0})
    lost = nre.Model(model.rules, replace(learned, teacher=blind), model.summary).scores(texts)
    lost -= model.scores(texts)
    assert lost.min() >= 0 and lost.max() > 0.01


@pytest.mark.parametrize(
    ("rules", "count"), [(CRIME_RULES, 20), ([("入室盗窃", "入室")], 240), ([("走私", "从不出现")], 240)]
)
def test_too_little_to_learn_from_gives_the_regexes_labels(rules, count, texts, tiny_encoder, tmp_path):
    nre.fit(rules, texts[:count], encoder=tiny_encoder).save(tmp_path)
    assert nre.load(tmp_path).predict(texts) == nre.match(rules, texts)


def test_a_label_with_three_hits_keeps_its_hits(example, tiny_encoder):
    rows = example("crime", "texts.csv") + example("crime", "labelled.csv")
    rules = [(rule.label, rule.source) for rule in nre.read_rules(CRIME_RULES)] + [("走私", "走私")]
    texts = [row["text"] for row in rows] + [f"{name}走私香烟。" for name in ("张某", "李某", "王某")]
    model = nre.fit(
        rules, texts, [row.get("labels") for row in rows] + [None] * 3, encoder=tiny_encoder, fast=True
    )
    assert "走私" in model.predict(["有人夜间在码头走私冻肉。"])[0].labels


def test_a_large_corpus_is_sampled_and_the_summary_says_so(texts, tiny_encoder):
    options, config = FitOptions(encoder=tiny_encoder, fast=True), TrainConfig(CorpusConfig(most_texts=100))
    summary = pipeline.fit_model(nre.read_rules(CRIME_RULES), texts, (), options, config=config).summary
    assert summary.texts < 240 and "sample of the 240" in str(summary)


@pytest.mark.parametrize(
    "options", [{"precision": 94}, {"neural": "PX"}, {"student": "big"}, {"fast": True, "student": "none"}]
)
def test_impossible_options(options):
    with pytest.raises(nre.NreError):
        FitOptions(**options)


def test_the_neural_parser_is_saved_and_leaves_exact_hits_alone(fit, texts, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(parser_stage, "pretrain_parser", partial(parser_stage.pretrain_parser, steps=3))
    model = fit("crime", labelled=False, neural="S", student="none")
    model.save(tmp_path)
    assert main(["parse", "撬开.*门|翻墙", "--model", str(tmp_path)]) == 0
    assert capsys.readouterr().out.splitlines()[0] == to_rpn(model.parse("撬开.*门|翻墙"))
    for ours, theirs in zip(nre.load(tmp_path).predict(texts), nre.match(CRIME_RULES, texts), strict=True):
        assert {item.label for item in ours.evidence if item.kind == "exact"} == set(theirs.labels)


def test_the_seed_decides_the_model(fit):
    first, again, other = (
        fit("relations", fast=True, seed=seed).to_files()[1]["student"] for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first["ngrams.weights"], again["ngrams.weights"])
    assert not np.array_equal(first["ngrams.weights"], other["ngrams.weights"])
