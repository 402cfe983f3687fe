"""The usual gap, one repeated class such as `.*` or `[^，。]{0,8}`, answered by bisection."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache

from nre.parser.regex.reader import read_pattern
from nre.parser.regex.syntax import CharSet, Repeat, Series, compile_pattern
from nre.parser.tree import Gap


@lru_cache(maxsize=4096)
def repeated_class(pattern: str, flags: int) -> CharSet | None:
    match read_pattern(pattern, flags):
        case Series(items=[Repeat(item=CharSet() as repeated, mode="" | "?")]):
            return repeated
    return None


class ClassGap:
    """The positions from which a gap reaches one of `ends`. They are not listed, as most are never asked."""

    def __init__(self, gap: Gap, repeated: CharSet, text: str, ends: Iterable[int]) -> None:
        self._minimum, self._maximum = gap.minimum, len(text) if gap.maximum is None else gap.maximum
        self._ends, self._barriers = sorted(ends), _barriers(repeated.pattern, repeated.flags, text)

    def __contains__(self, start: int) -> bool:
        low, high = self._reachable(start)
        return low < high

    def __iter__(self) -> Iterator[int]:
        return filter(self.__contains__, range(self._ends[-1] + 1))

    def ends_from(self, start: int) -> list[int]:
        return self._ends[slice(*self._reachable(start))]

    def _reachable(self, start: int) -> tuple[int, int]:
        furthest = min(start + self._maximum, self._barriers[bisect_left(self._barriers, start)])
        return bisect_left(self._ends, start + self._minimum), bisect_right(self._ends, furthest)


@lru_cache(maxsize=16)
def _barriers(pattern: str, flags: int, text: str) -> list[int]:
    """The positions whose character is not in the class, and the end of the text."""
    return [found.start() for found in compile_pattern(f"(?!{pattern})", flags).finditer(text)]
