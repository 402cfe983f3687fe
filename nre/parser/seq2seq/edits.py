"""The ways to shorten, merge or drop a positive phrase. A veto is the owner's word, and stays."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from nre.parser.regex.syntax import CharSet, Choice, Literal, Repeat, Series, Syntax, descend
from nre.parser.regex.writer import flag_letters, leading_flags, write_pattern
from nre.parser.seq2seq.tokens import Kind, Token
from nre.parser.symbolic import read_rule, split_rule

_MOST_WORDS_CUT = 4
_LONGEST_ENDING = 3
_SHORTEST_STEM = 4


@dataclass(frozen=True, slots=True)
class PhraseEdit:
    """Of the tokens of `phrase`, keep those in `kept`, less `ending` letters. Keeping none drops it."""

    phrase: range
    kept: range
    ending: int = 0


def list_edits(tokens: list[Token]) -> list[PhraseEdit]:
    return [edit for phrase in _phrases(tokens) for edit in _edits_of(tokens, phrase)]


def text_of(tokens: list[Token], places: range, ending: int = 0) -> str:
    text = "".join(
        token.item.text for token in tokens[places.start : places.stop] if isinstance(token.item, Literal)
    )
    return text[: len(text) - ending]


def apply_edit(source: str, tokens: list[Token], edit: PhraseEdit) -> str:
    """The rule as it would be typed after the edit.

    A shortened branch merges with the branches that contain it. A dropped branch is gone, and any other
    dropped phrase leaves a gap.
    """
    origin = tokens[edit.phrase.start].origin
    assert origin
    syntax = copy.deepcopy(read_rule(source)[0][1])
    series, literal = next(
        (part, item)
        for part in descend(syntax)
        if isinstance(part, Series)
        for item in part.items
        if isinstance(item, Literal) and item.start == origin[0].start
    )
    head, tail = literal.text[: origin[1]], literal.text[origin[1] + len(text_of(tokens, edit.phrase)) :]
    literal.text = head + text_of(tokens, edit.kept, edit.ending) + tail
    choice = next(
        (part for part in descend(syntax) if isinstance(part, Choice) and series in part.branches), None
    )
    if choice and len(choice.branches) > 1 and _plain_text(series) is not None and not head + tail:
        choice.branches = [
            branch
            for branch in choice.branches
            if (
                bool(edit.kept)
                if branch is series
                else not (edit.kept and literal.text in (_plain_text(branch) or ""))
            )
        ]
    elif not edit.kept:
        _leave_gap(series, literal, head, tail, is_outermost=syntax in (series, choice))
    flags = leading_flags(syntax)
    prefix = f"(?{flag_letters(flags)})" if flags else ""
    return prefix + write_pattern(syntax, flags) + source[len(split_rule(source)[0]) :]


def _phrases(tokens: list[Token]) -> Iterator[range]:
    def literal_at(place: int) -> Literal | None:
        token = tokens[place]
        return token.origin[0] if token.origin and token.kind != Kind.MARKER and not token.negative else None

    for literal, run in groupby(range(len(tokens)), literal_at):
        places = list(run)
        if literal and any(tokens[place].kind == Kind.WORD for place in places):
            yield range(places[0], places[-1] + 1)


def _edits_of(tokens: list[Token], phrase: range) -> Iterator[PhraseEdit]:
    """A cut keeps the spaces around its words, so that `by` does not come to match `baby`."""
    yield PhraseEdit(phrase, range(0))
    words = [place for place in phrase if tokens[place].kind == Kind.WORD]
    for number, first in enumerate(words[: _MOST_WORDS_CUT + 1]):
        start = first - (first - 1 in phrase and tokens[first - 1].kind == Kind.SIGNS)
        for last in words[max(number, len(words) - 1 - _MOST_WORDS_CUT) :]:
            kept = range(start, last + 1 + (last + 1 in phrase and tokens[last + 1].kind == Kind.SIGNS))
            if kept != phrase:
                yield PhraseEdit(phrase, kept)
            spare = len(text_of(tokens, range(last, last + 1))) - _SHORTEST_STEM
            for ending in range(1, min(spare, _LONGEST_ENDING) + 1):
                yield PhraseEdit(phrase, range(start, last + 1), ending)


def _plain_text(branch: Syntax) -> str | None:
    match branch:
        case Series(items=[Literal(text=text)]):
            return text
    return None


def _leave_gap(series: Series, literal: Literal, head: str, tail: str, *, is_outermost: bool) -> None:
    """`.*` takes the phrase's place and swallows the dots beside it. The ends of a rule need none."""
    place = series.items.index(literal)
    before = series.items[:place] + [Literal(head, literal.flags)] * bool(head)
    after = [Literal(tail, literal.flags)] * bool(tail) + series.items[place + 1 :]
    while before and _is_dots(before[-1]):
        before.pop()
    while after and _is_dots(after[0]):
        after.pop(0)
    gap = [Repeat(CharSet(".", literal.flags), 0, None, "*")] * (not is_outermost or bool(before and after))
    series.items = [*before, *gap, *after]


def _is_dots(item: Syntax) -> bool:
    return isinstance(item, Repeat) and isinstance(item.item, CharSet) and item.item.pattern == "."
