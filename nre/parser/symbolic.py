"""The symbolic parser: `positive@@negative` to a module tree."""

import re

from nre.parser.errors import RuleSyntaxError
from nre.parser.lowering import lower
from nre.parser.regex.reader import read_pattern
from nre.parser.regex.syntax import Syntax, width
from nre.parser.tree import Find, Gap, Program

__all__ = ["MAX_RULE_LENGTH", "RuleSyntaxError", "parse_gap", "parse_rule", "read_rule", "split_rule"]

MAX_RULE_LENGTH = 1_000_000

_POSITIVE = re.compile(r"((?:\\.|[^\\@]|@(?!@))*+)@@", re.DOTALL)


def split_rule(source: str) -> tuple[str, str]:
    """Cut at the first `@@` that is not escaped. The negative part may be empty."""
    found = _POSITIVE.match(source)
    return (found[1], source[found.end() :]) if found else (source, "")


def join_rule(positive: str, negative: str) -> str:
    # An at-sign must not run into another one, or into the separator.
    if "@" in positive:
        positive = re.sub(r"(\\?@(?=@|\\@|\Z))|\\.", lambda at: r"\x40" if at[1] else at[0], positive)
    return f"{positive}@@{negative}" if negative else positive


def check_length(source: str) -> None:
    if len(source) > MAX_RULE_LENGTH:
        cause = f"the rule is longer than {MAX_RULE_LENGTH:,} characters. Split it over several lines."
        raise RuleSyntaxError(cause, source, MAX_RULE_LENGTH)


def read_rule(source: str) -> list[tuple[int, Syntax]]:
    """Where the positive part starts and its syntax, then the same for the negative part if there is one."""
    check_length(source)
    positive, negative = split_rule(source)
    parts = []
    for offset, pattern in [(0, positive), (len(positive) + 2, negative)][: 1 + bool(negative)]:
        try:
            parts.append((offset, read_pattern(pattern)))
        except RuleSyntaxError as error:
            raise RuleSyntaxError(error.cause, source, offset + error.position) from None
    return parts


def parse_rule(source: str) -> Program:
    if source.isalpha() and len(source) <= MAX_RULE_LENGTH:  # Word lists have such rules by the ten thousand.
        return Program(Find(source))
    return Program(*(lower(syntax, negative=offset > 0) for offset, syntax in read_rule(source)))


def parse_gap(pattern: str, flags: int = 0) -> Gap:
    """The gap that a regex such as `.{0,8}` describes, with its width."""
    return Gap(pattern, *width(read_pattern(pattern, flags)), flags)
