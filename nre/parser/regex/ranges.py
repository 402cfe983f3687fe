"""Sets of characters, as sorted ranges of code points that do not touch."""

import sys
from array import array
from collections.abc import Iterable
from functools import cache
from typing import Any

from nre.parser.errors import printable
from nre.parser.regex.syntax import compile_pattern

Ranges = tuple[tuple[int, int], ...]


def union(*sets: Iterable[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(pair for ranges in sets for pair in ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        else:
            merged.append((low, high))
    return tuple(merged)


def complement(ranges: Ranges) -> Ranges:
    lows, highs = [0, *(high + 1 for _, high in ranges)], [*(low - 1 for low, _ in ranges), sys.maxunicode]
    return tuple((low, high) for low, high in zip(lows, highs, strict=True) if low <= high)


def intersection(*sets: Ranges) -> Ranges:
    return complement(union(*map(complement, sets)))


def of_chars(chars: Iterable[str]) -> Ranges:
    return union((ord(char), ord(char)) for char in chars)


@cache
def of_class(pattern: str, flags: int = 0) -> Ranges:
    """What one character class matches under `re`."""
    return _runs(compile_pattern(f"(?:{pattern})+", flags))


@cache
def of_properties(members: str) -> Ranges | None:
    """What the inside of a class such as `\\p{Han}\\p{Nd}` matches; None if a property is unknown."""
    import regex  # Most rule files never need it.

    try:
        return _runs(regex.compile(f"[{members}]+"))
    except regex.error:
        return None


def with_other_cases(ranges: Ranges, flags: int) -> Ranges:
    """The set as `re` takes it under these case flags."""
    if not flags or not ranges:
        return ranges
    return union(
        ranges, of_chars(compile_pattern(f"[{write_members(ranges)}]", flags).findall(cased_chars()))
    )


def write_members(ranges: Ranges) -> str:
    """The inside of a class. Short ranges are listed, so that their characters can become phrases."""

    def write(code: int) -> str:
        return "\\" * (chr(code) in "\\[]^-&|~") + printable(chr(code))

    return "".join(
        "".join(map(write, range(low, high + 1))) if high - low < 3 else f"{write(low)}-{write(high)}"
        for low, high in ranges
    )


@cache
def cased_chars() -> str:
    return "".join(char for char in map(chr, range(0x1F000)) if char.lower() != char.upper())


def _runs(pattern: Any) -> Ranges:
    return tuple((run.start(), run.end() - 1) for run in pattern.finditer(characters()))


@cache
def characters(count: int = sys.maxunicode + 1) -> str:
    codes = array("I", range(count)).tobytes()
    return codes.decode(f"utf-32-{sys.byteorder[0]}e", "surrogatepass")
