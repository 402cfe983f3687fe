"""Rules that load, but seem to be written for another engine or mistyped."""

import re
import unicodedata
from collections.abc import Iterator

from nre.data.rule_books.book import RuleBook
from nre.data.rule_books.entries import RuleEntry
from nre.data.rule_books.keywords import has_regex_syntax, is_chinese_list
from nre.parser.errors import point_at
from nre.parser.named_lists import references
from nre.parser.regex.dialects import split_delimited
from nre.parser.regex.reader import CLASS
from nre.parser.symbolic import split_rule

_SUSPECTS = re.compile(
    rf"""\\Q.*?\\E|\\.
    |(?P<posix>\[(?:(?:\\.|[^\]\\])*?\[)?:\^?[a-z]+:\])
    |(?P<nested>\[\^?(?:\\.|[^\]\\\[])*\[(?:\\.|[^\]\\])+\](?:(?:\\.|[^\]\\\[])|{CLASS})*+\]|\[[^\]]+&&[^\]]+\])
    |{CLASS}
    |(?P<backspace>\x08)
    |(?P<separator>＠＠|@＠|＠@)
    |(?P<bar>｜)
    |(?P<brackets>（(?=\?|[^（）()]*(?:[|｜][^（）()]*）|）[?*+？])))
    |(?P<repeat>(?<=[.\])])[＊＋？])
    |(?P<braces>[{{｛](?=\ *[\d,，、])[\d\ ]*[,，、]?[\d\ ]*[}}｝])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = re.compile(r"(?P<doubled>\\\\(?=[bBdDsSwW.(|]|u[0-9a-fA-F]{4}|[pP]\{))|\\.", re.DOTALL)
_WINDOWS_PATH = re.compile(r"[A-Za-z\]]:\\\\|\\{4}")
_ODD_SPACES = re.compile(
    "(?P<space>[\xa0\u200b\ufeff]|^ +(?=[\u3400-\u9fff])|(?<=[\u3400-\u9fff])[ \u3000]+$)"
)
_ADVICE = {
    "space": "this space or invisible character must be in the text too. Delete it, or write \\s.",
    "doubled": "a doubled backslash matches a backslash. If this came from a string in code, halve them.",
    "posix": "only PCRE has POSIX classes. Give --dialect pcre, or list the characters, as in [a-zA-Z].",
    "nested": r"only Java has classes within classes, and &&. Give --dialect java, or write \[ and \&.",
    "backspace": r"this is a backspace, which \b becomes in a quoted string. Write \\b in such a string.",
    "separator": "the full-width ＠＠ is plain text, and starts no negative part. Write @@.",
    "bar": "the full-width ｜ is plain text, and separates no alternatives. Write |, or [｜] if meant.",
    "brackets": "full-width （） are plain text, and group nothing. Write ( ), or [（] if meant.",
    "repeat": "a full-width ＊, ＋ or ？ is plain text, and repeats nothing. Write *, + or ?.",
}
_SOUND_IN = {"posix": ("pcre",), "nested": ("java",)}


def misreadings(entry: RuleEntry, book: RuleBook) -> Iterator[str]:
    """Each finding has the cause, the remedy and a caret. A kind of fault is reported once for a cell."""
    if book.options.literal or not entry.enabled:
        return
    for text, kind, _ in (entry.pattern, *entry.vetoes, *entry.allows):
        if text and (kind == "regex" or (kind in ("keywords", "patterns") and has_regex_syntax(text))):
            findings: dict[str, int] = {}
            for message, position in _findings(text, book.options.dialect, bool(book.definitions)):
                findings.setdefault(message, position)
            yield from (f"{message}\n{point_at(text, position)}" for message, position in findings.items())


def _findings(text: str, dialect: str, has_names: bool) -> Iterator[tuple[str, int]]:
    positive, negative = split_rule(text)
    for offset, part in ((0, positive), (len(positive) + 2, negative)):
        if dialect in ("python", "java") and part.startswith("/") and split_delimited(part, "js"):
            yield (
                r"the slashes and flags are plain text here. Give --dialect js or pcre, or write \/.",
                offset,
            )
    escapes = () if _WINDOWS_PATH.search(text) else _ESCAPES.finditer(text)
    for found in (*escapes, *_SUSPECTS.finditer(text), *_ODD_SPACES.finditer(text)):
        kind = found.lastgroup
        if kind == "braces":
            yield from _quantifier(found)
        elif kind and dialect not in _SOUND_IN.get(kind, ()):
            yield _ADVICE[kind], found.start()
    if is_chinese_list(text):
        yield "this is one phrase, not a list. Join the words with |, or head the column `keywords`.", 0
    for found in () if has_names else references(text):
        if text[: found.start()].endswith("/"):  # As in /user/{id}.
            continue
        message = rf"no list is named {found['name']}, so this is plain text. Define it, or write \{{."
        yield message, found.start()


def _quantifier(found: re.Match[str]) -> Iterator[tuple[str, int]]:
    typed = found[0]
    meant = unicodedata.normalize("NFKC", typed).replace("、", ",").replace(" ", "")
    if typed != meant:
        odd = next(place for place, char in enumerate(typed) if char not in "{0123456789,}")
        cause = {"，": "a full-width comma", " ": "a space"}.get(typed[odd], f"the character {typed[odd]}")
        yield (
            f"{typed} has {cause}, so it is plain text and no quantifier. Write {meant}.",
            found.start() + odd,
        )
