"""The module tree: what a rule becomes, and what the executors run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Find:
    """A literal phrase, unescaped, with its outer spaces."""

    phrase: str
    negative: bool = False
    flags: int = 0

    @property
    def can_go_soft(self) -> bool:
        """Markers, digits and punctuation stay exact."""
        is_marker = self.phrase.startswith("<") and self.phrase.endswith(">")
        return not is_marker and any(char.isalpha() for char in self.phrase)


@dataclass(frozen=True, slots=True)
class Exact:
    """A piece of regex that does not decompose."""

    pattern: str
    negative: bool = False
    flags: int = 0


@dataclass(frozen=True, slots=True)
class Gap:
    """What may stand between two ordered parts: a regex without words, and its width in characters."""

    pattern: str = ""
    minimum: int = 0
    maximum: int | None = 0
    flags: int = 0


@dataclass(frozen=True, slots=True)
class AndOrdered:
    left: Node
    right: Node
    gap: Gap = Gap()


@dataclass(frozen=True, slots=True)
class Or:
    left: Node
    right: Node


@dataclass(frozen=True, slots=True)
class Program:
    """A whole rule: And_Unordered over its two parts, if it has both, and Output."""

    positive: Node
    negative: Node | None = None


Leaf = Find | Exact
Node = Find | Exact | AndOrdered | Or


def walk(node: Node) -> Iterator[Node]:
    """The nodes under `node` in the order of its RPN. A rule with 1,000 branches needs no deep stack."""
    pending, backwards = [node], []
    while pending:
        current = pending.pop()
        backwards.append(current)
        if isinstance(current, AndOrdered | Or):
            pending += [current.left, current.right]
    return reversed(backwards)


def leaves(node: Node) -> list[Leaf]:
    return [part for part in walk(node) if isinstance(part, Find | Exact)]


def alternatives(node: Node) -> list[Node]:
    """The branches of nested Ors, in order."""
    return alternatives(node.left) + alternatives(node.right) if isinstance(node, Or) else [node]


def any_of(branches: Sequence[Node]) -> Node:
    """Or over the distinct branches."""
    branches = list(dict.fromkeys(branches))
    if len(branches) == 1:
        return branches[0]
    cut = _cut(len(branches))
    return Or(any_of(branches[:cut]), any_of(branches[cut:]))


def in_order(parts: Sequence[Node], gaps: Sequence[Gap]) -> Node:
    """And_Ordered over the parts, with a gap between each two."""
    if len(parts) == 1:
        return parts[0]
    cut = _cut(len(parts))
    return AndOrdered(
        in_order(parts[:cut], gaps[: cut - 1]), in_order(parts[cut:], gaps[cut:]), gaps[cut - 1]
    )


def _cut(count: int) -> int:
    """A few operands nest to the left, as they are read. Many are halved, so that trees stay shallow."""
    return count - 1 if count <= 8 else count // 2
