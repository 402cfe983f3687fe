"""The first half of decoding: the action sequence, under constraints that keep it a well-formed program."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from nre.parser.phrases import combine
from nre.parser.seq2seq.tokens import Kind, Token, siblings

# A tree this deep is only extended by its own operator, so no weights can overflow Python's stack.
_MAX_DEPTH = 24


class Action(IntEnum):
    FIND_POSITIVE = 0
    FIND_NEGATIVE = 1
    EXACT_POSITIVE = 2
    EXACT_NEGATIVE = 3
    AND_ORDERED = 4
    OR = 5
    AND_UNORDERED = 6
    OUTPUT = 7

    @property
    def is_find(self) -> bool:
        return self <= Action.FIND_NEGATIVE

    @property
    def is_leaf(self) -> bool:
        return self <= Action.EXACT_NEGATIVE


class Sought(IntEnum):
    """What the attention looks for. The next leaf may lie past all that the last one could copy."""

    NEXT_LEAF = 0
    NEXT_LEAF_OUT_OF_REACH = 1
    FIRST = 2
    LAST = 3


@dataclass(slots=True)
class Step:
    """`focus` is where the next leaf stands, and for a leaf its own place.

    The argument is the items from `first` to `last`, and is empty if they are 0.
    """

    action: Action
    focus: int = 0
    first: int = 0
    last: int = 0


class _Operand(NamedTuple):
    place: int
    action: Action
    depth: int


def stretches(tokens: list[Token], first: int, action: Action) -> Iterator[int]:
    """Where an argument that begins at `first` may end. A phrase must spell out, and in one case mode."""
    phrases: list[str] | None = [""]
    for place in siblings(tokens, first):
        if action.is_find:
            phrases = combine(phrases, tokens[place].phrases)
            if not phrases or tokens[place].case != tokens[first].case:
                return
        yield place


class Stack:
    """The trees built so far. It says what may come next; the choice is the network's."""

    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.steps: list[Step] = []
        self._operands: list[_Operand] = []
        self._leaf = self._reach = 0

    @property
    def previous(self) -> Action:
        return self.steps[-1].action if self.steps else Action.OUTPUT

    @property
    def is_done(self) -> bool:
        return bool(self.steps) and self.previous == Action.OUTPUT

    @property
    def needs_focus(self) -> bool:
        return not self.steps or self.previous.is_leaf

    def context(self) -> list[int]:
        """The places of the last leaf and of the first leaves of the top two trees."""
        below, top = [0, 0, *(operand.place for operand in self._operands[-2:])][-2:]
        return [self._leaf, top, below]

    def places(self) -> Iterator[tuple[int, Sought]]:
        """Where the next leaf may stand, in order. The end of the rule stands for no more leaves."""
        for place in range(self.tokens[self._leaf].after, len(self.tokens)):
            token = self.tokens[place]
            if not self.steps and token.kind in (Kind.VETO, Kind.END):
                return
            if token.item is not None or token.kind == Kind.END:
                yield place, Sought.NEXT_LEAF if place <= self._reach else Sought.NEXT_LEAF_OUT_OF_REACH

    def allowed(self, focus: int) -> list[Action]:
        token, in_veto = self.tokens[focus], self.tokens[self._leaf].negative
        if self.previous == Action.AND_UNORDERED:
            return [Action.OUTPUT]
        actions = []
        if len(self._operands) - in_veto > 1:
            deepest = max(self._operands[-2:], key=lambda operand: operand.depth)
            actions = [deepest.action] if deepest.depth >= _MAX_DEPTH else [Action.AND_ORDERED, Action.OR]
        if token.kind == Kind.END:
            return actions or [Action.AND_UNORDERED if in_veto else Action.OUTPUT]
        if token.negative == in_veto or not actions:
            actions.append(Action(Action.EXACT_POSITIVE + token.negative))
            if token.phrases:
                actions.append(Action(Action.FIND_POSITIVE + token.negative))
        return actions

    def push(self, action: Action, focus: int) -> None:
        self.steps.append(Step(action, focus))
        if action.is_leaf:
            self._leaf, self._reach = focus, self.tokens[max(stretches(self.tokens, focus, action))].after - 1
            self._operands.append(_Operand(focus, action, 0))
        elif action != Action.OUTPUT:
            right, left = self._operands.pop(), self._operands.pop()
            depth = max(operand.depth + (operand.action != action) for operand in (left, right))
            self._operands.append(_Operand(left.place, action, depth))
