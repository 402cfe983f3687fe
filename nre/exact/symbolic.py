"""The symbolic modules. They fire exactly where `re` does, in time linear in the text.

Each module is told where it may end and answers where it can then start, so a tree is run from its
right end. The spans are read off afterwards from the left, preferring what `re` prefers.
"""

from collections.abc import Callable, Collection
from functools import lru_cache

from nre.exact.automaton import Automaton, NeedsBacktracking, build_automaton
from nre.exact.backtracking import Backtracker, RuleTimeout
from nre.exact.class_gap import ClassGap, repeated_class
from nre.exact.tree_pattern import tree_pattern
from nre.parser.phrases import fold
from nre.parser.regex.reader import read_pattern
from nre.parser.regex.syntax import Anchor, Group, Repeat, Series, compile_pattern, descend, width
from nre.parser.regex.writer import escape
from nre.parser.render import to_syntax
from nre.parser.tree import AndOrdered, Exact, Find, Gap, Leaf, Node, Or, alternatives
from nre.records import Span

__all__ = ["RuleTimeout", "gap_fits", "leaf_spans", "run_node"]

# An open-ended leaf such as `\w+` occurs quadratically often; `leaf_spans` lists it up to this length.
_LONGEST_LISTED = 64

# Given one of the module's starts, a trace appends the module's spans and returns where it ended.
_Trace = Callable[[int, list[Span]], int]
_Ends = Collection[int] | ClassGap
_Starts = tuple[Collection[int], _Trace]


def run_node(node: Node, text: str) -> list[Span] | None:
    """The spans of the leaves that matched, without empty ones; None if the tree does not match."""
    try:
        starts, trace = _run(node, text, range(len(text) + 1))
        if not starts:
            return None
        spans: list[Span] = []
        trace(min(starts), spans)
    except NeedsBacktracking:
        return tree_pattern(node).spans(text)
    return spans


def leaf_spans(leaf: Leaf, text: str) -> list[tuple[int, int]]:
    """The occurrences of a leaf, sorted, overlapping ones included."""
    if isinstance(leaf, Find):
        return [(start, start + len(leaf.phrase)) for start in _occurrences(leaf, text)]
    try:
        starts = _starts_anywhere(leaf.pattern, leaf.flags, text)
    except NeedsBacktracking:
        return [found.span(1) for found in _overlapping(leaf).find_all(text)]
    low, high = width(read_pattern(leaf.pattern, leaf.flags))
    if low == high:
        return [(start, start + low) for start in sorted(starts)]
    forwards, longest = _automaton(leaf.pattern, leaf.flags), low + _LONGEST_LISTED
    return sorted(
        (start, end)
        for start in starts
        for end in forwards.reach(text, [start], min(start + longest, len(text)))
    )


def gap_fits(gap: Gap, text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` may stand between two parts."""
    if end - start < gap.minimum or (gap.maximum is not None and end - start > gap.maximum):
        return False
    if not gap.pattern:
        return True
    if repeated_class(gap.pattern, gap.flags):
        return compile_pattern(gap.pattern, gap.flags).fullmatch(text, start, end) is not None
    try:
        return end in _automaton(gap.pattern, gap.flags).reach(text, [start], end)
    except NeedsBacktracking:
        whole = Series([Anchor(r"\A"), read_pattern(gap.pattern, gap.flags), Anchor(r"\Z")])
        return Backtracker(whole).search(text[start:end]) is not None


def _run(node: Node, text: str, ends: _Ends) -> _Starts:
    match node:
        case Find():
            return _find(node, text, ends)
        case Or():
            return _or(node, text, ends)
        case AndOrdered():
            return _and_ordered(node, text, ends)
    return _piece(node, text, set(ends) if isinstance(ends, ClassGap) else ends)


def _find(leaf: Find, text: str, ends: _Ends) -> _Starts:
    size = len(leaf.phrase)

    def trace(start: int, spans: list[Span]) -> int:
        spans.append(Span(start, start + size, text[start : start + size], leaf.phrase))
        return start + size

    return {start for start in _occurrences(leaf, text) if start + size in ends}, trace


def _or(node: Or, text: str, ends: _Ends) -> _Starts:
    traces: dict[int, _Trace] = {}
    for branch in reversed(alternatives(node)):
        starts, trace = _run(branch, text, ends)
        traces.update(dict.fromkeys(starts, trace))
    return traces, lambda start, spans: traces[start](start, spans)


def _and_ordered(node: AndOrdered, text: str, ends: _Ends) -> _Starts:
    starts, right = _run(node.right, text, ends)
    if not starts:
        return starts, right
    left_ends, gap = _gap(node.gap, text, starts)
    starts, left = _run(node.left, text, left_ends)
    return starts, lambda start, spans: right(gap(left(start, spans), spans), spans)


def _gap(gap: Gap, text: str, ends: Collection[int]) -> tuple[_Ends, _Trace]:
    if not (repeated := repeated_class(gap.pattern, gap.flags)):
        return _piece(gap, text, ends)
    starts = ClassGap(gap, repeated, text, ends)
    return starts, lambda start, _: _preferred(gap, starts.ends_from(start))


def _piece(piece: Exact | Gap, text: str, ends: Collection[int]) -> _Starts:
    pattern, flags = piece.pattern, piece.flags
    if not pattern or not ends:
        return ends, lambda start, _: start

    def trace(start: int, spans: list[Span]) -> int:
        end = _preferred(
            piece, [end for end in _automaton(pattern, flags).reach(text, [start]) if end in ends]
        )
        if isinstance(piece, Exact) and start < end:
            spans.append(Span(start, end, text[start:end], pattern))
        return end

    if len(ends) > len(text):
        return _starts_anywhere(pattern, flags, text), trace
    return _automaton(pattern, flags, backwards=True).reach(text, ends), trace


def _preferred(piece: Exact | Gap, ends: list[int]) -> int:
    is_lazy = any(
        isinstance(part, Repeat) and part.mode == "?"
        for part in descend(read_pattern(piece.pattern, piece.flags))
    )
    return min(ends) if is_lazy else max(ends)


def _occurrences(leaf: Find, text: str) -> list[int]:
    if leaf.flags and fold(leaf.phrase) in _folded(text):
        return [
            found.start()
            for found in compile_pattern(f"(?={escape(leaf.phrase)})", leaf.flags).finditer(text)
        ]
    starts, start = [], -1
    while (start := text.find(leaf.phrase, start + 1)) >= 0:
        starts.append(start)
    return starts


@lru_cache(maxsize=16)
def _starts_anywhere(pattern: str, flags: int, text: str) -> set[int]:
    """Cached, because the rules of one file tend to begin and end alike."""
    return _automaton(pattern, flags, backwards=True).reach(text, range(len(text) + 1))


def _automaton(pattern: str, flags: int, *, backwards: bool = False) -> Automaton:
    if automaton := build_automaton(read_pattern(pattern, flags), backwards):
        return automaton
    raise NeedsBacktracking


_folded = lru_cache(maxsize=4)(fold)


@lru_cache(maxsize=1024)
def _overlapping(leaf: Exact) -> Backtracker:
    return Backtracker(Group(Group(to_syntax(leaf), "(", 1), "(?="))
