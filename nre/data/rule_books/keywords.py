"""Cells that list keywords or patterns, cut into their alternatives."""

import re
from typing import Literal, NamedTuple

from nre.parser.errors import RuleSyntaxError
from nre.parser.named_lists import Piece, references
from nre.parser.regex.reader import CLASS

# regex: one regex. python: one that no option reinterprets. plain: one phrase, taken as it is.
# words: a list of such phrases. keywords: a list whose items are phrases unless they have regex syntax.
# patterns: such a list in a table that uses regex syntax elsewhere.
Kind = Literal["regex", "python", "plain", "words", "keywords", "patterns"]

_HAN = "[\u3400-\u9fff]"
_SURE_SYNTAX = re.compile(
    r"\.[*+?]|[^{]\{\d+(?:,\d*)?\}|\\[\\bdswDSWpQ.(+*?$]|\(\?|\([^()]*\|[^()]*\)|[)\]][?*+]|\[\^|\[[^\]]*\w-\w|^\^\w|[^\W\d]\$$"
    rf"|{_HAN}\[{_HAN}+\]|[a-z]\[[a-z]+\]|^/.+/[gimsu]+$"
)
_DOUBTFUL_SYNTAX = re.compile(r"[^\W\d][?*]|[^\W\d]\+[^\W\d]")
_CONJUNCTION = re.compile(rf"{_HAN} *(?:\+|&+|＋|＆) *{_HAN}|\w *&& *\w|\w (?:AND|OR|NOT) \w")
_SEPARATOR = rf"[\n\r、，；;|｜]|,(?!(?<=\d,)\d{{3}}\b)|(?<={_HAN})[ \u3000/]+(?={_HAN})"
_TOKEN = re.compile(rf"\\.|{CLASS}|\{{[\d,]+\}}|(?P<open>\()|(?P<close>\))|(?P<separator>{_SEPARATOR})")
_QUOTED = re.compile(r"""["“'](.+)["”']""")


class Item(str):
    """A value that is one item of a list already, so that its commas are its own."""

    __slots__ = ()


class Cell(NamedTuple):
    """`column` counts from 1, and is 0 where the file has no columns."""

    text: str
    kind: Kind = "regex"
    column: int = 0


def has_regex_syntax(text: str) -> bool:
    """Whether no one would type this as plain words."""
    return bool(_SURE_SYNTAX.search(text))


def is_word_list(text: str) -> bool:
    return bool(re.search("[、，,；;]", text)) and not re.search(r"[\\\[(?*+^$|]|\{\d", text)


def is_chinese_list(text: str) -> bool:
    return bool(re.fullmatch(rf"{_HAN}{{2,6}}(?:[、，,；;] ?{_HAN}{{2,6}})+", text))


def pieces(cell: Cell, *, literal: bool) -> list[Piece]:
    text = cell.text
    if cell.kind in ("words", "keywords", "patterns"):
        literal = literal or cell.kind == "words"
        items = [text.strip()] if isinstance(text, Item) else _items(text, literal)
        return [_keyword(item, cell.kind, literal, isinstance(text, Item)) for item in items if item]
    is_plain = cell.kind == "plain" or (literal and cell.kind != "python")
    if isinstance(text, Item) or not re.search("[\r\n]", text) or re.match(r"\(\?[a-zA-Z]*x|/", text):
        return [Piece(text, is_plain)] if text else []
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if not is_plain and any(map(_is_unfinished, lines)):
        cause = r"the rule runs over a line break. Join its lines, or write \n to match a line break."
        raise RuleSyntaxError(cause, text, len(text.splitlines()[0]))
    return [Piece(line, is_plain) for line in lines]


def _items(text: str, literal: bool) -> list[str]:
    """Within a regex's brackets, a comma or a bar separates nothing."""
    if listed := re.fullmatch(r"""\s*\[\s*(["'].*["'])\s*\]\s*""", text, re.DOTALL):
        text = listed[1]
    cuts, depth = [(0, 0)], 0
    if literal or not has_regex_syntax(text):
        cuts += [found.span() for found in re.finditer(_SEPARATOR, text)]
    else:
        for token in _TOKEN.finditer(text):
            depth += bool(token["open"]) - bool(token["close"])
            # A bar stays in its regex, whose flags it shares.
            if token["separator"] and depth == 0 and token[0] != "|":
                cuts.append(token.span())
    ends = [start for start, _ in cuts[1:]] + [len(text)]
    items = [text[start:end].strip() for (_, start), end in zip(cuts, ends, strict=True)]
    return [quoted[1] if (quoted := _QUOTED.fullmatch(item)) else item for item in items]


def _keyword(text: str, kind: Kind, literal: bool, is_item: bool) -> Piece:
    if literal:
        return Piece(text, True)
    if has_regex_syntax(text) or (kind == "patterns" and "|" in text):
        return Piece(text)
    if not is_item and (joined := _CONJUNCTION.search(text)):
        cause = "this may join several keywords. Write a regex such as (?=.*a)(?=.*b), or give --literal."
        raise RuleSyntaxError(cause, text, joined.start() + 1)
    doubt = _DOUBTFUL_SYNTAX.search(text)
    if doubt and kind == "keywords" and not is_item:
        cause = "this could be plain text, a wildcard or a regex. Give --literal, or head the column `regex`."
        raise RuleSyntaxError(cause, text, doubt.start() + 1)
    return Piece(text, not (kind == "patterns" and (doubt or references(text))))


def _is_unfinished(line: str) -> bool:
    bare = re.sub(rf"\\.|{CLASS}", "x", line)
    return bare.count("(") != bare.count(")") or bool(
        re.search(r"^(?:[|*+?]|@@|\.\{)|(?:\||\.\{.*\})$|@@", bare)
    )
