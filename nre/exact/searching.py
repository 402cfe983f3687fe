"""`re` skips ahead to a pattern's first letters, unless it ignores case or starts with an anchor."""

import re
from collections.abc import Callable

from nre.exact.word_lists import with_tries
from nre.parser.regex.syntax import (
    ASCII,
    IGNORECASE,
    Anchor,
    Atom,
    Choice,
    Embedded,
    Group,
    Literal,
    Reference,
    Series,
    Syntax,
    compile_pattern,
    descend,
    rebuilt,
)
from nre.parser.regex.writer import leading_flags, write_pattern
from nre.text.spelling import lower


def quick_search(syntax: Syntax) -> Callable[[str], re.Match[str] | None] | None:
    """Finds a match in the same texts as `syntax` does. None if the plain pattern is as quick."""
    atoms = [part for part in descend(syntax) if isinstance(part, Atom)]
    lowers = any(isinstance(x, Literal) for x in atoms) and all(
        x.flags & (IGNORECASE | ASCII) == IGNORECASE and not isinstance(x, Reference) for x in atoms
    )
    if not lowers and not any(isinstance(x, Anchor) for x in atoms):
        return None
    syntax = _words_first(rebuilt(syntax, _in_lower_case) if lowers else syntax, {r"\b"})
    flags = 0 if lowers else leading_flags(syntax)
    search = compile_pattern(write_pattern(with_tries(syntax), flags), flags).search
    return (lambda text: search(_lowered(text))) if lowers else search


def _lowered(text: str) -> str:
    """The text, as long as it was, with all that `re` takes for an ASCII letter as that small letter."""
    if text.isascii():
        return text.lower()
    return lower(text).replace("ı", "i").replace("ſ", "s")


def _in_lower_case(node: Syntax) -> Syntax:
    if isinstance(node, Literal) and all(
        char.isascii() or char.lower() == char.upper() for char in node.text
    ):
        return Literal(node.text.lower())
    return node


def _words_first(node: Syntax, anchors: set[str]) -> Syntax:
    """`\\bword` becomes `word(?<=\\bword)`. A `^` moves only in a choice: alone it spares the search."""
    match node:
        case Choice():
            return Choice([_words_first(branch, {r"\b", "^"}) for branch in node.branches])
        case Group(opener="(?:"):
            return Group(_words_first(node.item, anchors))
        case Series(
            items=[Embedded(item=Series(items=[Anchor() as anchor])), Literal(flags=0) as word, *rest]
        ) if anchor.pattern in anchors:
            return Series([word, Group(Series([anchor, word]), "(?<="), *rest])
        case Series(items=[first, *rest]):
            return Series([_words_first(first, anchors), *rest])
    return node
