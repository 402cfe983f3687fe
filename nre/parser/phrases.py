"""Spell out small choices as whole phrases: `colou?r` is `colour` or `color`."""

import re

from nre.parser.regex.syntax import (
    ASCII,
    IGNORECASE,
    CharSet,
    Choice,
    Embedded,
    Group,
    Literal,
    Repeat,
    Series,
    Syntax,
)

MAX_PHRASES = 16
MAX_CLASS_MEMBERS = 8
# From this many words in a row, a choice is matched as one list.
LONG_LIST = 32

MARKER_OR_NUMBER = re.compile(r"(</?[^\W\d][\w-]*>|\d+)")


def case_flags(flags: int) -> int:
    """The flags that matter to literal text."""
    return flags & (IGNORECASE | ASCII) if flags & IGNORECASE else 0


def fold(text: str) -> str:
    """Characters that `re` takes as equal but for case fold to the same string."""
    return text.replace("İ", "i").casefold().replace("ı", "i")


def as_word(node: Syntax) -> Literal | None:
    if isinstance(node, Series) and len(node.items) == 1:
        node = node.items[0]
    return node if isinstance(node, Literal) else None


def spell_out(node: Syntax) -> list[str] | None:
    """Every string that `node` matches, case aside, in the order that `re` tries them; None if too many."""
    match node:
        case Literal():
            return [node.text]
        case CharSet() if 0 < len(node.members) <= MAX_CLASS_MEMBERS:
            return list(dict.fromkeys(node.members))
        case Group(is_plain=True) | Embedded():
            return spell_out(node.item)
        case Repeat(minimum=0, maximum=1, mode="" | "?") if once := spell_out(node.item):
            return list(dict.fromkeys(["", *once] if node.mode else [*once, ""]))
        case Choice():
            phrases = []
            for branch in node.branches:
                if not (more := spell_out(branch)):
                    return None
                phrases += more
            return list(dict.fromkeys(phrases))
        case Series():
            product: list[str] | None = [""]
            for item in node.items:
                if not (product := combine(product, spell_out(item))):
                    return None
            return product
    return None


def combine(heads: list[str] | None, tails: list[str] | None) -> list[str] | None:
    """Each head followed by each tail, or None if that makes too many."""
    if not heads or not tails or (heads != [""] and len(heads) * len(tails) > MAX_PHRASES):
        return None
    return list(dict.fromkeys(head + tail for head in heads for tail in tails))
