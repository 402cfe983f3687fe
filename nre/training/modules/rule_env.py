"""Running rules over a batch of texts, as a gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from nre.training.modules.episodes import Episodes

Observation = dict[str, Any]


class RuleEnv(gymnasium.Env[Observation, np.ndarray]):
    """An episode has two steps: every Find says yes or no, then the And_Ordereds of the surviving parts do.

    An observation lists the open decisions (0 where there is none) and the sentence's doubt for each
    label. A label is given if a rule's positive part survives and its negative part does not. A right
    label earns 1 and a wrong one costs `false_hit_cost`; `info["rewards"]` has each text's share.
    """

    def __init__(self, episodes: Episodes, *, batch_size: int, false_hit_cost: float) -> None:
        self.episodes, self.batch_size, self.false_hit_cost = episodes, batch_size, false_hit_cost
        shape = (batch_size, *episodes.decisions.shape[1:])
        self.action_space = spaces.MultiBinary(shape)
        self.observation_space = spaces.Dict(
            decisions=spaces.Box(0, len(episodes.is_find), shape, np.int64),
            doubt=spaces.Box(episodes.doubt.min() - 1, 0, shape[:2], np.float32),
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options["texts"]` chooses the batch; otherwise it is random."""
        super().reset(seed=seed)
        drawn = self.np_random.integers(len(self.episodes.decisions), size=self.batch_size)
        self.texts = (options or {}).get("texts", drawn)
        self.decisions = self.episodes.decisions[self.texts]
        self.is_veto = self.episodes.is_veto[self.decisions]
        self.positive_holds, self.veto_holds = self.episodes.matched[self.texts], self.is_veto.any(-1)
        self.open, self.finds_done = self.episodes.is_find[self.decisions], False
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        refused = self.open & (action == 0)
        self.positive_holds = self.positive_holds & ~(refused & ~self.is_veto).any(-1)
        self.veto_holds = self.veto_holds & ~(refused & self.is_veto).any(-1)
        if not self.finds_done:
            alive = self.positive_holds[..., None] & (~self.is_veto | self.veto_holds[..., None])
            self.open, self.finds_done = (self.decisions > 0) & ~self.open & alive, True
            return self._observe(), 0.0, False, False, {}
        self.open = np.zeros_like(self.open)
        given = (self.positive_holds & ~self.veto_holds).any(-1)
        rewards = (given * np.where(self.episodes.truth[self.texts], 1.0, -self.false_hit_cost)).sum(1)
        return self._observe(), float(rewards.mean()), True, False, {"rewards": rewards}

    def _observe(self) -> Observation:
        return {"decisions": self.decisions * self.open, "doubt": self.episodes.doubt[self.texts]}
