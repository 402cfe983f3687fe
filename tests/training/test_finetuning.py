import copy
import dataclasses

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env

from nre.modules.executor import Executor
from nre.training.modules.episodes import Question, collect
from nre.training.modules.finetuning import FineTuner
from nre.training.modules.rule_env import RuleEnv


@pytest.fixture(scope="module")
def searched(model, example):
    """Episodes under the pretrained modules, and the executor's own outcomes for the same questions."""
    network, rows = model.learned.network, example("relations", "labelled.csv")
    executor = Executor(model.rules, network.general, network.look_up, "PNA", floor=-12)
    readings = network.readings(network.encode([row["text"] for row in rows]))
    questions = [
        Question(reading, {label: (label == row["labels"], None) for label in model.labels})
        for reading, row in zip(readings, rows, strict=True)
    ]
    outcomes = [
        [executor.run(tagger, executor.shortlist(tagger, label)) for label in model.labels]
        for tagger in map(executor.tagger, readings)
    ]
    return collect(executor, questions, len(model.labels)), outcomes, network.general


def test_the_environment_passes_check_env(searched):
    check_env(RuleEnv(searched[0], batch_size=4, false_hit_cost=3), skip_render_check=True)


def test_training_sees_the_truths_that_prediction_does(searched):
    episodes, outcomes, modules = searched
    truths = episodes.truths(modules, np.arange(len(outcomes))).exp().detach()
    np.testing.assert_allclose(truths, [[own[0].truth for own in text] for text in outcomes], atol=2e-3)


def test_the_reward_of_greedy_play_counts_the_rules_that_fire(searched):
    episodes, outcomes, modules = searched
    env = RuleEnv(episodes, batch_size=len(outcomes), false_hit_cost=3)
    observation, _ = env.reset(options={"texts": np.arange(len(outcomes))})
    for _ in range(2):
        action = episodes.logits(modules, observation["decisions"], observation["doubt"]) >= 0
        observation, _, done, _, info = env.step(action.numpy())
    fired = np.array([[any(outcome.fires for outcome in own[:2]) for own in text] for text in outcomes])
    assert done and fired.sum() > 10
    np.testing.assert_array_equal(info["rewards"], (fired * np.where(episodes.truth, 1, -3)).sum(1))


def test_reinforce_alone_learns(searched):
    episodes, outcomes, general = searched
    modules, rows = copy.deepcopy(general).requires_grad_(True), np.arange(len(outcomes))
    tuner = FineTuner(episodes, rows, rows, 0.9, np.random.default_rng(0))
    torch.manual_seed(0)
    assert tuner.score(general) + 0.05 < tuner.reinforce(modules, general) == tuner.score(modules)


def test_a_stage_that_gains_nothing_is_undone(searched):
    episodes, outcomes, general = searched
    modules, rows = copy.deepcopy(general).requires_grad_(True), np.arange(len(outcomes))
    hopeless = dataclasses.replace(episodes, truth=episodes.truth & (rows < 30)[:, None])
    FineTuner(hopeless, rows[:30], rows[30:], 0.9, np.random.default_rng(0)).warm_up(modules, general)
    torch.testing.assert_close(modules.state_dict(), general.state_dict())
