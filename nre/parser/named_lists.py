"""Word lists and sub-patterns that rules use as `{name}` or `${name}`."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from nre.parser.errors import RuleSyntaxError
from nre.parser.regex.dialects import split_delimited
from nre.parser.regex.reader import CLASS, MAX_NESTING
from nre.parser.regex.writer import escape
from nre.parser.symbolic import MAX_RULE_LENGTH

_NAME = r"[^\W\d][\w.\- ]*|\d+[^\W\d]\w*"
_REFERENCE = rf"\$?\{{(?P<doubled>\{{ *)?(?P<name>{_NAME})\}}(?(doubled)\}})"
_IN_REGEX = re.compile(rf"\\Q.*?\\E|\\[pPNxuogk]\{{[^}}]*\}}|\\.|(?P<set>{CLASS})|{_REFERENCE}", re.DOTALL)
_IN_TEXT = re.compile(_REFERENCE)
_GLOBAL_FLAGS = re.compile(r"\(\?([a-zA-Z]+)\)")
_IGNORES_SPACES = re.compile(r"\(\?[a-zA-Z]*x|[/~#][a-zA-Z]*x[a-zA-Z]*\s*\Z")


class Piece(NamedTuple):
    """One alternative as it was typed: a regex, or plain text."""

    text: str
    is_plain: bool = False


Definitions = Mapping[str, Sequence[Piece]]


def references(pattern: str) -> list[re.Match[str]]:
    """The uses of names in a regex, each with the group `name`."""
    return [found for found in _IN_REGEX.finditer(pattern) if found["name"]] if "{" in pattern else []


def names_in(pattern: str) -> set[str]:
    return {found["name"].strip() for found in references(pattern)}


def expand(piece: Piece, definitions: Definitions, dialect: str) -> str:
    """The piece as a regex in its dialect, with a group in place of each name."""
    if not definitions or "{" not in piece.text:
        return escape(piece.text) if piece.is_plain else piece.text
    return _Expansion(definitions, dialect, bool(_IGNORES_SPACES.search(piece.text))).of(piece, ())


class _Expansion:
    def __init__(self, definitions: Definitions, dialect: str, guards_spaces: bool) -> None:
        self.definitions, self.dialect, self.guards_spaces = definitions, dialect, guards_spaces
        self.groups: dict[str, str] = {}

    def of(self, piece: Piece, within: tuple[str, ...]) -> str:
        text, between = piece.text, self.escape if piece.is_plain else str
        parts, done, length = [], 0, 0
        for found in (_IN_TEXT if piece.is_plain else _IN_REGEX).finditer(text):
            if not found["name"]:
                if found["set"] and any(x["name"] in self.definitions for x in _IN_TEXT.finditer(found[0])):
                    raise RuleSyntaxError("a name cannot stand in [...]. Take it out.", text, found.start())
                continue
            parts += [between(text[done : found.start()]), self.group(found, within)]
            done, length = found.end(), length + len(parts[-1])
            if length > MAX_RULE_LENGTH:
                cause = f"with its lists, the rule is longer than {MAX_RULE_LENGTH:,} characters. Split them."
                raise RuleSyntaxError(cause, text, found.start())
        return "".join([*parts, between(text[done:])])

    def group(self, found: re.Match[str], within: tuple[str, ...]) -> str:
        name = found["name"].strip()
        if name not in self.definitions:
            cause = (
                rf"no word list or sub-pattern is named {name}. Define it, or write \{{ for a plain brace."
            )
            raise RuleSyntaxError(cause, found.string, found.start())
        if name in within or len(within) == MAX_NESTING:
            raise RuleSyntaxError(f"{name} is defined in terms of itself.", found.string, found.start())
        if name not in self.groups:
            branches = (self.branch(piece, (*within, name)) for piece in self.definitions[name])
            self.groups[name] = f"(?:{'|'.join(branches)})"
        return self.groups[name]

    def branch(self, piece: Piece, within: tuple[str, ...]) -> str:
        """A sub-pattern's own flags hold for it alone."""
        text = self.of(piece, within)
        if not piece.is_plain and (delimited := split_delimited(text, self.dialect)):
            return f"(?{re.sub('[^imsx]', '', delimited[1])}:{delimited[0]})"
        flags = _GLOBAL_FLAGS.match(text)
        return f"(?{flags[1]}:{text[flags.end() :]})" if flags else text

    def escape(self, text: str) -> str:
        return re.sub("[ #]", r"\\\g<0>", escape(text)) if self.guards_spaces else escape(text)
