"""Decode a rule with the network."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from nre.errors import NreError
from nre.parser.seq2seq.actions import Sought, Stack, Step
from nre.parser.seq2seq.arguments import build, fill_arguments
from nre.parser.seq2seq.network import Network, State, new_network, token_tensors
from nre.parser.seq2seq.rewriter import Choices, Rewriter
from nre.parser.seq2seq.tokens import Token, tokenize
from nre.parser.tree import Program

_CANDIDATES_AT_ONCE = 16
_TUNED = "tuned."


class NeuralParser:
    """`network` reads a rule as it is written. Fine-tuning gives it a `rewriter`, which may improve one."""

    def __init__(self, network: Network, rewriter: Rewriter | None = None) -> None:
        self.network, self.rewriter = network, rewriter

    def parse(self, source: str) -> Program:
        """Always a well-formed program. Raises `RuleSyntaxError` if `re` would not accept the rule."""
        return build(*self.decode(source))

    def parse_all(self, sources: Iterable[str]) -> list[Program]:
        return [self.parse(source) for source in sources]

    @torch.no_grad()
    def improve(self, source: str) -> str:
        """The rule after the edit that the fine-tuned weights favour, if any. No text has confirmed it."""
        if self.rewriter is None or not (choices := self.choices(source)).edits:
            return source
        return choices.after(int(self.rewriter([choices]).argmax()))

    def choices(self, source: str) -> Choices:
        return Choices.of(source, *self.decode(source))

    @torch.no_grad()
    def decode(self, source: str) -> tuple[list[Token], list[Step]]:
        tokens = tokenize(source)
        token_features, by_depth = token_tensors(tokens)
        encoded = self.network.encode(token_features[None], by_depth[None], torch.tensor([len(tokens)]))
        steps = self._actions(tokens, encoded)
        actions, focus = torch.tensor([[step.action, step.focus] for step in steps]).T[:, None]
        states = self.network.argument_states(encoded, actions, focus, torch.tensor([len(steps)]))[0]

        def point(number: int, head: Sought, places: Iterable[int]) -> int:
            return self._attend(states[number], encoded[0], ((place, head) for place in places))

        fill_arguments(tokens, steps, point)
        return tokens, steps

    def to_arrays(self) -> dict[str, np.ndarray]:
        weights = self.network.state_dict() | (
            self.rewriter.state_dict(prefix=_TUNED) if self.rewriter else {}
        )
        return {name: x.numpy().copy() for name, x in weights.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "NeuralParser":
        network = new_network(seed=0)
        rewriter = Rewriter(network) if any(name.startswith(_TUNED) for name in arrays) else None
        try:
            for part, prefix in [(network, ""), *([(rewriter, _TUNED)] if rewriter else [])]:
                part.load_state_dict(
                    {name: torch.tensor(arrays[prefix + name]) for name in part.state_dict()}
                )
        except (KeyError, RuntimeError):
            raise NreError(
                "the neural parser's weights do not fit its network; fit the model again"
            ) from None
        return cls(network, rewriter)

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

    def _attend(self, state: Tensor, encoded: Tensor, candidates: Iterator[tuple[int, Sought]]) -> int:
        """The first candidate with a positive score, or else the last one."""
        place = 0
        while chunk := list(islice(candidates, _CANDIDATES_AT_ONCE)):
            places, heads = torch.tensor(chunk).T
            scores = self.network.attention(state, encoded[places], heads).tolist()
            for (place, _), score in zip(chunk, scores, strict=True):
                if score > 0:
                    return place
        return place
