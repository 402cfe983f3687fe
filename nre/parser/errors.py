"""Errors that point into a rule."""

from itertools import pairwise

from nre.errors import NreError

_CONTEXT = 60


class RuleSyntaxError(NreError):
    """`position` counts code points of `source` from 0."""

    def __init__(self, cause: str, source: str, position: int) -> None:
        super().__init__(cause, source, position)
        self.cause, self.source, self.position = cause, source, position

    def __str__(self) -> str:
        return f"{self.cause}\n{point_at(self.source, self.position)}"


def point_at(source: str, position: int) -> str:
    """Two indented lines: the rule around `position`, and a caret that allows for wide characters."""
    from wcwidth import wcswidth  # Slow to import, and sound rules never need it.

    before = "..." * (position > _CONTEXT) + printable(source[max(position - _CONTEXT, 0) : position])
    after = printable(source[position : position + _CONTEXT]) + "..." * (len(source) > position + _CONTEXT)
    return f"    {before}{after}\n    {' ' * wcswidth(before)}^"


def for_console(message: str, encoding: str | None) -> str:
    """The message with escapes for what a console lacks or would obey, and each caret still under its place.

    A look-alike would not do, where the fault is a full-width comma.
    """
    from wcwidth import wcswidth

    def shown(text: str) -> str:
        return printable(text).encode(encoding or "utf-8", "backslashreplace").decode(encoding or "utf-8")

    # Only the lines that point into a rule are the message's own; a label's line break is not.
    typed = message.split("\n    ")
    lines = list(map(shown, typed))
    for at, (above, line) in enumerate(pairwise(typed), 1):
        if line.strip() == "^":
            size = next((x for x in range(len(above)) if wcswidth(above[:x]) >= len(line) - 1), len(above))
            lines[at] = " " * wcswidth(shown(above[:size])) + "^"
    return "\n    ".join(lines)


def printable(text: str) -> str:
    """`text` with tabs, line breaks and other invisible characters written as escapes that `re` reads."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
