"""From a rule as its owner typed it to a Python regex that needs no options and no lists."""

import re
from collections.abc import Sequence
from contextlib import suppress

from nre.parser.errors import RuleSyntaxError
from nre.parser.named_lists import Definitions, Piece, expand
from nre.parser.options import DIALECTS, RuleOptions
from nre.parser.regex.dialects import split_delimited, translate
from nre.parser.regex.reader import read_pattern
from nre.parser.regex.syntax import (
    ASCII,
    Anchor,
    CharSet,
    Choice,
    Embedded,
    Group,
    Literal,
    Repeat,
    Series,
    Syntax,
    width,
)
from nre.parser.regex.writer import leading_flags, write_whole
from nre.parser.symbolic import check_length, join_rule, parse_rule, split_rule

# Letters and digits, except Thai, Chinese, Japanese and Korean, which put no space beside a foreign word.
WORD_CHARACTER = r"[^\W\u0e00-\u0e7f\u2e80-\ud7ff\uf900-\ufaff\U00020000-\U0003ffff]"
_FOREIGN = re.compile(r"\(\?[<'a-zA-Z]|\\[A-Za-z]|\[\^?\]")
_IS_WORD = re.compile(WORD_CHARACTER)


def python_source(source: str, options: RuleOptions) -> str:
    """One `positive@@negative`, typed for these options."""
    positive, negative = split_typed(source, options)
    parts = [python_part([Piece(x, options.literal)] * bool(x), options, {}) for x in (positive, negative)]
    return source if parts == [positive, negative] else join_rule(*parts)


def split_typed(source: str, options: RuleOptions) -> tuple[str, str]:
    positive, negative = source.partition("@@")[::2] if options.literal else split_rule(source)
    if (
        negative
        and split_delimited(source, options.dialect)
        and not split_delimited(positive, options.dialect)
    ):
        cause = r"@@ stands between the slashes. Write /positive/@@/negative/, or \@\@ for two at-signs."
        raise RuleSyntaxError(cause, source, len(positive))
    return positive, negative


def python_part(pieces: Sequence[Piece], options: RuleOptions, definitions: Definitions) -> str:
    """The regex that matches where any of the pieces does."""
    if not pieces:
        return ""
    patterns = [_translated(piece, options, definitions) for piece in pieces]
    if len(patterns) > 1 and any(re.search(r"\(\?[a-zA-Z(]|\\\d", pattern) for pattern in patterns):
        patterns = [write_whole(Choice([Embedded(read_pattern(pattern)) for pattern in patterns]))]
    pattern = "|".join(patterns)
    if options.ignore_case and options.dialect == "python" and not pattern.startswith("(?i)"):
        pattern = f"(?i){pattern}"
    return _as_whole_words(pattern) if options.whole_words else pattern


def with_dialect_advice(error: RuleSyntaxError, options: RuleOptions) -> RuleSyntaxError:
    """The error, with the dialects in which its pattern is sound if it is not Python's."""
    if options.dialect != "python" or not _FOREIGN.search(error.source):
        return error
    fitting = []
    for dialect in DIALECTS[1:]:
        with suppress(RuleSyntaxError):
            parse_rule(python_source(error.source, RuleOptions(dialect=dialect)))
            fitting.append(dialect)
    if not fitting:
        return error
    is_js = "js" in fitting and split_delimited(split_rule(error.source)[0], "js")
    advice = f"This is not Python's syntax. Give --dialect {'js or pcre' if is_js else ' or '.join(fitting)}."
    return RuleSyntaxError(f"{error.cause.partition('. ')[0]}. {advice}", error.source, error.position)


def anchored(pattern: str, at_start: bool, at_end: bool) -> str:
    """The pattern, tied to the start or the end of the text."""
    if not pattern or not (at_start or at_end):
        return pattern
    flags = leading_flags(syntax := read_pattern(pattern))
    start, end = [Anchor(r"\A", flags)] * at_start, [Anchor(r"\Z", flags)] * at_end
    return write_whole(Series([*start, Group(syntax), *end]))


def _translated(piece: Piece, options: RuleOptions, definitions: Definitions) -> str:
    pattern = expand(piece, definitions, options.dialect)
    check_length(pattern)
    if options.dialect == "python":
        return pattern
    if piece.is_plain and "{" not in piece.text:
        return "(?i)" * options.ignore_case + pattern
    return translate(
        f"(?:{pattern})" if piece.is_plain else pattern, options.dialect, ignore_case=options.ignore_case
    )


def _as_whole_words(pattern: str) -> str:
    syntax = read_pattern(pattern)
    flags = leading_flags(syntax) & ~ASCII
    body = Choice([_trimmed(x) for x in (syntax.branches if isinstance(syntax, Choice) else [syntax])])
    edges: list[list[Syntax]] = []
    for side, beside in ((0, f"(?<!{WORD_CHARACTER})"), (-1, f"(?!{WORD_CHARACTER})")):
        kinds = _kinds_at(body, side)
        edge = beside if kinds == {True} else f"(?!(?<={WORD_CHARACTER}){WORD_CHARACTER})"
        edges.append([Anchor(edge, flags)] if True in kinds else [])
    if not any(edges):
        return pattern
    return write_whole(Series([*edges[0], Group(body) if len(body.branches) > 1 else body, *edges[1]]))


def _trimmed(branch: Syntax) -> Syntax:
    """Without a `.*` at either end, which would carry the match out of any word."""
    if not isinstance(branch, Series):
        return branch
    kept = [at for at, item in enumerate(branch.items) if not _is_any_text(item)]
    return Series(branch.items[kept[0] : kept[-1] + 1]) if kept else branch


def _is_any_text(item: Syntax) -> bool:
    match item:
        case Repeat(item=CharSet(pattern=pattern), minimum=0, maximum=None):
            return pattern == "." or pattern.startswith(r"[^\n\r")
    return False


def _kinds_at(node: Syntax, side: int) -> set[bool]:
    """Whether a match's first (0) or last (-1) character is a word's: the answers that are possible."""
    match node:
        case Literal():
            return {bool(_IS_WORD.match(node.text[side]))}
        case CharSet() if node.members:
            return {bool(_IS_WORD.match(char)) for char in node.members}
        case Choice():
            return {kind for branch in node.branches for kind in _kinds_at(branch, side)}
        case Series() if node.items and width(node.items[side])[0]:
            return _kinds_at(node.items[side], side)
        case Group(looks_around=False) | Repeat():
            return _kinds_at(node.item, side)
    return {True, False}
