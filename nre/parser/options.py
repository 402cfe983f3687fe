"""How the owner's own system reads the rules."""

from dataclasses import dataclass
from typing import Any

from nre.errors import NreError

DIALECTS = ("python", "java", "pcre", "js")


@dataclass(frozen=True, slots=True)
class RuleOptions:
    """`sheet` names the rule sheets to take from a workbook; none takes them all."""

    ignore_case: bool = False
    whole_words: bool = False
    literal: bool = False
    first_match: bool = False
    dialect: str = "python"
    sheet: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.dialect not in DIALECTS:
            raise NreError(f"The dialect is {self.dialect!r}. Choose one of {', '.join(DIALECTS)}.")
        sheet: Any = self.sheet
        object.__setattr__(self, "sheet", (sheet,) if isinstance(sheet, str) else tuple(sheet or ()))
        for name in ("ignore_case", "whole_words", "literal", "first_match"):
            object.__setattr__(self, name, bool(getattr(self, name)))
