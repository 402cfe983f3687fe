"""Errors that point into a rule."""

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


def printable(text: str) -> str:
    """`text` with tabs, line breaks and other invisible characters written as escapes that `re` reads."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
