"""Run a gap or an exact leaf from many positions at once, in one pass over the text.

This is a position automaton: each character, class and assertion of the pattern is one bit, and a state
is the set of bits that may come next. `re` still decides what each class and anchor accepts.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache, partial

from nre.exact.backtracking import Backtracker
from nre.parser.regex.syntax import (
    Anchor,
    CharSet,
    Choice,
    Group,
    Literal,
    Repeat,
    Series,
    Syntax,
    children,
    compile_pattern,
    needs_backtracking,
    width,
)
from nre.parser.regex.writer import escape

_MAX_BITS = 20_000
_MAX_CACHED_BITS = 1_000

# The bits that a piece can begin with, the bits that it can end with, and whether it can be skipped.
_Fragment = tuple[int, int, bool]
_NOTHING: _Fragment = (0, 0, True)


class NeedsBacktracking(Exception):
    """The pattern is beyond an automaton, or would make too large a one."""


class Automaton:
    def __init__(self, syntax: Syntax, *, backwards: bool = False) -> None:
        self._backwards, self._size = backwards, 0
        self._classes: dict[tuple[str, int], int] = defaultdict(int)
        self._assertions: dict[Anchor | Group, int] = defaultdict(int)
        self._shifts: dict[int, int] = defaultdict(int)
        self._jumps: dict[int, int] = defaultdict(int)
        if needs_backtracking(syntax):
            syntax = _as_assertion(syntax)
        body = self._build(syntax)
        self._accept = self._new_bit()
        self._first = self._series([body, (self._accept, self._accept, False)])[0]
        self._asserting = sum(self._assertions.values())
        self._step = partial(_cached_step if self._size <= _MAX_CACHED_BITS else _step, self)

    def reach(self, text: str, seeds: Iterable[int], stop: int | None = None) -> set[int]:
        """Where the matches that begin at `seeds` end, up to `stop`. Backwards, where they begin."""
        direction, offset, edge = (-1, -1, 0) if self._backwards else (1, 0, len(text))
        stop = edge if stop is None else stop
        first, accept, asserting, step = self._first, self._accept, self._asserting, self._step
        holding = _holding(self, text) if asserting else {}
        pending, reached = [-1, *sorted(seeds, reverse=not self._backwards)], set()
        state = position = 0
        while state or len(pending) > 1:
            if not state or position == pending[-1]:
                position = pending.pop()
                state |= first
            if state & asserting and position in holding:
                while (wider := state | self._follow(state & holding[position])) != state:
                    state = wider
            if state & accept:
                reached.add(position)
            if position == stop:
                break
            state = step(state, text[position + offset])
            position += direction
        return reached

    def _follow(self, passed: int) -> int:
        state = 0
        for distance, sources in self._shifts.items():
            if moving := passed & sources:
                state |= moving << distance if distance >= 0 else moving >> -distance
        for targets, sources in self._jumps.items():
            if passed & sources:
                state |= targets
        return state

    def _build(self, node: Syntax) -> _Fragment:
        match node:
            case Literal():
                parts = [self._build(CharSet(escape(char), node.flags)) for char in node.text]
            case CharSet():
                bit = self._new_bit()
                self._classes[node.pattern, node.flags] |= bit
                return bit, bit, False
            case Anchor() | Group(looks_around=True):
                bit = self._new_bit()
                self._assertions[node] |= bit
                return bit, bit, False
            case Repeat():
                return self._repeat(node)
            case Choice():
                firsts, lasts, skippable = zip(*map(self._build, node.branches), strict=True)
                return sum(firsts), sum(lasts), any(skippable)
            case _:
                parts = [self._build(child) for child in children(node)]
        return self._series(parts[::-1] if self._backwards else parts)

    def _series(self, parts: list[_Fragment]) -> _Fragment:
        first, last, skippable = _NOTHING
        for next_first, next_last, next_skippable in parts:
            self._connect(last, next_first)
            first |= next_first * skippable
            last = next_last | last * next_skippable
            skippable &= next_skippable
        return first, last, skippable

    def _repeat(self, node: Repeat) -> _Fragment:
        if node.maximum == 0 or (once := self._build(node.item)) == _NOTHING:
            return _NOTHING
        first, last, skippable = once
        minimum = 0 if skippable else node.minimum
        latest, exits = first, last * (minimum <= 1)
        for count in range(2, (node.maximum or minimum) + 1):
            latest, next_last, _ = self._build(node.item)
            self._connect(last, latest)
            last = next_last
            exits |= last * (count >= minimum)
        if node.maximum is None:
            self._connect(last, latest)
        return first, exits, minimum == 0

    def _connect(self, sources: int, targets: int) -> None:
        # The copies of a counted repeat step equally far, so one shift serves them all.
        if sources.bit_count() == targets.bit_count() == 1:
            self._shifts[targets.bit_length() - sources.bit_length()] |= sources
        elif sources and targets:
            self._jumps[targets] |= sources

    def _new_bit(self) -> int:
        self._size += 1
        if self._size > _MAX_BITS:
            raise NeedsBacktracking
        return 1 << (self._size - 1)


@lru_cache(maxsize=4096)
def build_automaton(syntax: Syntax, backwards: bool) -> Automaton | None:
    """None if the pattern needs backtracking. That answer is remembered too, as it can take a while."""
    try:
        return Automaton(syntax, backwards=backwards)
    except NeedsBacktracking:
        return None


def _as_assertion(syntax: Syntax) -> Syntax:
    """`(\\d)\\1` means `(?=(\\d)\\1)..`, which leaves the backtracking to that leaf alone."""
    low, high = width(syntax)
    if low != high:
        raise NeedsBacktracking
    return Series([Group(syntax, "(?="), Repeat(CharSet("(?s:.)"), low, low, f"{{{low}}}")])


def _step(automaton: Automaton, state: int, char: str) -> int:
    return automaton._follow(state & _accepting(automaton, char))


_cached_step = lru_cache(maxsize=1 << 16)(_step)


@lru_cache(maxsize=1 << 14)
def _accepting(automaton: Automaton, char: str) -> int:
    return sum(bits for key, bits in automaton._classes.items() if compile_pattern(*key).match(char))


@lru_cache(maxsize=16)
def _holding(automaton: Automaton, text: str) -> dict[int, int]:
    """For each position, the bits of the assertions that hold there."""
    holding: dict[int, int] = defaultdict(int)
    for assertion, bits in automaton._assertions.items():
        for position in _positions(assertion, text):
            holding[position] |= bits
    return holding


def _positions(assertion: Anchor | Group, text: str) -> Collection[int]:
    if isinstance(assertion, Anchor):
        return [found.start() for found in compile_pattern(assertion.pattern, assertion.flags).finditer(text)]
    everywhere, engine = range(len(text) + 1), _look_around(assertion)
    if isinstance(engine, Backtracker):
        return [found.start() for found in engine.find_all(text)]
    found = engine.reach(text, everywhere)
    return set(everywhere) - found if assertion.opener.endswith("!") else found


@lru_cache(maxsize=1024)
def _look_around(group: Group) -> Automaton | Backtracker:
    automaton = None if needs_backtracking(group) else build_automaton(group.item, "<" not in group.opener)
    return automaton or Backtracker(group)
