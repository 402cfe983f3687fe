"""No confident label for a text that denies it, or says too little."""

import random
from dataclasses import replace

import numpy as np
import pytest

import nre
from nre.model.model import Model
from nre.modules.soft import Executor, SoftMatches
from nre.records import LabelledText
from nre.student.arrays import logit
from nre.student.batch import Batch
from tests import topics

TEXTS = topics.draw(1500)
STORY = "near the old station in town on a quiet evening people {}"


@pytest.fixture(scope="module")
def crimes():
    return topics.fit(TEXTS, TEXTS[:300])


def labels(model, text):
    return model.predict([text])[0].labels


@pytest.mark.parametrize(
    "denial",
    ["never {}", "didn't {}", "did not {}", "hadn t {}", ", {}: no", ", {} was ruled out"],
)
def test_a_denied_label_is_not_given(crimes, denial):
    assert labels(crimes, STORY.format("pinched wallet purse laptop")) == ["theft"]
    assert labels(crimes, STORY.format(denial.format("pinched wallet purse laptop"))) == []


def test_negation_elsewhere_changes_nothing(crimes):
    assert labels(crimes, "people were not home, " + STORY.format("pinched wallet purse laptop")) == ["theft"]


def test_the_data_decide_that_a_negation_speaks_for_a_label():
    rng = random.Random(0)

    def told(words):
        return " ".join(rng.sample(topics.FILLER, 6)) + f", {words}"

    failed = [LabelledText(told(f"{x} log in"), ("complaint",)) for x in ["can't", "cannot", "couldn't"] * 60]
    items = TEXTS[:600] + failed + [LabelledText(told("can log in"), ()) for _ in range(100)]
    model = topics.fit(items, items[::2], [*topics.RULES, ("complaint", "cannot log")])
    assert (labels(model, told("can't log in")), labels(model, told("can log in"))) == (["complaint"], [])


@pytest.mark.parametrize("text", ["wallet", "wallet 2024-01-05", "wallet zyx qwv kjh plm"])
def test_a_scrap_is_no_evidence(crimes, text):
    student = replace(crimes.learned.student, brevity_cost=0.0)
    credulous = nre.Model(crimes.rules, replace(crimes.learned, student=student), crimes.summary)
    assert labels(crimes, text) == [] and labels(credulous, "wallet") == ["theft"]
    assert labels(crimes, "stole") == ["theft"]


def test_a_very_sure_student_does_not_outweigh_the_doubt_about_a_short_text(crimes):
    student, text = crimes.learned.student, "wallet near the old"
    logits = student.judge(Batch([text], crimes.learned.layout)).logits[0]
    sure = replace(student, bias=student.bias + (13 - logits) * (np.array(crimes.labels) == "theft"))
    model = nre.Model(crimes.rules, replace(crimes.learned, student=sure), crimes.summary)
    assert labels(model, text) == [] and labels(model, f"{text} station on a quiet evening") == ["theft"]


def test_a_short_text_in_another_style_needs_more_evidence():
    items = [replace(x, text=f"the court finds that {x.text}") for x in TEXTS]
    model = topics.fit(items, items[:300])
    texts = [
        f"{opening} wallet purse visited garden" for opening in ("court finds that", "holiday museum recipe")
    ]
    alike, strange = model.learned.student.doubts(Batch(texts, model.learned.layout))[:, 0]
    assert strange > 2 * alike > 0


def test_only_an_exact_hit_ends_the_doubt_about_a_short_text(chinese_model):
    student = chinese_model.learned.student
    doubts = replace(student, least_words=student.least_words + 1000), replace(student, brevity_cost=0.0)
    wary, credulous = (
        nre.Model(chinese_model.rules, replace(chinese_model.learned, student=x), chinese_model.summary)
        for x in doubts
    )
    column, texts = wary.labels.index("扒窃"), ["他扒窃手机", "他扒*窃手机", "衣兜里的"]
    lost = logit(credulous.scores(texts)) - logit(wary.scores(texts))
    assert next(credulous.verdicts(texts)).soft.truth[1, column] > 0.9
    assert lost[0, column] == pytest.approx(0, abs=0.1) and (lost[1:, column] > 14.9).all()


def test_more_passages_do_not_mean_more_labels(crimes):
    others = [item.text for item in topics.draw(3000, seed=2, noise=0.3) if not item.labels]
    others = [text for text in others if not any(verb in text for _, verb in topics.RULES)]
    long = [". ".join(others[start : start + 20]) for start in range(0, 1000, 20)]
    wrong_parts = sum(bool(x.labels) for x in crimes.predict(others[:1000]))
    assert sum(bool(x.labels) for x in crimes.predict(long)) < 0.15 * wrong_parts


def test_traditional_characters_are_read_alike_but_never_exact(chinese_model):
    simplified, traditional = "骗子冒充客服打来电话，要求提供验证码", "騙子冒充客服打來電話，要求提供驗證碼"
    np.testing.assert_allclose(*chinese_model.scores([simplified, traditional]), atol=1e-5)
    model = chinese_model.with_rules([("杀人", "杀死@@生猪"), ("代码", "CODE7")])
    [item] = model.predict(["他殺死了鄰居"])[0].evidence
    assert (item.kind, [span.text for span in item.spans]) == ("soft", ["殺死"])
    assert labels(model, "殺死生豬") == labels(model, "杀死生豬") == []
    assert labels(model, "ＣＯＤＥ７") == ["代码"] and not nre.match(model.rules, ["他殺死了鄰居"])[0].labels


def test_reversed_markers_give_the_converse_relation(model):
    usual = "The <e1>storm</e1> caused a terrible <e2>flood</e2> in the town."
    scores = model.scores([usual, usual.translate({ord("1"): "2", ord("2"): "1"})], use_rules=False)
    assert model.labels[:2] == ["Cause-Effect", "Effect-Cause"]
    np.testing.assert_allclose(scores[1], [*scores[0, 1::-1], 0, 0, 0], atol=1e-5)


def test_a_text_without_markers_gets_no_label_and_a_notice(model_folder, caplog):
    assert labels(nre.load(model_folder), "The storm caused a terrible flood in the town.") == []
    assert "lack the markers <e1>" in caplog.text


def test_a_relation_inside_a_paragraph_is_read_as_in_its_sentence(model):
    sentence = (
        "It was in the night that the <e1>storm</e1> caused a <e2>flood</e2> in the town by the old river."
    )
    padding = "The council met again and talked about the budget. " * 30
    np.testing.assert_allclose(
        *model.scores([sentence, f"{padding}{sentence} {padding}"], use_rules=False), atol=1e-4
    )


@pytest.mark.parametrize(
    ("noisy", "given"), [([], ["fraud"]), ([("fraud", "station"), ("theft", "town")], [])]
)
def test_a_doubted_hit_stands_only_if_the_rules_are_precise(noisy, given):
    model = topics.fit(TEXTS, TEXTS[:300], [*topics.RULES, *noisy])
    harmless = STORY.format("watched garden concert recipe holiday museum ") * 8
    assert labels(model, harmless + "cheated") == given


@pytest.mark.parametrize(("margin", "least"), [(0.0, 0.85), (0.7, 0.9194), (3.0, 0.939)])
def test_a_rare_labels_sure_match_must_clear_its_margin(model, monkeypatch, margin, least):
    def match(_, texts, firings, candidates, trunk):
        found = SoftMatches.empty(candidates.shape)
        found.truth[:, 0] = least - 0.002, least + 0.002
        return found

    learned, count = model.learned, len(model.labels)
    decision = replace(learned.decision, threshold=0.5, margins=[margin] * count, rare_labels=[True] * count)
    student = replace(learned.student, bias=learned.student.bias - 50)
    monkeypatch.setattr(Executor, "match", match)
    engine = Model(model.rules, replace(learned, decision=decision, student=student), model.summary).engine
    assert engine.judge(["<e1>x</e1> y <e2>z</e2>"] * 2).given[:, 0].tolist() == [False, True]
