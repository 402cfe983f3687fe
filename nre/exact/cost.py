"""Bound the time that `re` can spend on a pattern, so that it runs only where it cannot hang."""

from bisect import bisect
from dataclasses import dataclass

from nre.parser.regex.syntax import (
    Anchor,
    CharSet,
    Choice,
    Conditional,
    Group,
    Literal,
    Reference,
    Repeat,
    Syntax,
    children,
    descend,
    width,
)

# Steps of `re`: half a second at worst, on a text made to hurt.
_BUDGET = 2e7
_LENGTHS = [round(16 * 1.1**power) for power in range(128)]
_MAX_UNROLLED = 32


def safe_length(syntax: Syntax) -> int:
    """The length up to which no text makes a search expensive; -1 if there is none."""

    def is_expensive(length: int) -> bool:
        try:
            _Search(length).visit(syntax, _Paths(length + 1, 1, length + 1))
        except _OverBudget:
            return True
        return False

    return [-1, *_LENGTHS][bisect(_LENGTHS, False, key=is_expensive)]


class _OverBudget(Exception):
    pass


@dataclass(slots=True)
class _Paths:
    """How many ways lead to a point in the pattern.

    They share the text among `stretches` of free length. The last `fan` ways stand at consecutive
    positions, so a literal that comes next lets only some of them through.
    """

    count: float
    stretches: int
    fan: float = 1


@dataclass(slots=True)
class _Search:
    length: int
    steps: float = 0

    def spend(self, steps: float) -> None:
        self.steps += steps
        if self.steps > _BUDGET:
            raise _OverBudget

    def visit(self, node: Syntax, paths: _Paths) -> _Paths:
        match node:
            case Literal():
                self.spend(paths.count)
                # A literal cannot occur again before its first character does.
                period = 1 if node.flags else (node.text + node.text[:1]).find(node.text[:1], 1)
                return _Paths(paths.count / max(min(period, paths.fan), 1), paths.stretches)
            case CharSet() | Anchor():
                self.spend(paths.count)
                return paths
            case Reference():
                self.spend(paths.count * (node.width[1] or self.length))
                return _Paths(paths.count, paths.stretches)
            case Group(looks_around=True):
                self.visit(node.item, paths)
                return paths
            case Choice() | Conditional():
                return _merge([self.visit(branch, paths) for branch in node.branches])
            case Repeat():
                return self.repeat(node, paths)
        for child in children(node):
            paths = self.visit(child, paths)
        return paths

    def repeat(self, node: Repeat, paths: _Paths) -> _Paths:
        step = width(node.item)[0]
        if step and not any(isinstance(part, Choice | Repeat | Conditional) for part in descend(node.item)):
            self.spend(paths.count * node.minimum * step)
            free = (self.length + paths.stretches + 1) / (paths.stretches + 1)
            if node.maximum is not None and (options := node.maximum - node.minimum + 1) < free:
                paths = _Paths(paths.count * options, paths.stretches, options if step == 1 else 1)
            else:
                paths = _Paths(paths.count * free, paths.stretches + 1, free if step == 1 else 1)
            self.spend(paths.count * step)
            return paths
        if node.maximum is None or node.maximum > _MAX_UNROLLED:
            raise _OverBudget
        rounds = [paths]
        for _ in range(node.maximum):
            self.spend(_BUDGET / 10_000)  # Nested counts must not make this estimate slow itself.
            rounds.append(self.visit(node.item, rounds[-1]))
        return _merge(rounds[node.minimum :])


def _merge(options: list[_Paths]) -> _Paths:
    return _Paths(sum(paths.count for paths in options), min(paths.stretches for paths in options))
