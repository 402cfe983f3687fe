"""The second half of decoding: each action's argument, copied from the rule, and the program that results."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise, takewhile

from nre.parser.phrases import spell_out
from nre.parser.regex.syntax import Series, width
from nre.parser.regex.writer import leading_flags, write_pattern
from nre.parser.seq2seq.actions import Action, Sought, Step, stretches
from nre.parser.seq2seq.tokens import Token, siblings
from nre.parser.tree import Exact, Find, Gap, Node, Program, alternatives, any_of, in_order

# Given the number of a step, a head and the candidate places in order, picks one of them.
Pointer = Callable[[int, Sought, Iterable[int]], int]


def fill_arguments(tokens: list[Token], steps: list[Step], point: Pointer) -> None:
    """A leaf's argument stops short of the next leaf; a gap lies between its two trees, and has no words."""

    def within(places: Iterable[int], limit: int) -> Iterator[int]:
        return takewhile(lambda place: tokens[place].after <= limit, places)

    leaves = [(number, step) for number, step in enumerate(steps) if step.action.is_leaf]
    for (number, step), (_, following) in pairwise([*leaves, (0, steps[-1])]):
        step.first = point(
            number, Sought.FIRST, within(stretches(tokens, step.focus, step.action), following.focus)
        )
        step.last = point(
            number, Sought.LAST, within(stretches(tokens, step.first, step.action), following.focus)
        )

    extents: list[tuple[int, int]] = []
    for number, step in enumerate(steps):
        if step.action.is_leaf:
            extents.append((step.first, tokens[step.last].after))
        elif step.action != Action.OUTPUT:
            (limit, end), (start, cursor) = extents.pop(), extents.pop()
            extents.append((start, end))
            if step.action == Action.AND_ORDERED:
                _fill_gap(tokens, step, range(cursor, limit), partial(point, number))


def _fill_gap(
    tokens: list[Token], step: Step, between: range, point: Callable[[Sought, Iterable[int]], int]
) -> None:
    def fits(place: int) -> bool:
        token = tokens[place]
        return token.item is not None and not token.has_words and token.after <= between.stop

    step.first = point(Sought.FIRST, [*filter(fits, between), 0])
    step.last = step.first and point(Sought.LAST, takewhile(fits, siblings(tokens, step.first)))


def copy_leaf(tokens: list[Token], step: Step) -> Node:
    """A phrase with small choices in it, such as `colou?r`, stands for an Or of its spellings."""
    items, token = _items(tokens, step), tokens[step.first]
    if not step.action.is_find:
        flags = leading_flags(items)
        return Exact(write_pattern(items, flags), token.negative, flags)
    nothing = Exact("", token.negative)
    return any_of(
        [Find(text, token.negative, token.case) if text else nothing for text in spell_out(items) or ()]
    )


def copy_gap(tokens: list[Token], step: Step) -> Gap:
    items = _items(tokens, step)
    flags = leading_flags(items)
    return Gap(write_pattern(items, flags), *width(items), flags)


def build(tokens: list[Token], steps: list[Step]) -> Program:
    stack: list[_Chain] = []
    for step in steps:
        if step.action.is_leaf:
            stack.append(_Chain(step.action, [copy_leaf(tokens, step)]))
        elif step.action in (Action.AND_ORDERED, Action.OR):
            right, left = stack.pop().under(step.action), stack.pop().under(step.action)
            left.nodes += right.nodes
            left.gaps += [copy_gap(tokens, step), *right.gaps]
            stack.append(left)
    return Program(*(chain.node() for chain in stack))


@dataclass(slots=True)
class _Chain:
    """The operands of a run of one operator, which take the same shape here as from the symbolic parser."""

    action: Action
    nodes: list[Node]
    gaps: list[Gap] = field(default_factory=list)

    def under(self, action: Action) -> "_Chain":
        return self if action == self.action else _Chain(action, [self.node()])

    def node(self) -> Node:
        if self.action == Action.AND_ORDERED:
            return in_order(self.nodes, self.gaps)
        return any_of([option for node in self.nodes for option in alternatives(node)])


def _items(tokens: list[Token], step: Step) -> Series:
    places = takewhile(lambda place: place <= step.last, siblings(tokens, step.first))
    return Series([item for place in places if (item := tokens[place].item)])
