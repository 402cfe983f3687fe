"""Turn the syntax of one regex into Find, Exact, And_Ordered and Or modules."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from nre.parser.phrases import MARKER_OR_NUMBER, case_flags, combine, spell_out
from nre.parser.regex.syntax import (
    Anchor,
    Atom,
    Choice,
    Conditional,
    Group,
    Literal,
    Reference,
    Repeat,
    Series,
    Syntax,
    descend,
    join_literals,
    needs_backtracking,
    width,
)
from nre.parser.regex.writer import leading_flags, write_pattern
from nre.parser.tree import Exact, Find, Gap, Node, alternatives, any_of, in_order

# Choices inside more choices than this stay exact, which keeps every module tree shallow.
_MAX_CHOICE_DEPTH = 8


@dataclass(slots=True)
class _Wording:
    """Neighbouring items, and the phrases that they spell."""

    items: list[Syntax]
    phrases: list[str]
    flags: int

    @property
    def has_letters(self) -> bool:
        return any(map(str.isalpha, "".join(self.phrases)))


def lower(syntax: Syntax, *, negative: bool) -> Node:
    return _Lowering(negative, _references(syntax)).lower(syntax, depth=0, whole_rule=True)


def _gap_of(syntax: Syntax) -> Gap:
    flags = leading_flags(syntax)
    return Gap(write_pattern(syntax, flags), *width(syntax), flags)


@dataclass(slots=True)
class _Lowering:
    negative: bool
    referenced: set[int]

    def lower(self, syntax: Syntax, depth: int, whole_rule: bool = False) -> Node:
        if isinstance(syntax, Choice):
            if depth > _MAX_CHOICE_DEPTH or (self.referenced and any(map(_looks_outside, syntax.branches))):
                return self.exact([Group(syntax)])
            nodes = [self.lower(branch, depth + 1, whole_rule) for branch in syntax.branches]
            return any_of([option for node in nodes for option in alternatives(node)])

        parts: list[Node] = []
        fillers: list[list[Syntax]] = [[]]
        for piece in self.pieces(self.tie(join_literals(self.flatten(syntax))), depth):
            if isinstance(piece, Node):
                parts.append(piece)
                fillers.append([])
            else:
                fillers[-1].append(piece)
        if not parts:
            return self.exact(fillers[0])
        head, *between, tail = fillers
        # A search may start and stop anywhere, so `.*` at either end of a rule says nothing.
        while whole_rule and head and _is_optional(head[0]):
            del head[0]
        while whole_rule and tail and _is_optional(tail[-1]):
            del tail[-1]
        if head:
            parts, between = [self.exact(head[:1]), *parts], [head[1:], *between]
        if tail:
            parts, between = [*parts, self.exact(tail[-1:])], [*between, tail[:-1]]
        return in_order(parts, [_gap_of(Series(items)) if items else Gap() for items in between])

    def flatten(self, node: Syntax) -> Iterator[Syntax]:
        """The items in a row, without the brackets that only wrap words."""
        if isinstance(node, Series):
            for item in node.items:
                yield from self.flatten(item)
        elif isinstance(node, Group) and self.opens(node) and isinstance(node.item, Series):
            yield from [node] if _is_filler(node) else self.flatten(node.item)
        else:
            yield node

    def opens(self, group: Group) -> bool:
        return group.is_plain and group.index not in self.referenced

    def tie(self, items: list[Syntax]) -> list[Syntax]:
        """Bundle a group, the references to it and all between them: they can only be matched together."""
        if not self.referenced:
            return items
        uses = [(_captures(item) & self.referenced) | _references(item) for item in items]
        last_use = {index: place for place, indices in enumerate(uses) for index in indices}
        tied: list[Syntax] = []
        first = last = 0
        for place, indices in enumerate(uses):
            last = max([place, last, *(last_use[index] for index in indices)])
            if place == last:
                tied.append(items[place] if first == last else Series(items[first : last + 1]))
                first = place + 1
        return tied

    def pieces(self, items: list[Syntax], depth: int) -> Iterator[Node | Syntax]:
        """Modules, and between them the items that have no words."""
        tokens = [token for item in items for token in self.tokens(item)]
        for flags, run in groupby(tokens, lambda token: token.flags if isinstance(token, _Wording) else None):
            if flags is not None:
                yield from self.finds([token for token in run if isinstance(token, _Wording)])
                continue
            for token in run:
                if isinstance(token, Find):
                    yield token
                elif not isinstance(token, _Wording):
                    yield token if _is_filler(token) else self.part(token, depth)

    def tokens(self, item: Syntax) -> Iterator[Find | _Wording | Syntax]:
        if isinstance(item, Literal):
            flags = case_flags(item.flags)
            for place, text in enumerate(MARKER_OR_NUMBER.split(item.text)):
                if place % 2:
                    yield Find(text, self.negative, flags)
                elif text:
                    yield _Wording([Literal(text, item.flags)], [text], flags)
        elif (phrases := spell_out(item)) and not any(map(MARKER_OR_NUMBER.search, phrases)):
            cases = {case_flags(part.flags) for part in descend(item) if isinstance(part, Atom)}
            yield _Wording([item], phrases, cases.pop()) if len(cases) == 1 else item
        else:
            yield item

    def finds(self, run: list[_Wording]) -> Iterator[Node | Syntax]:
        lettered = [place for place, wording in enumerate(run) if wording.has_letters]
        first, last = (lettered[0], lettered[-1] + 1) if lettered else (0, 0)
        # Plain spaces and punctuation belong to the phrase beside them; optional ones only inside it.
        while first > 0 and len(run[first - 1].phrases) == 1:
            first -= 1
        while last < len(run) and len(run[last].phrases) == 1:
            last += 1
        joined: list[_Wording] = []
        for place, wording in enumerate(run):
            if first < place < last and (phrases := combine(joined[-1].phrases, wording.phrases)):
                joined[-1].items += wording.items
                joined[-1].phrases = phrases
            else:
                joined.append(wording)
        for wording in joined:
            if wording.has_letters:
                yield any_of([self.find(phrase, wording.flags) for phrase in wording.phrases])
            else:
                yield from wording.items

    def find(self, phrase: str, flags: int) -> Node:
        return Find(phrase, self.negative, flags) if phrase else self.exact([])

    def part(self, item: Syntax, depth: int) -> Node:
        match item:
            case Group(item=Choice()) if self.opens(item):
                return self.lower(item.item, depth)
            case Repeat(minimum=0, maximum=1, mode="" | "?"):
                once: Syntax = Series([item.item])
                return self.lower(Choice([Series([]), once] if item.mode else [once, Series([])]), depth)
        return self.exact([item])

    def exact(self, items: list[Syntax]) -> Exact:
        flags = leading_flags(Series(items))
        return Exact(write_pattern(Series(items), flags), self.negative, flags)


def _is_filler(node: Syntax) -> bool:
    """Whether `node` can stand in a gap."""
    for part in descend(node):
        if isinstance(part, Literal) and any(map(str.isalnum, part.text)):
            return False
        if isinstance(part, Group) and part.looks_around:
            return False
    return not needs_backtracking(node)


def _is_optional(filler: Syntax) -> bool:
    return width(filler)[0] == 0 and not any(isinstance(part, Anchor) for part in descend(filler))


def _captures(node: Syntax) -> set[int]:
    return {part.index for part in descend(node) if isinstance(part, Group)}


def _references(node: Syntax) -> set[int]:
    return {part.index for part in descend(node) if isinstance(part, Reference | Conditional)}


def _looks_outside(node: Syntax) -> bool:
    return not _references(node) <= _captures(node)
