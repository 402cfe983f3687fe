"""The modules' stages, on made-up texts in which one stand-in is right and the other is not."""

import copy
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from nre.data.arguments import as_rules
from nre.exact.matcher import Matcher
from nre.modules.book import Book
from nre.modules.network import Asker
from nre.modules.settings import Settings
from nre.training.config import ModulesConfig
from nre.training.modules import fit
from nre.training.modules.examples import Examples
from nre.training.modules.finetuning import (
    Rates,
    Rollouts,
    RuleEnv,
    likelihood_loss,
    reinforce_loss,
    reward,
    train,
)
from nre.training.modules.fit import fit_modules
from nre.training.modules.mining import Usage, mine
from nre.training.modules.pretraining import Sampler, pretrain

FILLERS = ["team", "storm", "the", "a", "damage", "book"]


def finished(work):
    try:
        while True:
            next(work)
    except StopIteration as stop:
        return stop.value


def corpus(seed, count=128):
    """`bottle` stands for `box` after `letter`, and not after `fire`."""
    rng = random.Random(seed)
    kinds = rng.choices(["letter box", "letter bottle", "fire bottle"], [1, 3, 3], k=count)
    texts = [" ".join([*rng.choices(FILLERS, k=3), kind, *rng.choices(FILLERS, k=3)]) for kind in kinds]
    return texts, np.array([["letter" in kind] for kind in kinds])


def batches(soft, seed):
    (texts, truth), matcher = corpus(seed), Matcher(as_rules([("label", "box")]))
    executor, everything = soft.bind(matcher.rules, "PNA"), np.ones_like(truth)
    found = [
        executor.episodes(x, texts, matcher.run(texts), everything, None) for x in np.split(np.arange(128), 4)
    ]
    return [Rollouts.of(episodes, truth, everything[:, 0]) for episodes in found]


def test_the_environment_pays_for_right_labels_and_charges_for_wrong_ones(soft):
    env, (texts, truth) = RuleEnv(batches(soft, 0)[0], 3, draws=2), corpus(0)
    check_env(env, skip_render_check=True)
    exact, right = sum("box" in text for text in texts[:32]), truth[:32].sum()
    for answer, expected in ((1, right - 3 * (32 - right)), (0, exact)):
        asked, _ = env.reset()
        asked, first, done, *_ = env.step(asked * answer)
        assert (first, done) == (0, False) and env.step(asked * answer)[1:3] == (expected, True)


@pytest.mark.parametrize("loss", [likelihood_loss, reinforce_loss])
def test_each_stage_alone_raises_the_reward_on_other_texts(soft, loss):
    # The prior lies near even odds, so that the policy tries both answers.
    settings = Settings(find=(-7.5, *Settings().find[1:]))
    soft = replace(soft, modules=copy.deepcopy(soft.modules), book=Book(proven=("box",)), settings=settings)
    training, held_out, best = batches(soft, 0), batches(soft, 1), corpus(1)[1].sum()
    before = reward(soft, held_out, 1)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        finished(train(soft, training, loss, 1, Rates(15, 0.005, 0), np.random.default_rng(0)))
    assert before < 0.5 * best and reward(soft, held_out, 1) > 0.8 * best


@pytest.fixture
def fitted(soft, monkeypatch):
    monkeypatch.setattr(fit, "WordVectors", type(soft.words))

    def run(rule, texts, truth, calibrating, *, alone=False, labels=128):
        matcher, labelled = Matcher(as_rules([("label", rule)])), np.arange(len(texts)) < labels
        folds = 1 if alone else 2
        held_out = np.array([np.isin(np.arange(len(texts)), calibrating[x::folds]) for x in range(folds)])
        examples = Examples(truth.astype(np.float32), labelled, ~held_out, held_out)
        inputs = matcher.rules, soft.encoder, texts, matcher.run(texts), examples, None
        options = {"neural": "PNA", "precision": None, "phrases": (), "config": ModulesConfig(batch=8)}
        with torch.random.fork_rng([]):
            torch.manual_seed(0)
            return finished(fit_modules(*inputs, alone=alone, rng=np.random.default_rng(0), **options))

    return run


@pytest.mark.parametrize("alone", [False, True])
def test_no_held_out_truth_has_seen_its_own_label(fitted, alone):
    (texts, truth), calibrating = corpus(0), np.arange(32)
    row = next(row for row in calibrating if "bottle" in texts[row])
    flipped = truth ^ (np.arange(len(texts)) == row)[:, None]
    one, other = (
        fitted("box", texts, own, calibrating, alone=alone).held_out.truth[:, 0] for own in (truth, flipped)
    )
    assert one[row] == other[row] and np.array_equal(one, other) == alone
    assert one[truth[:32, 0]].mean() > one[~truth[:32, 0]].mean() + 0.05


def test_guesses_teach_the_modules_which_match_to_refuse(fitted):
    (texts, truth), calibrating = corpus(0, 400), np.arange(8)
    rows = [row for row in calibrating if "fire" in texts[row]]
    taught, misled = (
        fitted("box", texts, guesses, calibrating, labels=8).held_out.truth[rows, 0]
        for guesses in (truth * 0.9, np.vstack([truth[:8], np.full((392, 1), 0.9)]))
    )
    assert taught.max() < 0.5 < misled.min()


def test_a_missing_guess_denies_nothing(fitted):
    (texts, truth), calibrating = corpus(0, 400), np.arange(8)
    rows = [row for row in calibrating if "letter bottle" in texts[row]]
    missing, denied = (
        fitted(
            "box", texts, np.vstack([truth[:8], np.full((392, 1), x)]), calibrating, labels=8
        ).held_out.truth
        for x in (np.nan, 0)
    )
    assert denied[rows].max() < missing[rows].min() - 0.2


def test_no_labels_make_a_classifier_of_a_rule_that_says_nothing(fitted):
    texts, truth = corpus(0)
    assert not fitted("water", texts, truth, np.arange(32), alone=True).held_out.truth.any()


def test_pretraining_teaches_the_layers_what_holds_on_other_texts(soft, example):
    from nre.encoder.word_vectors import WordVectors

    soft = replace(soft, words=WordVectors(soft.encoder.width), modules=copy.deepcopy(soft.modules))
    texts, rng = [row["text"] for row in example("relations", "texts.csv")], np.random.default_rng(0)
    sampler, asker = Sampler(texts[:60], soft, rng), Asker()
    samples = [(row, *sample) for row in range(60) for sample in sampler.draw(row)]
    for row, match, _ in samples:
        asker.add(row, match)
    tokens, fits = soft.encoder.tokenize(texts[:60]), np.array([fits for *_, fits in samples])

    def right():
        return ((soft.answer(asker.questions(tokens), tokens, [])[:, 0] > 0).numpy() == fits).mean()

    before = right()
    pretrain(soft, texts[60:] * 6, None, 1.0, rng)
    assert right() > max(before, 1 - before) + 0.05


def test_usage_counts_what_a_plain_search_does():
    rng = random.Random(0)
    texts, terms = (
        ["".join(rng.choices("甲乙丙", k=rng.randrange(12))) for _ in range(50)],
        ["甲", "甲乙", "乙乙", "丙甲乙", "丁"],
    )
    usage = Usage(terms, texts)
    assert usage.spread.tolist() == [sum(term in text for text in texts) for term in terms]
    places = [sum(text.startswith(term, at) for text in texts for at in range(len(text))) for term in terms]
    assert usage.places.tolist() == places


def test_a_stand_in_is_used_as_its_phrase_is_and_is_neither_rare_nor_a_name(soft):
    class Alike(type(soft.words)):
        """The encoder takes all of these for one."""

        def look_up(self, encoder, words):
            alike = ("盗走", "窃得", "偷窃", "顺手", "王建国")
            return super().look_up(encoder, ["box" if x in alike else FILLERS[len(x) % 2] for x in words])

    rng, soft = random.Random(0), replace(soft, words=Alike(soft.encoder.width))
    counts = {"盗走": 40, "窃得": 40, "顺手": 9, "王建国": 40}
    texts = [
        f"{rng.choice('他她你')}{word}{rng.choice(['手机', '现金', '钱包'])}。"
        for word in counts
        for _ in range(counts[word])
    ]
    texts += [f"{rng.choice('论谈讲')}偷窃{rng.choice(['问题', '现象', '原因'])}，" for _ in range(40)]
    found = {x.words: x.prior for x in mine(["盗走"], texts, texts, soft)}
    assert found["窃得"] > 0 > found.get("偷窃", -1) and not found.keys() & {"顺手", "王建国"}
