"""Ignoring case costs `re` all its shortcuts. They return if the text and the words are in lower case."""

import re

from nre.exact.word_lists import with_tries
from nre.parser.regex.syntax import (
    ASCII,
    IGNORECASE,
    Atom,
    Literal,
    Reference,
    Syntax,
    compile_pattern,
    descend,
    rebuilt,
)
from nre.parser.regex.writer import write_pattern


def lowered(text: str) -> str:
    """The text, as long as it was, with all that `re` takes for an ASCII letter as that small letter."""
    if text.isascii():
        return text.lower()
    return text.replace("İ", "i").lower().replace("ı", "i").replace("ſ", "s")


def for_lowered_texts(syntax: Syntax) -> re.Pattern[str] | None:
    """The pattern that matches a `lowered` text where `syntax` matches the text itself, if there is one."""
    atoms = [part for part in descend(syntax) if isinstance(part, Atom)]
    if not atoms or any(
        x.flags & (IGNORECASE | ASCII) != IGNORECASE or isinstance(x, Reference) for x in atoms
    ):
        return None
    return compile_pattern(write_pattern(with_tries(rebuilt(syntax, _in_lower_case))))


def _in_lower_case(node: Syntax) -> Syntax:
    if isinstance(node, Literal) and all(
        char.isascii() or char.lower() == char.upper() for char in node.text
    ):
        return Literal(node.text.lower())
    return node
