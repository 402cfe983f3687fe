"""The pretrained modules on the real encoders, which are downloaded on first use."""

from functools import cache

import pytest

from scripts.contrasts import EXAMPLES, firing_rates, pretrained_network, run_rule


@cache
def network_for(language):
    return pretrained_network(EXAMPLES[language])


def outcome(rule, text):
    return run_rule(network_for("en" if text.isascii() else "zh"), rule, text)


@pytest.mark.parametrize(
    ("rule", "text", "found"),
    [
        ("pushed into", "The letter was put inside the box.", ["put inside"]),
        ("price rose", "Last year the cost increased.", ["cost increased"]),
        ("want to cancel", "I wish to cancel", ["wish to cancel"]),
        ("入室", "嫌疑人进入室内盗窃", ["入室"]),
        ("入室盗窃", "嫌疑人进入室内行窃", ["室内行窃"]),
        ("入室", "嫌疑人入户盗窃", ["入户"]),
        ("签订.*合同", "双方订立协议", ["订立", "协议"]),
    ],
)
def test_a_paraphrase_is_found(rule, text, found):
    result = outcome(rule, text)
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
    result = outcome(rule, text)
    assert not result.fires and result.contrary > 0.5


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("pushed into", "The man walked along the road."),
        ("want to cancel", "I want to sing"),
        ("入室", "在街上盗窃"),
    ],
)
def test_unrelated_words_are_not_found(rule, text):
    assert not outcome(rule, text).fires


@pytest.mark.parametrize("language", EXAMPLES)
def test_pairs_that_training_never_sees(language):
    rates = firing_rates(network_for(language), language)
    assert rates["opposite"] <= 0.1 and rates["negation"] <= 0.15 and rates["paraphrase"] >= 0.7
