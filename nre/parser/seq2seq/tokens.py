"""What the network reads: a rule as a row of tokens, each known by its kind and make-up."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum

from nre.parser.phrases import MARKER_OR_NUMBER, case_flags, spell_out
from nre.parser.regex.syntax import (
    Anchor,
    Atom,
    CharSet,
    Choice,
    Conditional,
    Embedded,
    Group,
    Literal,
    Reference,
    Repeat,
    Series,
    Syntax,
    descend,
    needs_backtracking,
    width,
)
from nre.parser.symbolic import read_rule

Kind = IntEnum("Kind", "BEGIN END VETO WORD SIGNS MARKER PATTERN EMPTY OPEN BAR CLOSE", start=0)

_DEPTHS = 5
FEATURES = len(Kind) + _DEPTHS + 12

# A word of a script with spaces, one character of a script without, or a run of spaces and punctuation.
WORD_OR_SIGNS = re.compile(r"[^\W\d_\u2e80-\U0010ffff]+|[^\W\d_]|[\W\d_]+")


@dataclass(slots=True)
class Token:
    """`item` is what a copy of the token holds, which for an opening bracket is its whole group.

    `after` is the place of the first token past that item. A piece of literal text knows the literal
    that it was cut from, and its offset there.
    """

    kind: Kind
    negative: bool
    depth: int
    item: Syntax | None
    after: int
    origin: tuple[Literal, int] | None = None
    phrases: list[str] | None = None
    case: int = 0
    has_words: bool = False


def tokenize(source: str) -> list[Token]:
    """Raises `RuleSyntaxError` if `re` would not accept the rule."""
    row = _Row()
    for offset, syntax in read_rule(source):
        row.negative = offset > 0
        row.add(Kind.VETO if row.negative else Kind.BEGIN, 0)
        row.add_branches(_tie_references(syntax), 0)
    row.add(Kind.END, 0)
    return row.tokens


def features(token: Token) -> list[float]:
    """The kind, the depth in brackets, and what the token's own item is made of."""
    kind = [float(token.kind == kind) for kind in Kind]
    depth = [float(token.depth > level) for level in range(_DEPTHS)]
    item, phrases = token.item or Series([]), token.phrases or []
    parts, spelled = list(descend(item)), "|".join(phrases)
    return [
        *kind,
        *depth,
        token.negative,
        bool(token.case),
        bool(phrases),
        len(phrases) > 1,
        math.log(len(phrases) or 1),
        any(map(str.isalpha, spelled)),
        bool(MARKER_OR_NUMBER.search(spelled)),
        token.has_words,
        width(item)[0] == 0,
        any(isinstance(part, Anchor) for part in parts),
        any(isinstance(part, CharSet) for part in parts),
        needs_backtracking(item) or any(isinstance(part, Group) and part.looks_around for part in parts),
    ]


def _has_words(item: Syntax) -> bool:
    return any(isinstance(part, Literal) and any(map(str.isalnum, part.text)) for part in descend(item))


def siblings(tokens: list[Token], place: int) -> Iterator[int]:
    """The items from `place` to the end of its branch."""
    while tokens[place].item is not None:
        yield place
        place = tokens[place].after


@dataclass(slots=True)
class _Row:
    tokens: list[Token] = field(default_factory=list)
    negative: bool = False

    def add(self, kind: Kind, depth: int, item: Syntax | None = None) -> Token:
        token = Token(kind, self.negative, depth, item, len(self.tokens) + 1)
        if item is not None:
            token.has_words = _has_words(item)
            cases = {case_flags(part.flags) for part in descend(item) if isinstance(part, Atom)}
            if len(cases) == 1:
                token.phrases, token.case = spell_out(item), cases.pop()
        self.tokens.append(token)
        return token

    def add_branches(self, syntax: Syntax, depth: int) -> None:
        for place, branch in enumerate(syntax.branches if isinstance(syntax, Choice) else [syntax]):
            if place:
                self.add(Kind.BAR, depth)
            if isinstance(branch, Series) and branch.items:
                for item in branch.items:
                    self.add_item(item, depth)
            else:
                self.add(Kind.EMPTY, depth, Series([]))

    def add_item(self, item: Syntax, depth: int) -> None:
        inside = _inside(item) if _has_words(item) else None
        if isinstance(item, Literal):
            self.add_text(item, depth)
        elif inside is None:
            self.add(Kind.PATTERN, depth, item)
        elif isinstance(inside, Series):
            self.add_branches(inside, depth)
        else:
            opening = self.add(Kind.OPEN, depth, item)
            self.add_branches(inside, depth + 1)
            opening.after = self.add(Kind.CLOSE, depth + 1).after

    def add_text(self, literal: Literal, depth: int) -> None:
        offset = 0
        for place, stretch in enumerate(MARKER_OR_NUMBER.split(literal.text)):
            for text in [stretch] if place % 2 else WORD_OR_SIGNS.findall(stretch):
                kind = Kind.MARKER if place % 2 else Kind.WORD if text[0].isalpha() else Kind.SIGNS
                self.add(kind, depth, Literal(text, literal.flags)).origin = literal, offset
                offset += len(text)


def _inside(item: Syntax) -> Syntax | None:
    """What plain brackets hold. `(x)?` is read as `(x|)`; an optional letter stays one token."""
    match item:
        case Group(is_plain=True):
            return item.item
        case Repeat(minimum=0, maximum=1, mode="" | "?"):
            if not (isinstance(item.item, Literal) and item.item.text.isalpha()):
                once, never = Series([item.item]), Series([])
                return Choice([never, once] if item.mode else [once, never])
    return None


def _tie_references(syntax: Syntax) -> Syntax:
    """Make one item of the back-references, their groups and all between, so that no copy can part them."""
    used = {part.index for part in descend(syntax) if isinstance(part, Reference | Conditional)}
    if not used:
        return syntax
    items: list[Syntax] = syntax.items if isinstance(syntax, Series) else [Group(syntax)]
    tied = [
        place
        for place, item in enumerate(items)
        if any(
            isinstance(part, Group | Reference | Conditional) and part.index in used for part in descend(item)
        )
    ]
    first, last = tied[0], tied[-1] + 1
    return Series([*items[:first], Embedded(Series(items[first:last])), *items[last:]])
