"""Read a regex into its syntax tree. `re` judges validity, so the two cannot disagree about it."""

import re
import unicodedata
from functools import lru_cache

from nre.parser.errors import RuleSyntaxError, printable
from nre.parser.regex.syntax import (
    ASCII,
    FLAGS,
    Anchor,
    CharSet,
    Choice,
    Conditional,
    Group,
    Literal,
    Reference,
    Repeat,
    Series,
    Syntax,
    Width,
    children,
    compile_pattern,
    width,
)

MAX_NESTING = 50
MAX_REPEATS = 100_000

CLASS = r"\[\^?+\]?+(?:\\.|[^\]\\])*+\]"
ESCAPE = r"\\(?:x..|u.{4}|U.{8}|N\{[^}]*\}|0[0-7]{0,2}|[0-7]{3}|[0-9]{1,2}|.)"
_TOKEN = re.compile(
    rf"""(?P<comment>\(\?\#(?:\\.|[^)\\])*+\))
    |(?P<flags>\(\?[a-zA-Z]+\))
    |(?P<reference>\(\?P=[^)]*\))
    |(?P<group>\((?:\?(?:P<[^>]*>|<?[=!]|>|\([^)]*\)|[-a-zA-Z]*:))?)
    |(?P<repeat>(?P<quantifier>[*+?]|\{{(?:[0-9]+|[0-9]*,[0-9]*)\}})(?P<mode>[?+]?))
    |(?P<set>{CLASS}|\\[dDsSwW]|\.)
    |(?P<anchor>[$^]|\\[AbBzZ])
    |(?P<escape>{ESCAPE})
    |(?P<text>[^\\.^$*+?{{\[|()\#\s]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_IGNORED_IF_VERBOSE = re.compile(r"(?:[ \t\n\r\v\f]|#(?:\\.|[^\n\\])*+)*+", re.DOTALL)
_LISTED_CLASS = re.compile(r"\[(?!\^)(-?(?:[^-\\\U00010000-\U0010ffff]|\\[^\w\U00010000-\U0010ffff])*-?)\]")
_CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))
BOUNDS: dict[str, Width] = {"*": (0, None), "+": (1, None), "?": (0, 1)}
TOO_DEEP = f"groups are nested more than {MAX_NESTING} deep. Remove brackets, or split the rule."
REMEDIES = {
    "missing ),": r"Close the group with an ASCII ), or write \( for a plain bracket.",
    "unbalanced": r"Open the group with an ASCII (, or write \) for a plain bracket.",
    "unterminated character set": r"Close it with ], or write \[ for a plain bracket.",
    "nothing to repeat": r"Write .* for any text, or put \ before a plain *, + or ?.",
    "multiple repeat": "Keep one quantifier, or put the first in a group.",
    "bad escape": r"Write \\ for a plain backslash.",
    "bad character range": r"Put the lower end first, or write \- for a plain hyphen.",
    "min repeat": "Put the smaller number first.",
    "look-behind": "Write one look-behind for each length, or move the words after @@.",
    "global flags": "Move them to the start of this part of the rule.",
    "": "Rules follow the syntax of Python's re.",
}


@lru_cache(maxsize=4096)
def read_pattern(pattern: str, flags: int = 0) -> Syntax:
    """The tree of one regex. It is shared between callers, who must not change it."""
    try:
        compile_pattern(pattern, flags)
    except re.error as error:
        position = max(pattern.find("(?<"), 0) if error.pos is None else error.pos
        remedy = next(fix for start, fix in REMEDIES.items() if error.msg.startswith(start))
        raise RuleSyntaxError(f"{printable(error.msg)}. {remedy}", pattern, position) from None
    except RecursionError as error:
        error.__traceback__ = None  # Dask pickles an error with its causes' frames, and these are too many.
        raise RuleSyntaxError(TOO_DEEP, pattern, pattern.find("(")) from None
    except (OverflowError, ValueError, RuntimeError) as error:
        count = re.search(r"\{[0-9]*,?[0-9]{10}", pattern)
        raise RuleSyntaxError(f"{error}. {REMEDIES['']}", pattern, count.start() if count else 0) from None
    return _Reader(pattern, flags).read()


def unescape(escape: str) -> str:
    """The character that one backslash escape stands for."""
    kind = escape[1]
    if kind in "xuU":
        return chr(int(escape[2:], 16))
    if kind == "N":
        return unicodedata.lookup(escape[3:-1])
    return chr(int(escape[1:], 8)) if kind in "01234567" else _CONTROLS.get(kind, kind)


class _Reader:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self.flags, self.verbose = pattern, int(flags), False
        self.position = self.depth = self.groups = 0
        self.names: dict[str, int] = {}
        self.captures: dict[int, Syntax] = {}

    def read(self) -> Syntax:
        branches = self.branches()
        return branches[0] if len(branches) == 1 else Choice(branches)

    def branches(self) -> list[Syntax]:
        """The branches up to the end of the group or of the pattern."""
        branches = [Series([], self.position)]
        while (token := self.next_token()) and token[0] != ")":
            items = branches[-1].items
            if token[0] == "|":
                branches.append(Series([], self.position))
            elif token.lastgroup == "flags":
                self.set_flags(token[0][2:-1])
            elif token.lastgroup == "repeat":
                self.repeat_last(items, token)
            elif token.lastgroup != "comment":
                item = self.item(token)
                if isinstance(item, Literal) and items and isinstance(items[-1], Literal):
                    items[-1].text += item.text
                else:
                    items.append(item)
        return list(branches)

    def next_token(self) -> re.Match[str] | None:
        if self.verbose and (ignored := _IGNORED_IF_VERBOSE.match(self.pattern, self.position)):
            self.position = ignored.end()
        if token := _TOKEN.match(self.pattern, self.position):
            self.position = token.end()
        return token

    def item(self, token: re.Match[str]) -> Syntax:
        text, start = token[0], token.start()
        match token.lastgroup:
            case "group":
                return self.group(text, start)
            case "set":
                listed = _LISTED_CLASS.fullmatch(text)
                members = re.sub(r"(?s)\\(.)", r"\1", listed[1]) if listed and "--" not in text else ""
                return CharSet(text, self.flags, start, members)
            case "anchor":
                return Anchor(text, self.flags, start)
            case "reference":
                return self.reference(self.names[text[4:-1]], start)
            case "escape" if text[1] in "123456789" and len(text) < 4:
                return self.reference(int(text[1:]), start)
            case "escape":
                return Literal(unescape(text), self.flags, start)
        return Literal(text, self.flags, start)

    def reference(self, index: int, start: int) -> Reference:
        return Reference(index, width(self.captures[index]), self.flags, start)

    def group(self, opener: str, start: int) -> Syntax:
        if self.depth == MAX_NESTING:
            raise RuleSyntaxError(TOO_DEEP, self.pattern, start)
        outside, index = (self.flags, self.verbose, self.depth), 0
        if opener == "(" or opener.startswith("(?P<"):
            index = self.groups = self.groups + 1
            self.names[opener[4:-1]], opener = index, "("
        elif opener.endswith(":"):
            self.set_flags(opener[2:-1])
            opener = "(?:"
        self.depth += 1
        branches = self.branches()
        self.flags, self.verbose, self.depth = outside
        if opener.startswith("(?("):
            name = opener[3:-1]
            return Conditional(self.names.get(name) or int(name), [*branches, Series([])][:2], start)
        self.captures[index] = branches[0] if len(branches) == 1 else Choice(branches, start)
        return Group(self.captures[index], opener, index, start)

    def set_flags(self, letters: str) -> None:
        on, _, off = letters.partition("-")
        for letter, flag in FLAGS.items():
            self.flags = self.flags & ~flag if letter in off else self.flags | flag * (letter in on)
        if "u" in on:
            self.flags &= ~ASCII
        self.verbose = "x" in on or (self.verbose and "x" not in off)

    def repeat_last(self, items: list[Syntax], token: re.Match[str]) -> None:
        item, quantifier = items.pop(), token["quantifier"]
        if isinstance(item, Literal) and len(item.text) > 1:
            items.append(Literal(item.text[:-1], item.flags, item.start))
            item = Literal(item.text[-1], item.flags, token.start() - 1)
        if quantifier in BOUNDS:
            minimum, maximum = BOUNDS[quantifier]
        else:
            counts = quantifier[1:-1].split(",")
            minimum, maximum = int(counts[0] or 0), int(counts[-1]) if counts[-1] else None
        items.append(Repeat(item, minimum, maximum, quantifier, token["mode"], item.start))
        if minimum > 1 and _required_repeats(items[-1]) > MAX_REPEATS:
            cause = f"this demands more than {MAX_REPEATS:,} repetitions. Lower the count."
            raise RuleSyntaxError(cause, self.pattern, token.start())


def _required_repeats(node: Syntax) -> int:
    inner = max(map(_required_repeats, children(node)), default=1)
    return inner * max(node.minimum, 1) if isinstance(node, Repeat) else inner
