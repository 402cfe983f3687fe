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
from nre.training.parser.environment import EDIT_COST, Gain, RewriteScorer, RewritingEnv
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


def test_rewards_are_what_re_would_count(parser):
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

    judge, rewards = RewriteScorer(rules, labelled), set()
    for shown, source in enumerate(sources):
        episode = RewritingEnv(judge, shown, parser.choices(source), 0.4)
        check_env(episode, skip_render_check=True)
        assert episode.step(0)[1] == 0
        for action in range(1, len(episode.choices.edits) + 1):
            edited = [*sources[:shown], episode.outcome(action)[0].source, *sources[shown + 1 :]]
            gain = Gain(*(counts(edited) - counts(sources)))
            assert episode.step(action)[1] == pytest.approx(math.asinh(gain.score(0.4)) - EDIT_COST)
            rewards.add(gain)
    assert len(rewards) > 8


def test_a_false_hit_weighs_by_the_precision_and_lost_recall_never_wins():
    assert Gain(9, 1).score(0.9) == pytest.approx(0)
    assert Gain(9, 1).score(0.8) > 0 > Gain(9, 1).score(1.0)
    assert Gain(-62, -9).score(0.95) < 0 < Gain(0, -9).score(0.95)


def test_two_phrases_merge_and_the_parser_still_reads_rules_as_written(parser):
    before = parser.to_arrays()
    [rewrite] = finetune_parser(parser, PIPES, pipe_texts(), precision=0.9, seed=0)
    assert (rewrite.line, rewrite.before, rewrite.after, rewrite.wrong) == (7, PIPES[0].source, "管@@维修", 0)
    assert rewrite.right > 0 and Rewrite(**json.loads(json.dumps(asdict(rewrite)))) == rewrite
    after = parser.to_arrays()
    assert all(np.array_equal(array, after[name]) for name, array in before.items())
    assert not np.array_equal(
        before["as_typed.forwards.weight_ih_l0"], after["tuned.network.as_typed.forwards.weight_ih_l0"]
    )


def test_without_training_its_weights_the_parser_finds_no_rewrite(parser, monkeypatch):
    monkeypatch.setattr(parser_finetuning, "_STEPS", 0)
    assert finetune_parser(parser, PIPES, pipe_texts(), precision=0.9, seed=0) == []


def test_what_is_learned_about_words_carries_over_to_unseen_rules(parser):
    """An ending is worth cutting from these verbs, and not from these nouns."""
    verbs, nouns = ["opened", "pushed", "kicked", "locked"], ["rating", "string", "boring", "earring"]
    rules = [make_rule(line, "x", f"it {word}") for line, word in enumerate(verbs + nouns)]
    right = [f"it {word}" for word in verbs + nouns] + [f"it {word[:-2]}s" for word in verbs]
    wrong = [f"it {word[:-cut]}" for word in nouns for cut in (1, 2, 3)] + ["it is", *(verbs + nouns)]
    unseen = ["it jumped", "it ceiling"]
    assert list(map(parser.improve, unseen)) == unseen
    finetune_parser(parser, rules, corpus("x", right, wrong, copies=8), precision=0.9, seed=0)
    saved = NeuralParser.from_arrays(parser.to_arrays())
    assert list(map(saved.improve, unseen)) == ["it jump", "it ceiling"]


@pytest.mark.parametrize(("precision", "expected"), [(0.5, ["盗"]), (0.95, [])])
def test_the_precision_asked_for_decides(parser, precision, expected):
    labelled = corpus("盗窃", ["盗走", "盗得", "盗取", "盗窃"], ["防盗门", "走路"], copies=40)
    rewrites = finetune_parser(parser, [make_rule(1, "盗窃", "盗走")], labelled, precision=precision, seed=0)
    assert [rewrite.after for rewrite in rewrites] == expected


def test_a_rewrite_that_wins_only_in_training_is_not_kept(parser, monkeypatch):
    splits = iter([pipe_texts(), corpus("攀爬", ["沿落水管上楼"], ["管理处"])])
    monkeypatch.setattr(
        parser_finetuning, "RewriteScorer", lambda rules, _: RewriteScorer(rules, next(splits))
    )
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
