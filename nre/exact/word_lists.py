"""`re` tries a list's words one by one at each position. As a trie, it tries only those that can match."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from math import isqrt
from os.path import commonprefix

from nre.parser.phrases import LONG_LIST, as_word, fold
from nre.parser.regex.ranges import of_chars, write_members
from nre.parser.regex.syntax import CharSet, Choice, Group, Literal, Series, Syntax, children, rebuilt

_FEW_WORDS = 4
_MAX_DEPTH = 8
_MAX_FAN = 64


@dataclass(slots=True, eq=False)
class Trie(Choice):
    """A choice of words. At one position, `ways` of them match at most."""

    ways: int = field(default=1, kw_only=True)


def with_tries(syntax: Syntax) -> Syntax:
    """The same pattern, which also prefers the same matches."""
    return rebuilt(syntax, _factored)


def outside_lists(node: Syntax) -> Iterator[Syntax]:
    if not isinstance(node, Trie):
        yield node
        for child in children(node):
            yield from outside_lists(child)


def _factored(node: Syntax) -> Syntax:
    if not isinstance(node, Choice) or len(node.branches) < LONG_LIST:
        return node
    branches: list[Syntax] = []
    for flags, group in groupby(
        node.branches, lambda branch: word.flags if (word := as_word(branch)) else None
    ):
        run = list(group)
        if flags is None or len(run) < LONG_LIST:
            branches += run
        else:
            words = list(dict.fromkeys(word.text for word in map(as_word, run) if word))
            branches.append(Trie(_branches(words, flags, 0), ways=_ways(words)))
    return branches[0] if len(branches) == 1 and isinstance(branches[0], Choice) else Choice(branches)


def _branches(words: list[str], flags: int, depth: int) -> list[Syntax]:
    if len(words) <= _FEW_WORDS or depth == _MAX_DEPTH:
        return [Literal(word, flags) for word in words]
    if "" in words:  # The words before it are preferred to it, and those after it are not.
        cut = words.index("")
        before, after = (_branches(x, flags, depth + 1) for x in (words[:cut], words[cut + 1 :]))
        return [*before, Series([]), *after]
    groups: dict[str, list[str]] = defaultdict(list)
    for word in words:
        groups[fold(word[0]) if flags else word[0]].append(word)
    branches: list[Syntax] = []
    for group in groups.values():
        if len(group) > 1 and (prefix := commonprefix(group)):  # noqa: RUF071
            rest = _branches([word[len(prefix) :] for word in group], flags, depth + 1)
            branches.append(Series([Literal(prefix, flags), Group(Choice(rest))]))
        else:
            branches.append(Choice([Literal(word, flags) for word in group]))
    if len(branches) <= _MAX_FAN:
        return branches
    # Chinese words start with thousands of characters. Classes lead to the right few.
    firsts = ["".join(word[0] for word in group) for group in groups.values()]
    size = isqrt(8 * len(branches))
    cuts = [slice(start, start + size) for start in range(0, len(branches), size)]
    return [_guarded(firsts, [_guarded(firsts[cut], branches[cut], flags) for cut in cuts], flags)]


def _guarded(firsts: list[str], branches: list[Syntax], flags: int) -> Syntax:
    guard = CharSet(f"[{write_members(of_chars(''.join(firsts)))}]", flags)
    return Series([Group(guard, "(?="), Group(Choice(branches))])


def _ways(words: list[str]) -> int:
    chain: list[str] = []
    most = 1
    for word in sorted(map(fold, words)):
        while chain and not word.startswith(chain[-1]):
            chain.pop()
        chain.append(word)
        most = max(most, len(chain))
    return most
