import random

import numpy as np
import pytest
import torch

from nre.parser import lowering
from nre.parser.seq2seq.actions import Action
from nre.parser.seq2seq.tokens import tokenize
from nre.parser.symbolic import parse_rule
from nre.training.parser.alignment import align
from nre.training.parser.rule_samples import generate_rules
from nre.training.parser_pretraining import pretrain_parser

CHINESE = ["被告人跟在事主后面，趁其不备盗走手机一部。", "双方签订合同后，他骗取货款3万余元。"]
MARKED = [
    "The <e1>wine</e1> was poured into a <e2>glass</e2>.",
    "A <e1>flock</e1> of <e2>geese</e2> flew by.",
]


@pytest.mark.parametrize(
    "texts", [CHINESE, MARKED, [], ["", "12 ?"], ["a@@b\\ [c]\t(d\u3000e\x0bf\ud800 ²g"]]
)
def test_generated_rules_are_valid_and_within_the_decoders_reach(texts):
    rules = generate_rules(texts, 100, seed=0)
    assert len(set(rules)) > 80
    assert sum(align(tokenize(rule), parse_rule(rule)) is not None for rule in rules) >= 97


def test_generated_rules_draw_on_the_texts():
    assert "<e2>" in "".join(generate_rules(MARKED, 50, seed=0))
    assert {char for char in "".join(generate_rules(CHINESE, 50, seed=0)) if char > "~"} <= set(
        "".join(CHINESE)
    )


def test_the_reference_is_the_rules_rpn():
    source = "跟在.*后面|跟踪@@事主.*跟随"
    steps = align(tokenize(source), parse_rule(source))
    assert " ".join(Action(step.action).name for step in steps) == (
        "FIND_POSITIVE FIND_POSITIVE AND_ORDERED FIND_POSITIVE OR "
        "FIND_NEGATIVE FIND_NEGATIVE AND_ORDERED AND_UNORDERED OUTPUT"
    )
    assert align(tokenize(source), parse_rule("跟在.*前面")) is None


def test_a_short_pretraining_learns_to_parse_without_the_symbolic_parser(monkeypatch):
    sources = ["跟在.*后面|跟踪@@事主.*跟随", *generate_rules(CHINESE, 60, seed=1)]
    expected = [parse_rule(source) for source in sources]
    untrained, trained = (pretrain_parser(CHINESE, seed=0, steps=steps) for steps in (0, 200))
    monkeypatch.delattr(lowering._Lowering, "lower")

    def agreement(parser):
        return np.mean([a == b for a, b in zip(parser.parse_all(sources), expected, strict=True)])

    assert agreement(untrained) < 0.2
    assert agreement(trained) > 0.7
    assert trained.parse(sources[0]) == expected[0]


def test_pretraining_depends_on_its_seed_alone():
    before = random.getstate(), torch.get_rng_state().tolist(), torch.get_num_threads()
    first, again, other = (pretrain_parser(MARKED, seed=seed, steps=3).to_arrays() for seed in (0, 0, 1))
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["embed.weight"], other["embed.weight"])
    assert before == (random.getstate(), torch.get_rng_state().tolist(), torch.get_num_threads())
