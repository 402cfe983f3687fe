"""Text on its way to a terminal, which would obey the control characters in it."""

import re

# C0 and C1 controls, line separators, the marks that reorder what is displayed, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep: str = "") -> str:
    """`text` with its control characters spelled out, as in `\\x1b`, except those in `keep`."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)
