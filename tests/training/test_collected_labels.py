"""Labels as people collect them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nre
from nre.cli import main
from nre.data.arguments import as_rules
from nre.exact.matcher import Matcher
from nre.model.model import Model
from nre.records import LabelledText
from nre.training.config import CorpusConfig
from nre.training.corpus import gather
from nre.training.pinned import correct_pinned
from nre.training.sample import why_unfair
from tests import topics

TEXTS, NEW = topics.draw(1500), topics.draw(2000, seed=1)


def corpus_of(labelled):
    matcher, rng = Matcher(as_rules(topics.RULES)), np.random.default_rng(0)
    return gather(matcher, [], labelled, (), single_label=False, config=CorpusConfig(), rng=rng)


@pytest.fixture(scope="module")
def without_labels():
    return topics.measure(topics.fit(TEXTS), NEW)


@pytest.mark.parametrize(
    "is_labelled",
    [
        lambda item: item.labels,
        lambda item: item.labels == ("theft",),
        lambda item: any(verb in item.text for _, verb in topics.RULES),
    ],
    ids=["positives", "one label", "hits"],
)
def test_an_unfair_sample_teaches_but_gives_no_estimate(is_labelled, without_labels):
    model = topics.fit(TEXTS, list(filter(is_labelled, TEXTS[:700])))
    assert model.summary.estimate is None and "not a fair sample" in str(model.summary)
    assert (topics.measure(model, NEW) > without_labels - 0.03).all()


def test_fair_samples_are_seldom_doubted():
    rng = np.random.default_rng(0)
    hits, truth = rng.random((2, 3000, 8)) < 0.05
    draws = (rng.permutation(3000) for _ in range(300))
    assert sum(bool(why_unfair(hits[x[:100]], truth[x[:100]], hits[x[100:]], "abcdefgh")) for x in draws) <= 2


def test_copies_count_once_and_near_copies_share_a_fold():
    long = [
        replace(x, text=f"{x.text} {y.text} {z.text}")
        for x, y, z in zip(TEXTS[:60], TEXTS[60:], TEXTS[120:], strict=False)
    ]
    copies = [
        replace(x, text=edit(x.text)) for x in long for edit in ("{} ".format, str.upper, "{} indeed".format)
    ]
    corpus = corpus_of(long + copies)
    assert (corpus.labelled.sum(), len(corpus.calibrating)) == (120, 60)
    for fold in range(3):
        trained = {
            corpus.texts[row][:60] for row in np.flatnonzero(corpus.training_mask(fold, 3) & corpus.labelled)
        }
        assert not trained & {corpus.texts[row][:60] for row in corpus.calibrating[fold::3]}


def test_conflicting_labels_are_reported_and_the_majority_counts(caplog):
    tied, outvoted = (LabelledText(x.text + " ", ("theft", "fraud")) for x in TEXTS[:2])
    corpus = corpus_of([*TEXTS[:50], tied, outvoted, TEXTS[1]])
    assert "2 texts have conflicting" in corpus.notes[0] and tied.text[:30] in caplog.text
    assert corpus.labelled.sum() == 49 and corpus.truth.sum(1).max() == 1


def test_pinned_cases_come_out_right_even_against_a_rule():
    pinned = [
        LabelledText("the evening people stole a concert in the quiet town near the station", ()),
        LabelledText("people thanked the old museum in town after work on a quiet evening", ("fraud",)),
    ]
    texts = [case.text for case in pinned]
    assert [x.labels for x in topics.fit(TEXTS).predict(texts)] == [["theft"], []]
    assert [x.labels for x in topics.fit(TEXTS, pinned=pinned).predict(texts)] == [[], ["fraud"]]


@pytest.mark.parametrize("weight", [0.5, -0.1])
def test_a_pinned_case_is_mended_against_the_mixture_whatever_the_ngrams_weigh(weight):
    model = topics.fit(TEXTS, single_label=True)
    student = replace(model.learned.student, weights=model.learned.student.weights | {"ngrams": weight})
    model = Model(model.rules, replace(model.learned, student=student), model.summary)
    case = LabelledText(
        "people pinched the old wallet purse in town after work on a quiet evening", ("fraud",)
    )
    before, after = (x.predict([case.text])[0].labels for x in (model, correct_pinned(model, [case])))
    assert before != after == ["fraud"]


def test_a_pinned_case_that_fails_is_listed():
    with pytest.raises(nre.NreError, match=r"(?s)1 of 1 pinned.*stole it back.*lacks theft"):
        topics.fit(
            TEXTS,
            rules=[*topics.RULES, ("!theft", "back")],
            pinned=[LabelledText("stole it back", ("theft",))],
        )


@pytest.mark.parametrize("pinned", [[], ["--pinned", "pinned.csv"]])
def test_a_failed_fit_keeps_the_trained_model(pinned, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = topics.fit(TEXTS[:600])
    model.save("model")
    (tmp_path / "rules.tsv").write_text("theft\tstole\n")
    (tmp_path / "pinned.csv").write_text("text,labels\npinched it,theft\n")
    assert main(["fit", "rules.tsv", "pinned.csv", "-o", "model", *pinned]) == 2
    assert ("pinned cases fail" if pinned else "was kept") in capsys.readouterr().err
    assert nre.load("model").id == model.id


@pytest.mark.parametrize("labels", [None, Path(__file__).parents[2] / "data" / "crime" / "labelled.csv"])
def test_a_refit_keeps_what_new_rules_found_without_one(chinese_model, example, tiny_encoder, labels):
    rules = [(x.label, x.source) for x in chinese_model.rules] + [("纵火", "点燃.{0,4}草垛")]
    arson = ["他点燃了一个草垛。", "他点燃村口那边的草垛。", "他点*燃草垛。", "他点燃了屋后的草垛。"]
    before = [x.labels for x in chinese_model.with_rules(rules).predict(arson)]
    texts = [row["text"] for row in example("crime", "texts.csv")]
    after = [x.labels for x in nre.fit(rules, texts + arson, labels, encoder=tiny_encoder).predict(arson)]
    assert before.count(["纵火"]) > sum(bool(x.labels) for x in nre.match(rules, arson))
    assert after.count(["纵火"]) >= before.count(["纵火"])
