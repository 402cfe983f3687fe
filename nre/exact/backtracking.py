"""Patterns that only a backtracking engine can run, under a time limit.

`re` has no time limit and `regex` reads some patterns differently. So `re` takes the texts on which it
cannot be slow, and `regex` gets the others, with every class spelled out as `re` understands it.
"""

import re
from collections.abc import Callable
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from typing import Any

from nre.errors import NreError
from nre.exact.cost import safe_length
from nre.exact.early_end import early_end
from nre.exact.prefilter import ignores_case
from nre.exact.word_lists import outside_lists, with_tries
from nre.parser.phrases import case_flags, fold
from nre.parser.regex.ranges import of_class
from nre.parser.regex.syntax import (
    ASCII,
    FLAGS,
    IGNORECASE,
    Anchor,
    Atom,
    CharSet,
    Literal,
    Repeat,
    Syntax,
    compile_pattern,
    descend,
)
from nre.parser.regex.writer import escape, leading_flags, write_pattern
from nre.text.spelling import lower

TIME_LIMIT = 2.0
_SHORT_RUN = 40
_MOST_COUNTED = 200
_EXTRA_TIME_PER_CHARACTER = 1e-5
_Check = Callable[[str], object]


class RuleTimeout(NreError):
    """A rule such as `(a|aa)+\\1$` ran out of time. `row` is the text's index in its batch, if known."""

    def __init__(self, rule: str, row: int | None = None) -> None:
        super().__init__(rule, row)
        self.rule, self.row = rule, row

    def __str__(self) -> str:
        return (
            f"{self.rule} backtracks too much and ran out of time. Give its repeats a small "
            "limit, as in {1,20}, and make sure that no two of them can take the same text."
        )


class Backtracker:
    """`plain` is the pattern under `re`, for texts up to `safe_length` and any others that `is_safe`."""

    def __init__(self, syntax: Syntax) -> None:
        flags = leading_flags(syntax)
        self._syntax = syntax = with_tries(syntax)
        self.plain = compile_pattern(write_pattern(syntax, flags), flags)

    @cached_property
    def safe_length(self) -> int:
        return safe_length(self._syntax)

    def is_safe(self, text: str) -> bool:
        """Whether a search of a longer text cannot be slow either."""
        return self._is_sparse(text) or self._early_end(text)

    @cached_property
    def _early_end(self) -> Callable[[str], bool]:
        return early_end(self._syntax, self.plain)

    def _is_sparse(self, text: str) -> bool:
        """Whether the text has few of the pattern's words, or short runs."""
        if self.safe_length < 0 or len(self._suspects[0]) > _MOST_COUNTED:
            return False
        words, runs, normal = self._suspects
        # Rounding the counts up lets many texts share one estimate.
        most = tuple([8 if x <= 8 else 64 if x <= 64 else 0 for x in map(normal(text).count, words.values())])
        if len(text) <= self._safe_length_within(most):
            return True
        most += tuple([0 if has_long_run(text) else _SHORT_RUN for has_long_run in runs.values()])
        return len(text) <= self._safe_length_within(most)

    @cached_property
    def _safe_length_within(self) -> Callable[[tuple[int, ...]], int]:
        """Given how often each word occurs at most, then how long each run is; 0 is no limit."""
        syntax = self._syntax
        parts: list[Literal | Repeat] = [*self._suspects[0], *self._suspects[1]]

        @lru_cache(maxsize=256)
        def within(most: tuple[int, ...]) -> int:
            return safe_length(syntax, tuple((part, x) for part, x in zip(parts, most, strict=False) if x))

        return within

    @cached_property
    def _suspects(self) -> tuple[dict[Literal, str], dict[Repeat, _Check], Callable[[str], str]]:
        normal, parts = fold if ignores_case(self._syntax) else str, list(outside_lists(self._syntax))
        runs = {
            part: _long_run_check(part.item.pattern, part.item.flags)
            for part in parts
            if isinstance(part, Repeat) and isinstance(part.item, CharSet) and part.maximum is None
        }
        return {part: normal(part.text) for part in parts if isinstance(part, Literal)}, runs, normal

    def search(self, text: str) -> re.Match[str] | None:
        if len(text) <= self.safe_length or self.is_safe(text):
            return self.plain.search(text)
        return self.search_with_limit(text)

    def search_with_limit(self, text: str) -> re.Match[str] | None:
        return next(iter(self._limited(text, first_only=True)), None)

    def find_all(self, text: str) -> list[re.Match[str]]:
        if len(text) <= self.safe_length or self._is_sparse(text):
            return list(self.plain.finditer(text))
        return self._limited(text, first_only=False)

    def _limited(self, text: str, *, first_only: bool) -> list[re.Match[str]]:
        pattern, lowers = self._translated
        if lowers:
            text = lower(text.replace("Σ", "σ"))
        matches = pattern.finditer(text, timeout=TIME_LIMIT + _EXTRA_TIME_PER_CHARACTER * len(text))
        try:
            return list(islice(matches, 1 if first_only else None))
        except (TimeoutError, MemoryError):
            raise RuleTimeout(f"The pattern {self.plain.pattern}") from None

    @cached_property
    def _translated(self) -> tuple[Any, bool]:
        """The pattern under `regex`, and whether it wants the text in lower case."""
        import regex  # Most rule files never need it.

        # Ignoring case, `re` compares a back-reference in lower case; `regex` would also take ς for σ.
        cases = {case_flags(part.flags) for part in descend(self._syntax) if isinstance(part, Atom)}
        lowers = cases == {IGNORECASE}
        pattern = write_pattern(self._syntax, spell=partial(_spell, lowers))
        # Version 1 has nested sets. Its full case folding would take ß for ss.
        return regex.compile(f"(?-f){pattern}", regex.VERSION1), lowers


@cache
def _long_run_check(pattern: str, flags: int) -> _Check:
    """Bytes rule most texts out many times as fast as `re` can. `?` stands for all that is not ASCII."""
    is_member, long_run = compile_pattern(pattern, flags).match, b"\1" * _SHORT_RUN
    members = bytes(char == "?" or bool(is_member(char)) for char in map(chr, range(256)))
    search = compile_pattern(f"{pattern}{{{_SHORT_RUN}}}", flags).search
    return lambda text: long_run in text.encode("ascii", "replace").translate(members) and search(text)


def _spell(lowers: bool, atom: Atom, usual: str) -> str:
    match atom:
        case Literal() if atom.flags & IGNORECASE:
            return "".join(_as_ranges(escape(char), atom.flags) for char in atom.text)
        case Literal():
            return usual
        case CharSet():
            return _as_ranges(atom.pattern, atom.flags)
        case Anchor(pattern="^" | "$"):
            return f"(?m:{usual})" if atom.flags & FLAGS["m"] else usual
        case Anchor(pattern=r"\b" | r"\B"):
            word = _as_ranges(r"\w", atom.flags & ASCII)
            if usual == r"\b":
                return f"(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"
            not_if_empty = "" if re.match(usual, "") else r"(?!\A\Z)"
            return f"(?:(?<={word})(?={word})|(?<!{word})(?!{word}){not_if_empty})"
        case Anchor():
            return usual
    folds = atom.flags & IGNORECASE and not lowers
    return f"(?{'a' * bool(atom.flags & ASCII)}i:{usual})" if folds else usual


@cache
def _as_ranges(pattern: str, flags: int) -> str:
    """`regex` tries ranges one by one. So the widest come first, and ASCII is spared those beyond it."""
    near, far = "", ""
    for low, high in sorted(of_class(pattern, flags), key=lambda span: span[0] - span[1]):
        spelled = f"\\U{low:08x}-\\U{high:08x}"
        near, far = (near + spelled, far) if low < 128 else (near, far + spelled)
    members = near + f"[[^\\x00-\\x7f]&&[{far}]]" * bool(far)
    return f"[{members}]" if members else "(?:(?!))"
