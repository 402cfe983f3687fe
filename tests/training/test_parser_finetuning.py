import json
import math
import random
import re
from dataclasses import asdict

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from nre.parser.rules import make_rule
from nre.parser.seq2seq.network import new_network
from nre.parser.seq2seq.parser import NeuralParser
from nre.parser.seq2seq.rewrite import Rewrite
from nre.records import LabelledText
from nre.training import parser_finetuning
from nre.training.parser.environment import KEEP, Gain, Judge, RewritingEnv
from nre.training.parser_finetuning import finetune_parser

PIPES = [make_rule(7, "攀爬", "落水管|不锈钢管@@维修")]


@pytest.fixture
def parser():
    return NeuralParser(new_network(seed=0))


def corpus(label, right, wrong, copies=20):
    return [LabelledText(text, (label,) if text in right else ()) for text in right + wrong] * copies


def pipe_texts():
    return corpus(
        "攀爬", ["沿落水管上楼", "爬不锈钢管", "爬煤气管", "爬铁管"], ["落水身亡", "不锈钢锅", "维修铁管"]
    )


def test_the_environment_passes_gymnasiums_checks():
    check_env(RewritingEnv(Judge(PIPES, pipe_texts()), [0], precision=0.9), skip_render_check=True)


def test_rewards_are_what_re_would_count():
    rng = random.Random(0)
    sources = ["ab c.*d|ba@@cc", "(?i)A b.{0,2}(c d|dd)", "c d"]
    rules = [make_rule(line, "x", source) for line, source in enumerate(sources)]
    texts = ["".join(rng.choices("abcd ", k=14)) for _ in range(500)]
    labelled = [LabelledText(text, ("x",) * rng.randrange(2)) for text in texts]

    def counts(sources):
        parts = [source.partition("@@") for source in sources]
        hits = [
            bool(item.labels)
            for item in labelled
            if any(
                re.search(yes, item.text) and not (no and re.search(no, item.text)) for yes, _, no in parts
            )
        ]
        return np.array([hits.count(True), hits.count(False)])

    env, rewards = RewritingEnv(Judge(rules, labelled), [0, 1, 2], precision=0.4), set()
    for shown in range(3):
        for action in np.flatnonzero(env.reset(options={"rule": shown})[1]["action_mask"]):
            env.reset(options={"rule": shown})
            _, reward, done, _, info = env.step(action)
            gain = counts([*sources[:shown], info["source"], *sources[shown + 1 :]]) - counts(sources)
            assert done and reward == pytest.approx(math.asinh(Gain(*gain).score(0.4)))
            assert action != KEEP or reward == 0
            rewards.add(reward)
    assert len(rewards) > 8


def test_a_false_hit_weighs_by_the_precision_and_lost_recall_never_wins():
    assert Gain(9, 1).score(0.9) == pytest.approx(0)
    assert Gain(9, 1).score(0.8) > 0 > Gain(9, 1).score(1.0)
    assert Gain(-62, -9).score(0.95) < 0 < Gain(0, -9).score(0.95)


def test_two_phrases_merge_by_stepping_the_environment(parser, monkeypatch):
    steps, step, before = [], RewritingEnv.step, parser.to_arrays()
    monkeypatch.setattr(RewritingEnv, "step", lambda env, action: steps.append(action) or step(env, action))
    [rewrite] = finetune_parser(parser, PIPES, pipe_texts(), precision=0.9, seed=0)
    assert (rewrite.line, rewrite.before, rewrite.after, rewrite.wrong) == (7, PIPES[0].source, "管@@维修", 0)
    assert rewrite.right > 0 and len(set(steps)) > 5
    assert Rewrite(**json.loads(json.dumps(asdict(rewrite)))) == rewrite
    assert all(np.array_equal(before[name], array) for name, array in parser.to_arrays().items())
    assert finetune_parser(parser, PIPES, pipe_texts(), precision=0.9, seed=0) == [rewrite]


@pytest.mark.parametrize(("precision", "expected"), [(0.5, ["盗"]), (0.95, [])])
def test_the_precision_asked_for_decides(parser, precision, expected):
    labelled = corpus("盗窃", ["盗走", "盗得", "盗取", "盗窃"], ["防盗门", "走路"], copies=40)
    rewrites = finetune_parser(parser, [make_rule(1, "盗窃", "盗走")], labelled, precision=precision, seed=0)
    assert [rewrite.after for rewrite in rewrites] == expected


def test_a_rewrite_that_wins_only_in_training_is_not_kept(parser, monkeypatch):
    splits = iter([pipe_texts(), corpus("攀爬", ["沿落水管上楼"], ["管理处"])])
    monkeypatch.setattr(parser_finetuning, "Judge", lambda rules, _: Judge(rules, next(splits)))
    assert finetune_parser(parser, PIPES, pipe_texts(), precision=0.9, seed=0) == []


def test_texts_are_not_gained_twice(parser):
    rules = [make_rule(1, "盗窃", "盗走"), make_rule(2, "盗窃", "盗得")]
    labelled = corpus("盗窃", ["盗走", "盗得", "盗取"], ["走路", "得到"])
    assert [rewrite.after for rewrite in finetune_parser(parser, rules, labelled, precision=0.9, seed=0)] == [
        "盗"
    ]


@pytest.mark.parametrize(("source", "count"), [("落水管", 0), ("落水管", 1), (r"\d+", 50), ("管", 50)])
def test_nothing_to_learn_gives_no_rewrite(parser, source, count):
    assert (
        finetune_parser(parser, [make_rule(1, "攀爬", source)], pipe_texts()[:count], precision=0.9, seed=0)
        == []
    )
