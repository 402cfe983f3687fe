"""Characters, escapes and classes as Java, PCRE and JavaScript read them."""

import re
import unicodedata
from typing import NoReturn

from nre.parser.errors import RuleSyntaxError
from nre.parser.regex import ranges
from nre.parser.regex.ranges import Ranges
from nre.parser.regex.syntax import ASCII, IGNORECASE

NAMES = {"java": "Java", "pcre": "PCRE", "js": "JavaScript"}
MAX_CLASS_NESTING = 50

# Each POSIX class: its ASCII members, and its members where the pattern asks for Unicode.
_POSIX = {
    "alpha": ("A-Za-z", r"\p{Alphabetic}"),
    "digit": ("0-9", r"\p{Nd}"),
    "alnum": ("0-9A-Za-z", r"\p{Alphabetic}\p{Nd}"),
    "word": ("0-9A-Za-z_", r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}"),
    "lower": ("a-z", r"\p{Lowercase}"),
    "upper": ("A-Z", r"\p{Uppercase}"),
    "space": ("\t-\r ", r"\p{White_Space}"),
    "blank": ("\t ", r"\t\p{Zs}"),
    "punct": ("!-/:-@[-`{-~", r"\p{P}"),
    "graph": ("!-~", r"\p{Graph}"),
    "print": (" -~", r"\p{Print}"),
    "cntrl": ("\0-\x1f\x7f", r"\p{Cc}"),
    "xdigit": ("0-9A-Fa-f", r"\p{Nd}\p{Hex_Digit}"),
    "ascii": ("\0-\x7f", r"\p{ASCII}"),
}
_PCRE_UNICODE = {
    "alpha": r"\p{L}",
    "alnum": r"\p{L}\p{N}",
    "word": r"\p{L}\p{N}_",
    "lower": r"\p{Ll}",
    "upper": r"\p{Lu}",
    "punct": r"\p{P}$+<=>^`|~",
    "xdigit": "0-9A-Fa-f",
}
_PROPERTIES = {
    "L&": r"\p{LC}",
    "javaLowerCase": r"\p{Lowercase}",
    "javaUpperCase": r"\p{Uppercase}",
    "javaLetter": r"\p{L}",
    "javaDigit": r"\p{Nd}",
    "javaLetterOrDigit": r"\p{L}\p{Nd}",
    "javaWhitespace": "\t-\r\x1c- \u1680\u2000-\u2006\u2008-\u200a\u2028\u2029\u205f\u3000",
    "javaIdeographic": r"\p{Ideographic}",
}
_SHORTHANDS = {"d": "digit", "w": "word", "s": "space"}
_WIDE_SPACES = "\xa0\u1680\u2000-\u200a\u202f\u205f\u3000"
_LINE_SPACES = {"h": f"\t {_WIDE_SPACES}\u180e", "v": "\n-\r\x85\u2028\u2029"}
_JS_SPACES = f"\t-\r {_WIDE_SPACES}\u2028\u2029\ufeff"
_CONTROLS = dict(zip("fnrtae", "\f\n\r\t\a\x1b", strict=True))
_CODES = {
    "java": r"x\{(?P<a16>\w+)\}|x(?P<b16>\w\w)|u(?P<c16>\w{4})|0(?P<a8>[0-3][0-7]{2}|[0-7]{1,2})",
    "pcre": r"x\{(?P<a16>\w+)\}|x(?P<b16>[\da-fA-F]{1,2})|N\{U\+(?P<c16>\w+)\}|u(?P<d16>\w{4})"
    r"|o\{(?P<a8>\w+)\}|(?P<b8>[0-7]{1,3})",
    "js": r"u\{(?P<a16>\w+)\}|x(?P<b16>\w\w)|u(?P<c16>\w{4})|(?P<a8>[0-3][0-7]{0,2}|[4-7][0-7]?)",
}


def spelled(members: str) -> Ranges:
    """The set that a string such as `a-z_` lists."""
    return ranges.union(
        (ord(low), ord(high or low)) for low, high in re.findall(r"(?s)(.)(?:-(.))?", members)
    )


class ClassReader:
    """`modes` are the flag letters in force, in the dialect's own terms."""

    def __init__(self, pattern: str, dialect: str, modes: str) -> None:
        self.pattern, self.dialect, self.modes, self.position = pattern, dialect, set(modes), 0

    def take(self, expression: str) -> re.Match[str] | None:
        if found := re.compile(expression, re.DOTALL | re.ASCII).match(self.pattern, self.position):
            self.position = found.end()
        return found

    def fail(self, cause: str, position: int) -> NoReturn:
        raise RuleSyntaxError(cause, self.pattern, position)

    def skip_comments(self) -> None:
        if "x" in self.modes:
            self.take(r"(?:\s|#[^\n]*)*+")

    @property
    def has_unicode_classes(self) -> bool:
        return {"java": "U", "pcre": "u"}.get(self.dialect) in self.modes

    @property
    def case_flags(self) -> int:
        if "i" not in self.modes:
            return 0
        return IGNORECASE | ASCII * (self.dialect == "java" and not self.modes & {"u", "U"})

    def escape(self) -> str | Ranges:
        """The character or the set that the escape after a backslash stands for."""
        start = self.position - 1
        if found := self.take(_CODES[self.dialect]):
            return self._coded(found, start)
        if found := self.take("[dDwWsS]" if self.dialect == "js" else "[dDwWsShHvV]"):
            letter = found[0].lower()
            listed = _JS_SPACES if (letter, self.dialect) == ("s", "js") else _LINE_SPACES.get(letter)
            members = spelled(listed) if listed else self._posix(_SHORTHANDS[letter])
            return self._signed(members, found[0].isupper())
        if found := self.take(r"([pP])(?:\{(\^?)([^}]*)\}|([A-Za-z]))"):
            self._require_unicode(start)
            return self._signed(
                self._property(found[3] or found[4] or "", start), (found[1] == "P") != bool(found[2])
            )
        if found := self.take("c[A-Za-z]"):
            return chr(ord(found[0][1]) ^ 64 if self.dialect == "java" else ord(found[0][1]) % 32)
        if self.dialect == "java" and (found := self.take(r"N\{([^}]*)\}")):
            try:
                return unicodedata.lookup(found[1])
            except KeyError:
                self.fail("no character has this name.", start)
        if not (found := self.take(".")):
            self.fail(r"the pattern ends in a backslash. Write \\ for a plain one.", start)
        char = found[0]
        if self.dialect == "js" and char == "v":
            return "\v"
        if char in _CONTROLS and not (self.dialect == "js" and char in "ae"):
            return _CONTROLS[char]
        if char.isascii() and char.isalnum():
            self.fail(
                f"\\{char} is unknown to {NAMES[self.dialect]} here, or cannot be translated. "
                r"Check --dialect, or write \\ for a plain backslash.",
                start,
            )
        return char

    def char_class(self, depth: int = 0) -> Ranges:
        """The class whose `[` was just read."""
        start, is_java = self.position - 1, self.dialect == "java"
        if depth > MAX_CLASS_NESTING:
            self.fail(f"classes are nested more than {MAX_CLASS_NESTING} deep. Remove brackets.", start)
        if self.dialect == "pcre" and self.take(r":\^?\w+:\]"):
            self.fail("a POSIX class needs a second pair of brackets, as in [[:alpha:]].", start)
        is_negated = bool(self.take(r"\^"))
        operands: list[list[Ranges]] = [[]]
        first = self.position
        while True:
            if is_java:
                self.skip_comments()
            if (self.position > first or self.dialect == "js") and self.take(r"\]"):
                break
            if self.position == len(self.pattern):
                self.fail(
                    r"unterminated character set. Close it with ], or write \[ for a plain bracket.", start
                )
            if is_java and self.take("&&"):
                operands.append([])
            elif is_java and self.take(r"\["):
                operands[-1].append(self.char_class(depth + 1))
            else:
                operands[-1].append(self._range())
        members = ranges.intersection(*([ranges.union(*operand) for operand in operands if operand] or [()]))
        return ranges.complement(members) if is_negated else members

    def _range(self) -> Ranges:
        start, low = self.position, self._member()
        if not isinstance(low, str):
            return low
        high: str | Ranges = low
        if self.take(r"-(?=[^\[\]])" if self.dialect == "java" else r"-(?=[^\]])"):
            high = self._member()
        if self.dialect == "js" and not isinstance(high, str):
            return ranges.union(self._signed(ranges.of_chars([low, "-"]), False), high)
        if not isinstance(high, str) or high < low:
            self.fail(r"bad character range. Put the lower end first, or write \- for a plain hyphen.", start)
        return self._signed(((ord(low), ord(high)),), False)

    def _member(self) -> str | Ranges:
        start = self.position
        if self.dialect == "pcre" and (found := self.take(r"\[:(\^?)(\w+):\]")):
            if found[2] not in _POSIX:
                self.fail(f"there is no POSIX class {found[2]}. Choose from {', '.join(_POSIX)}.", start)
            return self._signed(self._posix(found[2]), bool(found[1]))
        if self.dialect != "java" and self.take(r"\\b"):
            return "\b"
        self.position += 1
        return self.escape() if self.pattern[start] == "\\" else self.pattern[start]

    def _signed(self, members: Ranges, is_negated: bool) -> Ranges:
        members = ranges.with_other_cases(members, self.case_flags)
        return ranges.complement(members) if is_negated else members

    def _coded(self, found: re.Match[str], start: int) -> str:
        assert found.lastgroup
        if "{" in found[0]:
            self._require_unicode(start)
        try:
            code = int(found[found.lastgroup], int(found.lastgroup[1:]))
            if 0xD800 <= code < 0xDC00 and (second := self.take(r"\\u([dD][c-fC-F]\w\w)")):
                code = 0x10000 + (code - 0xD800) * 0x400 + int(second[1], 16) - 0xDC00
            char = chr(code)
        except (ValueError, OverflowError):
            self.fail("this is not the code of a character.", start)
        if 0xD800 <= code <= 0xDFFF:
            self.fail(
                r"half a surrogate pair never matches here. Name whole characters, as in [😀-🙏].", start
            )
        return char

    def _require_unicode(self, start: int) -> None:
        if self.dialect == "js" and "u" not in self.modes:
            self.fail("without the flag u, JavaScript reads this as plain text. Add the flag.", start)

    def _posix(self, name: str) -> Ranges:
        plain, wide = _POSIX[name]
        if not self.has_unicode_classes:
            return spelled(plain)
        return ranges.of_properties(_PCRE_UNICODE.get(name, wide) if self.dialect == "pcre" else wide) or ()

    def _property(self, name: str, start: int) -> Ranges:
        if self.dialect == "java" and name.lower() in _POSIX:
            return self._posix(name.lower())
        is_name = re.fullmatch(r"[\w =-]+|L&", name)
        members = is_name and ranges.of_properties(_PROPERTIES.get(name, rf"\p{{{name}}}"))
        if not members:
            self.fail(f"the property {name!r} is unknown. Name a script, a block or a category.", start)
        if self.dialect == "java" and "i" in self.modes and re.fullmatch(r"(Is)?L[ult]", name):
            return ranges.of_properties(r"\p{LC}") or ()
        return members
