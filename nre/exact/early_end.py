"""A search that could be slow is not, if it meets a match or the end within a few possible starts."""

import re
from collections.abc import Callable

from nre.exact.cost import safe_length
from nre.parser.regex.syntax import (
    Choice,
    Embedded,
    Group,
    Repeat,
    Series,
    Syntax,
    compile_pattern,
    descend,
    needs_backtracking,
)
from nre.parser.regex.writer import leading_flags, write_pattern

TRIES = 32


def early_end(syntax: Syntax, pattern: re.Pattern[str]) -> Callable[[str], bool]:
    """Tells whether the search of a text for `pattern`, which is `syntax` compiled, ends early."""
    head = Series([]) if needs_backtracking(syntax) else head_of(syntax)
    longest, flags = min(safe_length(head), safe_length(syntax, tries=TRIES)), leading_flags(head)
    next_start = compile_pattern(write_pattern(head, flags), flags).search

    def ends_early(text: str) -> bool:
        at = 0
        for _ in range(TRIES if len(text) <= longest else 0):
            if not (found := next_start(text, at)) or pattern.match(text, found.start()):
                return True
            at = found.start() + 1
        return False

    return ends_early


def head_of(node: Syntax) -> Syntax:
    """What every match starts with: the pattern up to its first repeat without a limit."""
    if not _is_open(node):
        return node
    match node:
        case Series(items=items):
            first = next(place for place, item in enumerate(items) if _is_open(item))
            return Series([*items[:first], head_of(items[first])])
        case Choice():
            return Group(Choice(list(map(head_of, node.branches))))
        case Group(looks_around=True) | Repeat(minimum=0):
            return Series([])
        case Group() | Embedded() | Repeat():
            return head_of(node.item)
    return Series([])


def _is_open(node: Syntax) -> bool:
    return any(isinstance(part, Repeat) and part.maximum is None for part in descend(node))
