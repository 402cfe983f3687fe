"""The pretrained modules on the real encoders, which are downloaded on first use."""

from functools import cache

import pytest

from scripts import contrasts

modules_for = cache(contrasts.modules_for)


def run(rule, text):
    return contrasts.run_rule(modules_for("en" if text.isascii() else "zh"), rule, text)


def fires(rule, text):
    return any(outcome.fires for outcome in run(rule, text).outcomes.values())


@pytest.mark.parametrize(
    ("rule", "text", "found"),
    [
        ("pushed into", "The letter was put inside the box.", ["put inside"]),
        ("price rose", "Last year the cost increased.", ["cost increased"]),
        ("want to cancel", "I wish to cancel", ["wish to cancel"]),
        ("refund", "I want a refnud now", ["refnud"]),
        ("入室", "嫌疑人进入室内盗窃", ["入室"]),
        ("入室盗窃", "嫌疑人进入室内行窃", ["室内行窃"]),
        ("入室", "嫌疑人入户盗窃", ["入户"]),
        ("签订.*合同", "双方订立协议", ["订立", "协议"]),
    ],
)
def test_a_paraphrase_is_found(rule, text, found):
    result = run(rule, text).outcomes[0, 0]
    assert result.fires
    assert [span.text for span in result.spans(text)] == found


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("price rose", "the price fell"),
        ("want to cancel", "I don't wish to cancel"),
        ("签订.*合同", "双方没有订立协议"),
        ("签订.*合同", "双方没有签订协议"),
        ("签订.*合同", "双方解除协议"),
    ],
)
def test_an_opposite_or_a_negation_speaks_against(rule, text):
    assert not fires(rule, text) and run(rule, text).contrary.item() > 0.5


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("pushed into", "The man walked along the road."),
        ("want to cancel", "I want to sing"),
        ("stole", "at the store"),
        ("blorfed", "She blogged, bluffed and surfed."),
        ("入室", "在街上盗窃"),
        ("硼砂", "他拿起一把菜刀"),
    ],
)
def test_unrelated_words_are_not_found(rule, text):
    assert not fires(rule, text)


@pytest.mark.parametrize("language", contrasts.EXAMPLES)
def test_pairs_that_training_never_sees(language):
    rates = contrasts.firing_rates(modules_for(language), language)
    assert rates["opposite"] <= 0.1 and rates["negation"] <= 0.15 and rates["paraphrase"] >= 0.6
