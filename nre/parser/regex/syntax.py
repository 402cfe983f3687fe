"""A regex as it was typed. `start` is a position in the pattern, and atoms carry the flags in force there."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

FLAGS = {"a": int(re.ASCII), "i": int(re.IGNORECASE), "m": int(re.MULTILINE), "s": int(re.DOTALL)}
ASCII, IGNORECASE = FLAGS["a"], FLAGS["i"]

Width = tuple[int, int | None]

# `re` warns that `[[a]` may change its meaning one day. Here it would name our line, not the user's rule.
warnings.filterwarnings("ignore", category=FutureWarning, module=__name__)


@dataclass(slots=True, eq=False)
class Literal:
    text: str
    flags: int = 0
    start: int = 0


@dataclass(slots=True, eq=False)
class CharSet:
    """One character: a dot, `\\w` or a class. `members` is set where the class just lists its characters."""

    pattern: str
    flags: int = 0
    start: int = 0
    members: str = ""


@dataclass(slots=True, eq=False)
class Anchor:
    pattern: str
    flags: int = 0
    start: int = 0


@dataclass(slots=True, eq=False)
class Reference:
    index: int
    width: Width
    flags: int = 0
    start: int = 0


@dataclass(slots=True, eq=False)
class Group:
    """`index` is 0 unless the group captures. Groups with names or flags open with `(` and `(?:` here."""

    item: Syntax
    opener: str = "(?:"
    index: int = 0
    start: int = 0

    @property
    def is_plain(self) -> bool:
        return self.opener != "(?>" and not self.looks_around

    @property
    def looks_around(self) -> bool:
        return self.opener[-1] in "=!"


@dataclass(slots=True, eq=False)
class Repeat:
    """`mode` is empty if greedy, `?` if lazy and `+` if possessive."""

    item: Syntax
    minimum: int
    maximum: int | None
    quantifier: str
    mode: str = ""
    start: int = 0


@dataclass(slots=True, eq=False)
class Conditional:
    index: int
    branches: list[Syntax]
    start: int = 0


@dataclass(slots=True, eq=False)
class Series:
    items: list[Syntax]
    start: int = 0


@dataclass(slots=True, eq=False)
class Choice:
    branches: list[Syntax]
    start: int = 0


@dataclass(slots=True, eq=False)
class Embedded:
    """A whole pattern inside another one. It numbers its groups by itself."""

    item: Syntax
    start: int = 0


Atom = Literal | CharSet | Anchor | Reference
Syntax = Atom | Group | Repeat | Conditional | Series | Choice | Embedded


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(pattern, flags)


def children(node: Syntax) -> list[Syntax]:
    if isinstance(node, Atom):
        return []
    if isinstance(node, Series):
        return node.items
    return node.branches if isinstance(node, Choice | Conditional) else [node.item]


def descend(node: Syntax) -> Iterator[Syntax]:
    """`node` and everything in it, in the order typed."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending += children(current)[::-1]


def rebuilt(node: Syntax, change: Callable[[Syntax], Syntax]) -> Syntax:
    """A new tree, in which each node went through `change` after its children did."""
    if isinstance(node, Series):
        node = Series([rebuilt(item, change) for item in node.items], node.start)
    elif isinstance(node, Choice | Conditional):
        node = replace(node, branches=[rebuilt(branch, change) for branch in node.branches])
    elif not isinstance(node, Atom):
        node = replace(node, item=rebuilt(node.item, change))
    return change(node)


def join_literals(items: Iterable[Syntax]) -> list[Syntax]:
    joined: list[Syntax] = []
    for item in items:
        previous = joined[-1] if joined else None
        if isinstance(item, Literal) and isinstance(previous, Literal) and item.flags == previous.flags:
            joined[-1] = Literal(previous.text + item.text, item.flags)
        else:
            joined.append(item)
    return joined


def width(node: Syntax) -> Width:
    """The fewest and the most characters that a match takes; None if there is no most."""
    match node:
        case Literal():
            return len(node.text), len(node.text)
        case CharSet():
            return 1, 1
        case Anchor() | Group(looks_around=True):
            return 0, 0
        case Reference():
            return node.width
        case Repeat():
            low, high = width(node.item)
            if 0 in (high, node.maximum):
                return 0, 0
            return low * node.minimum, high and node.maximum and high * node.maximum
    widths = [width(child) for child in children(node)]
    lows, highs = [low for low, _ in widths], [high for _, high in widths if high is not None]
    bounded = len(highs) == len(widths)
    if isinstance(node, Choice | Conditional):
        return min(lows), max(highs) if bounded else None
    return sum(lows), sum(highs) if bounded else None


def needs_backtracking(node: Syntax) -> bool:
    """Whether the meaning depends on what groups captured, or on the order in which matches are tried."""
    for part in descend(node):
        match part:
            case Reference() | Conditional() | Group(opener="(?>") | Repeat(mode="+"):
                return True
    return False
