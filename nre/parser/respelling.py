"""A module tree for texts whose characters were mapped, such as Traditional to Simplified Chinese."""

import re
from collections.abc import Callable
from dataclasses import replace

from nre.parser.regex.reader import ESCAPE, read_pattern, unescape
from nre.parser.regex.syntax import CharSet, Literal, Syntax, rebuilt
from nre.parser.regex.writer import write_pattern
from nre.parser.tree import AndOrdered, Find, Node, Or, Program

Fold = Callable[[str], str]

_MEMBER = re.compile(rf"({ESCAPE}|.)(?:-({ESCAPE}|.))?", re.DOTALL)
# A wider range, such as all of Han, holds both spellings already.
_WIDEST_FOLDED_RANGE = 512


def respell(program: Program, fold: Fold) -> Program:
    """`fold` keeps a text's length, and leaves ASCII and punctuation alone."""
    return Program(_node(program.positive, fold), program.negative and _node(program.negative, fold))


def _node(node: Node, fold: Fold) -> Node:
    if isinstance(node, Find):
        return replace(node, phrase=fold(node.phrase))
    if isinstance(node, Or):
        return Or(_node(node.left, fold), _node(node.right, fold))
    if isinstance(node, AndOrdered):
        gap = replace(node.gap, pattern=_pattern(node.gap.pattern, node.gap.flags, fold))
        return AndOrdered(_node(node.left, fold), _node(node.right, fold), gap)
    return replace(node, pattern=_pattern(node.pattern, node.flags, fold))


def _pattern(pattern: str, flags: int, fold: Fold) -> str:
    if pattern.isascii() and "\\u" not in pattern.lower():
        return pattern

    def respelled(part: Syntax) -> Syntax:
        if isinstance(part, CharSet) and part.pattern.startswith("["):
            return CharSet(_class(part.pattern, fold), part.flags)
        return Literal(fold(part.text), part.flags) if isinstance(part, Literal) else part

    return write_pattern(rebuilt(read_pattern(pattern, flags), respelled), flags)


def _class(pattern: str, fold: Fold) -> str:
    """The class with its members' other spellings added."""

    def widened(member: re.Match[str]) -> str:
        low, high = (ord(unescape(x) if x[1:] else x) for x in (member[1], member[2] or member[1]))
        chars = "".join(map(chr, range(low, high + 1))) if high - low < _WIDEST_FOLDED_RANGE else ""
        return "".join(sorted(set(fold(chars)) - set(chars))) + member[0]

    opener = "[^" if pattern.startswith("[^") else "["
    return f"{opener}{_MEMBER.sub(widened, pattern[len(opener) : -1])}]"
