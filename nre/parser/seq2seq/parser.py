"""Decode a rule with the network."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from nre.errors import NreError
from nre.parser.seq2seq.actions import Head, Stack, Step
from nre.parser.seq2seq.arguments import build, fill_arguments
from nre.parser.seq2seq.network import Network, State, new_network, token_tensors
from nre.parser.seq2seq.tokens import Token, tokenize
from nre.parser.tree import Program

_CANDIDATES_AT_ONCE = 16


@dataclass(slots=True)
class Decoding:
    """`encoded` has a row for each token, and `states` the argument decoder's row for each step."""

    tokens: list[Token]
    steps: list[Step]
    encoded: Tensor
    states: Tensor


class NeuralParser:
    def __init__(self, network: Network) -> None:
        self.network = network

    def parse(self, source: str) -> Program:
        """Always a well-formed program. Raises `RuleSyntaxError` if `re` would not accept the rule."""
        decoding = self.decode(source)
        return build(decoding.tokens, decoding.steps)

    def parse_all(self, sources: Iterable[str]) -> list[Program]:
        return [self.parse(source) for source in sources]

    @torch.no_grad()
    def decode(self, source: str) -> Decoding:
        tokens = tokenize(source)
        token_features, by_depth = token_tensors(tokens)
        encoded = self.network.encode(token_features[None], by_depth[None], torch.tensor([len(tokens)]))
        steps = self._actions(tokens, encoded)
        actions, focus = torch.tensor([[step.action, step.focus] for step in steps]).T[:, None]
        states = self.network.argument_states(encoded, actions, focus, torch.tensor([len(steps)]))[0]

        def point(number: int, head: Head, places: Iterable[int]) -> int:
            return self._attend(states[number], encoded[0], ((place, head) for place in places))

        fill_arguments(tokens, steps, point)
        return Decoding(tokens, steps, encoded[0], states)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: weights.numpy().copy() for name, weights in self.network.state_dict().items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "NeuralParser":
        network = new_network(seed=0)
        try:
            network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        except RuntimeError:
            raise NreError(
                "the neural parser's weights do not fit its network; fit the model again"
            ) from None
        return cls(network)

    def _actions(self, tokens: list[Token], encoded: Tensor) -> list[Step]:
        stack, focus = Stack(tokens), 0
        memory: State | None = None
        while not stack.is_done:
            previous, context = torch.tensor([[stack.previous]]), torch.tensor([[stack.context()]])
            state, memory = self.network.action_states(encoded, previous, context, memory)
            if stack.needs_focus:
                focus = self._attend(state[0, 0], encoded[0], stack.places())
            scores = self.network.action_scores(encoded, state, torch.tensor([[focus]]))[0, 0].tolist()
            stack.push(max(stack.allowed(focus), key=scores.__getitem__), focus)
        return stack.steps

    def _attend(self, state: Tensor, encoded: Tensor, candidates: Iterator[tuple[int, Head]]) -> int:
        """The first candidate with a positive score, or else the last one."""
        place = 0
        while chunk := list(islice(candidates, _CANDIDATES_AT_ONCE)):
            places, heads = torch.tensor(chunk).T
            scores = self.network.attention(state, encoded[places], heads).tolist()
            for (place, _), score in zip(chunk, scores, strict=True):
                if score > 0:
                    return place
        return place
