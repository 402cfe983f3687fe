"""Fine-tuning the modules: a supervised warm-up, then REINFORCE."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nre.modules.executor import Modules
from nre.modules.find import CONTRARY
from nre.training.modules.episodes import Episodes
from nre.training.modules.rule_env import RuleEnv

TEXTS_PER_STEP = 64
SAMPLES_PER_TEXT = 4
STEPS_PER_CHECK = 25
PATIENCE = 3
ENTROPY = 0.003
ANCHOR = 0.001


def false_hit_cost(precision: float) -> float:
    """The last hit accepted may be less sure than the average, so this is below the odds themselves."""
    return math.sqrt(precision / max(1 - precision, 0.01))


class FineTuner:
    """Trains on the episodes in `rows`. A stage that does not raise the score on `held_out` is undone."""

    def __init__(
        self,
        episodes: Episodes,
        rows: np.ndarray,
        held_out: np.ndarray,
        precision: float,
        rng: np.random.Generator,
    ) -> None:
        self.episodes, self.rows, self.held_out, self.rng = episodes, rows, held_out, rng
        self.cost = false_hit_cost(precision)
        self.env = RuleEnv(episodes, batch_size=TEXTS_PER_STEP * SAMPLES_PER_TEXT, false_hit_cost=self.cost)

    @torch.no_grad()
    def score(self, modules: Modules) -> float:
        """The reward for a held-out text, at the best threshold on the rules' truth."""
        truths = self.episodes.truths(modules, self.held_out).numpy()
        matched = self.episodes.matched[self.held_out].any(-1)
        rewards = np.where(self.episodes.truth[self.held_out], 1, -self.cost)[matched]
        return float(
            rewards[np.argsort(-truths[matched], kind="stable")].cumsum().max(initial=0) / len(truths)
        )

    def warm_up(self, modules: Modules, anchor: Modules) -> float:
        def loss(texts: np.ndarray) -> Tensor:
            # Half the time the sentence is silent, so that the Finds must earn their part.
            doubt = self.episodes.doubt[texts] * (self.rng.random((len(texts), 1)) < 0.5)
            truths = self.episodes.truths(modules, texts, doubt=doubt).clamp(max=-1e-4)
            is_true = torch.from_numpy(self.episodes.truth[texts])
            return -torch.where(is_true, truths, torch.log(-torch.expm1(truths))).sum(1).mean()

        return self._train(modules, anchor, loss, rate=0.03, checks=16)

    def reinforce(self, modules: Modules, anchor: Modules) -> float:
        def loss(texts: np.ndarray) -> Tensor:
            observation, info = self.env.reset(options={"texts": texts.repeat(SAMPLES_PER_TEXT)})
            log_probability = entropy = torch.zeros(self.env.batch_size)
            done = False
            while not done:
                is_open = torch.from_numpy(observation["decisions"] > 0)
                logits = self.episodes.logits(modules, observation["decisions"], observation["doubt"])
                policy = torch.distributions.Bernoulli(logits=logits, validate_args=False)
                action = policy.sample()
                log_probability = log_probability + (policy.log_prob(action) * is_open).sum((1, 2, 3))
                entropy = entropy + (policy.entropy() * is_open).sum((1, 2, 3))
                observation, _, done, _, info = self.env.step(action.numpy())
            rewards = torch.from_numpy(info["rewards"]).view(-1, SAMPLES_PER_TEXT)
            baseline = (rewards.sum(1, keepdim=True) - rewards) / (SAMPLES_PER_TEXT - 1)
            return -((rewards - baseline).flatten() * log_probability + ENTROPY * entropy).mean()

        return self._train(modules, anchor, loss, rate=0.01, checks=10)

    def _train(
        self,
        modules: Modules,
        anchor: Modules,
        loss: Callable[[np.ndarray], Tensor],
        *,
        rate: float,
        checks: int,
    ) -> float:
        find = modules.find
        weights = [find.weights, modules.ordered.weights]
        anchors = [anchor.find.weights.detach(), anchor.ordered.weights.detach()]
        learned: dict[str, Any] = {
            "params": [find.window_keys, find.phrase_queries],
            "lr": rate / 3,
            "weight_decay": 0.1,
        }
        optimizer = torch.optim.AdamW([{"params": weights}, learned], lr=rate, weight_decay=0)
        best, best_weights, waited = self.score(modules), copy.deepcopy(modules.state_dict()), 0
        for _ in range(checks):
            for _ in range(STEPS_PER_CHECK):
                drift = sum((now - then).square().sum() for now, then in zip(weights, anchors, strict=True))
                optimizer.zero_grad()
                (loss(self.rng.choice(self.rows, TEXTS_PER_STEP)) + ANCHOR * drift).backward()
                # Few texts hold an opposite or a negation, and those few must not unteach them.
                assert find.weights.grad is not None
                find.weights.grad[CONTRARY] = 0
                optimizer.step()
            if (score := self.score(modules)) > best:
                best, best_weights, waited = score, copy.deepcopy(modules.state_dict()), 0
            elif (waited := waited + 1) == PATIENCE:
                break
        modules.load_state_dict(best_weights)
        return best
