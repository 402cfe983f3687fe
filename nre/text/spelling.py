"""One spelling for the script and width variants of a character, so that offsets hold."""

import unicodedata
from functools import cache
from typing import Any


@cache
def _simplifier() -> Any:
    import opencc

    return opencc.OpenCC("t2s")


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = folded = chr(code)
        name = unicodedata.name(char, "")
        if name.startswith("FULLWIDTH") and char.isalnum():
            folded = unicodedata.normalize("NFKC", char)
        elif name.startswith(("CJK UNIFIED", "CJK COMPATIBILITY IDEOGRAPH")):
            folded = _simplifier().convert(unicodedata.normalize("NFKC", char))
        return self.setdefault(code, folded if len(folded) == 1 else char)


_FOLDS = _Folds()


def fold(text: str) -> str:
    """Simplified Chinese, and letters and digits of the usual width. The length stays."""
    return text if text.isascii() else text.translate(_FOLDS)


def lower(text: str) -> str:
    """In lower case, at the same offsets."""
    return text.replace("İ", "i").lower()
