"""Bound the time that `re` can spend on a pattern, so that it runs only where it cannot hang."""

from bisect import bisect
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise, zip_longest

from nre.exact.word_lists import Trie, outside_lists
from nre.parser.phrases import fold
from nre.parser.regex.ranges import characters
from nre.parser.regex.syntax import (
    ASCII,
    FLAGS,
    Anchor,
    CharSet,
    Choice,
    Conditional,
    Embedded,
    Group,
    Literal,
    Reference,
    Repeat,
    Series,
    Syntax,
    children,
    compile_pattern,
    descend,
    width,
)
from nre.parser.regex.writer import write_pattern

# What is known about a text: how often it holds a literal at most, and its longest run of a repeat's class.
Bounds = tuple[tuple[Syntax, int], ...]

# Steps of `re`: half a second at worst, on a text made to hurt.
_BUDGET = 2e7
_LENGTHS = [round(16 * 1.1**power) for power in range(128)]
_MAX_UNROLLED = 32
_TRIE_STEPS = 20
# Two classes that share a character share one of these, short of contrived cases.
_PROBES = 0x20100
# A repeated group saves its state in each round, and takes back each character once more.
_GROUP_STEPS = 3


def safe_length(syntax: Syntax, bounds: Bounds = (), tries: int = 0) -> int:
    """The length up to which no text within `bounds` makes a search expensive; -1 if there is none.

    With `tries`, the pattern is tried at only so many positions.
    """
    items, known = _in_a_row(syntax), dict(bounds)
    # Nothing can fail after the last repeat, so it never gives back what it took.
    if items and isinstance(last := items[-1], Repeat) and last.maximum is None:
        items[-1] = replace(last, maximum=last.minimum + 1)
    repeats = [part for part in outside_lists(syntax) if isinstance(part, Repeat) and part.maximum is None]
    capture = sum(known[part] for part in repeats) if all(part in known for part in repeats) else 0
    tries = 1 if items and _is_text_start(items[0]) else tries

    def is_expensive(length: int) -> bool:
        starts = _Paths(tries, 0) if tries else _Paths(length + 1, 1, length + 1)
        try:
            _Search(length, known, capture or length).visit(Series(items), starts)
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
    positions, so a literal that comes next lets only some of them through. Ways may stand `crowding`
    times as densely as `count` suggests. `behind` has the characters that can come last, if they are known.
    """

    count: float
    stretches: int
    fan: float = 1
    crowding: float = 1
    behind: str = ""


@dataclass(slots=True)
class _Search:
    length: int
    bounds: dict[Syntax, int]
    longest_capture: int
    steps: float = 0

    def spend(self, steps: float) -> None:
        self.steps += steps
        if self.steps > _BUDGET:
            raise _OverBudget

    def visit(self, node: Syntax, paths: _Paths, following: Syntax | None = None) -> _Paths:
        match node:
            case Literal():
                self.spend(paths.count)
                # A literal cannot occur again before its first character does.
                word = fold(node.text) if node.flags else node.text
                period = max((word + word[:1]).find(word[:1], 1), 1)
                thinning = max(min(period, paths.fan, len(node.text)), 1)
                if node in self.bounds and paths.stretches:
                    places = self.bounds[node] * len(node.text) / period  # Occurrences may overlap.
                    thinning = max(thinning, self.length / (places * paths.stretches * paths.crowding))
                behind = _cases(node.text[-1:], node.flags)
                return _Paths(paths.count / thinning, paths.stretches, 1, paths.crowding * thinning, behind)
            case CharSet() | Anchor():
                self.spend(paths.count)
                return replace(paths, behind="") if isinstance(node, CharSet) else paths
            case Reference():
                self.spend(paths.count * (node.width[1] or self.longest_capture))
                return replace(paths, fan=1, behind="")
            case Group(looks_around=True):
                self.visit(node.item, paths)
                return paths
            case Trie():
                self.spend(paths.count * _TRIE_STEPS)
                return _Paths(paths.count * node.ways, paths.stretches, 1, paths.crowding)
            case Choice() | Conditional():
                merged = _merge([self.visit(branch, paths) for branch in node.branches])
                if _are_exclusive(node.branches):
                    merged.count = min(merged.count, paths.count)
                return merged
            case Repeat():
                return self.repeat(node, paths, following)
        items = _in_a_row(node)
        for item, after in zip_longest(items, items[1:]):
            paths = self.visit(item, paths, after)
        return paths

    def repeat(self, node: Repeat, paths: _Paths, following: Syntax | None) -> _Paths:
        (step, longest), maximum = width(node.item), self.bounds.get(node, node.maximum)
        if step and _has_one_way(node):
            self.spend(paths.count * node.minimum * step)
            options = (self.length + paths.stretches + 1) / (paths.stretches + 1)
            stretches = paths.stretches + 1
            # Runs that each start behind a character that ends a run cannot overlap.
            if is_fenced := paths.stretches and paths.behind and _stops_at(node, paths.behind):
                options, stretches = min(options, paths.stretches * paths.crowding), paths.stretches
            self.spend(paths.count * options * step * _GROUP_STEPS if longest is None else 0)
            if maximum is not None and maximum - node.minimum + 1 < options and _is_closed(node.item):
                options, stretches = max(maximum - node.minimum + 1, 1), paths.stretches
            self.spend(paths.count * options * step)
            if _is_delimited(node, following):
                return replace(paths, fan=1, crowding=paths.crowding * options, behind="")
            crowding = paths.crowding * (1 if longest == step else self.length)
            crowding = 1 if stretches > paths.stretches else crowding
            fan = options if step == 1 and not is_fenced else 1
            return _Paths(paths.count * options, stretches, fan, crowding)
        if node.maximum is None or node.maximum > _MAX_UNROLLED:
            raise _OverBudget
        rounds = [paths]
        for _ in range(node.maximum):
            self.spend(_BUDGET / 10_000)  # Nested counts must not make this estimate slow itself.
            rounds.append(self.visit(node.item, rounds[-1]))
        return _merge(rounds[node.minimum :])


def _merge(options: list[_Paths]) -> _Paths:
    behind = "".join(paths.behind for paths in options) if all(paths.behind for paths in options) else ""
    count, stretches = sum(paths.count for paths in options), min(paths.stretches for paths in options)
    return _Paths(count, stretches, 1, max(paths.crowding for paths in options), behind)


def _in_a_row(node: Syntax) -> list[Syntax]:
    """The items of a series, without the brackets around them."""
    if isinstance(node, Series | Embedded) or (isinstance(node, Group) and not node.looks_around):
        return [item for child in children(node) for item in _in_a_row(child)]
    return [node]


def _is_text_start(node: Syntax) -> bool:
    starts = (r"\A",) if getattr(node, "flags", 0) & FLAGS["m"] else (r"\A", "^")
    return isinstance(node, Anchor) and node.pattern in starts


def _has_one_way(node: Repeat) -> bool:
    """Whether the rounds can share a text in one way only, as those of `(\\w+ )*` and `( \\w+)*` do."""
    items = _in_a_row(node.item)
    return all(
        _is_delimited(item, after)
        or not any(isinstance(x, Choice | Repeat | Conditional) for x in descend(item))
        for item, after in zip(items, items[1:] + items[:1], strict=True)
    )


def _is_closed(node: Syntax) -> bool:
    """Whether a round cannot stop early, in a run of its own."""
    return not isinstance(_in_a_row(node)[-1], Repeat)


def _is_delimited(node: Syntax, following: Syntax | None) -> bool:
    """Whether only the longest run can be followed by what comes next."""
    if not isinstance(node, Repeat) or not isinstance(node.item, CharSet):
        return False
    while isinstance(following, Repeat) and following.minimum:
        following = next(iter(_in_a_row(following.item)), None)
    if isinstance(following, Anchor):
        # No boundary lies inside a run of word characters.
        is_word = not _overlap(write_pattern(node.item), r"(?a:\W)" if following.flags & ASCII else r"\W")
        return following.pattern == r"\b" and is_word and node.minimum > 0
    if isinstance(following, CharSet):
        return not _overlap(write_pattern(node.item), write_pattern(following))
    return (
        isinstance(following, Literal)
        and bool(following.text)
        and _stops_at(node, _cases(following.text[0], following.flags))
    )


def _stops_at(node: Repeat, chars: str) -> bool:
    return isinstance(node.item, CharSet) and not compile_pattern(node.item.pattern, node.item.flags).search(
        chars
    )


@lru_cache(maxsize=4096)
def _overlap(first: str, second: str) -> bool:
    return compile_pattern(f"{first}(?<={second})").search(characters(_PROBES)) is not None


def _are_exclusive(branches: list[Syntax]) -> bool:
    """Whether the branches are words, none of which starts with another."""
    rows = [_in_a_row(branch) for branch in branches]
    words = sorted(fold(row[0].text) for row in rows if len(row) == 1 and isinstance(row[0], Literal))
    return len(words) == len(rows) and not any(longer.startswith(word) for word, longer in pairwise(words))


def _cases(char: str, flags: int) -> str:
    return char + char.lower() + char.upper() if flags else char
