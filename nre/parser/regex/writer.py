"""Write a syntax tree, or a piece of one, as a regex of its own."""

import re
from collections import Counter
from collections.abc import Callable

from nre.parser.errors import printable
from nre.parser.regex.syntax import (
    ASCII,
    FLAGS,
    Anchor,
    Atom,
    Choice,
    Conditional,
    Embedded,
    Group,
    Literal,
    Reference,
    Repeat,
    Series,
    Syntax,
    descend,
)

_SPECIAL = str.maketrans({char: "\\" + char for char in "\\.^$*+?{}[]|()"})
_LAST_NUMBERED_GROUP = 99
_NUMBERED_REFERENCE_AT_END = re.compile(r"\\[0-9]{1,2}\Z")

Spelling = Callable[[Atom, str], str]


def escape(text: str) -> str:
    """Like `re.escape`, but spaces stay readable."""
    return printable(text.translate(_SPECIAL))


def flag_letters(flags: int) -> str:
    return "".join(letter for letter, flag in FLAGS.items() if flags & flag)


def leading_flags(node: Syntax) -> int:
    return next((part.flags for part in descend(node) if isinstance(part, Atom)), 0)


def write_pattern(node: Syntax, flags: int = 0, spell: Spelling | None = None) -> str:
    """A pattern that means `node` when compiled with `flags`. Groups are numbered anew.

    `spell` takes each atom with its usual text, and replaces both that text and its flags.
    """
    return _Writer(flags, spell).write(Embedded(node))


def write_whole(node: Syntax) -> str:
    """A pattern that starts with the flags that most of it has, so that little needs flags of its own."""
    counts = Counter(
        part.flags for part in descend(node) if isinstance(part, Atom) and not isinstance(part, Anchor)
    )
    flags = max(counts, key=counts.__getitem__, default=leading_flags(node))
    return (f"(?{flag_letters(flags)})" if flags else "") + write_pattern(node, flags)


class _Writer:
    def __init__(self, flags: int, spell: Spelling | None) -> None:
        self.flags, self.spell = flags, spell
        self.groups = self.shift = 0

    def write(self, node: Syntax) -> str:
        match node:
            case Series():
                return self.series(node)
            case Choice():
                return "|".join([self.write(branch) for branch in node.branches])
            case Embedded():
                indices = (part.index for part in descend(node) if isinstance(part, Group) and part.index)
                self.shift = self.groups + 1 - next(indices, 0)
                return self.write(node.item)
            case Group():
                self.groups += bool(node.index)
                needs_name = node.opener == "(" and self.groups > _LAST_NUMBERED_GROUP
                return f"{f'(?P<g{self.groups}>' if needs_name else node.opener}{self.write(node.item)})"
            case Repeat():
                return self.write(node.item) + node.quantifier + node.mode
            case Conditional():
                return f"(?({node.index + self.shift}){self.write(Choice(node.branches))})"
        return self.atom(node)

    def series(self, node: Series) -> str:
        pieces = [""]
        for item in node.items:
            piece = self.write(item)
            if piece[:1].isdigit() and _NUMBERED_REFERENCE_AT_END.search(pieces[-1][-3:]):
                pieces.append("(?:)")
            pieces += [piece] * bool(piece)
        return "".join(pieces)

    def atom(self, node: Atom) -> str:
        if isinstance(node, Literal):
            text = escape(node.text)
        elif isinstance(node, Reference):
            number = node.index + self.shift
            text = f"(?P=g{number})" if number > _LAST_NUMBERED_GROUP else f"\\{number}"
        else:
            text = re.sub(r"(?s)\\?(.)", _visible, node.pattern)
        if self.spell:
            return self.spell(node, text)
        if node.flags == self.flags:
            return text
        on, off = node.flags & ~self.flags, self.flags & ~node.flags
        letters = f"{flag_letters(on)}{'u' * bool(off & ASCII)}-{flag_letters(off & ~ASCII)}"
        return f"(?{letters.rstrip('-')}:{text})"


def _visible(token: re.Match[str]) -> str:
    return token[0] if token[1].isprintable() else printable(token[1])
