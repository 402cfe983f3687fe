"""Text on its way to a terminal, which obeys control characters and may lack others."""

import codecs
import io
import re
import unicodedata

# C0 and C1 controls, line separators, the marks that reorder what is displayed, and lone surrogates.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_STAND_INS = dict(zip("│┃─━├└┌┐┘┤┬┴┼·•×“”‘’–—█░✓✗", "||--|`+++|+++.*x\"\"''--#.+x", strict=True))
_STAND_INS |= {"→": "->", "←": "<-", "⇒": "=>", "≥": ">=", "≤": "<=", "≈": "~", "±": "+-"}


def printable(text: str, *, keep: str = "") -> str:
    """`text` with its control characters spelled out, as in `\\x1b`, except those in `keep`."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def printable_json(lines: bytes) -> bytes:
    """The same JSON Lines, with the control characters escaped that JSON allows raw."""
    return _UNSAFE.sub(lambda x: x[0] if x[0] == "\n" else f"\\u{ord(x[0]):04x}", lines.decode()).encode()


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    plain = _STAND_INS.get(character) or unicodedata.normalize("NFKC", character)
    return plain if plain.isascii() else ascii(character)[1:-1], error.start + 1


def use_stand_ins(stream: object) -> None:
    """Let a console that is not UTF-8 draw trees and arrows in ASCII, and spell out what else it lacks."""
    codecs.register_error("nre.stand-ins", _stand_in)
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="nre.stand-ins")
