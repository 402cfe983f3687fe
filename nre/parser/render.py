"""Write a module tree as a plain regex."""

from collections.abc import Iterator
from itertools import groupby

from nre.parser.phrases import LONG_LIST, as_word
from nre.parser.regex.reader import read_pattern
from nre.parser.regex.syntax import Choice, Embedded, Group, Literal, Series, Syntax, join_literals
from nre.parser.regex.writer import write_whole
from nre.parser.symbolic import join_rule
from nre.parser.tree import AndOrdered, Exact, Find, Gap, Leaf, Node, Or, Program, alternatives


def to_regex(program: Program) -> str:
    """A rule that fires under `re` on the same texts as the tree does."""
    positive = write_whole(to_syntax(program.positive))
    if program.negative is None:
        return join_rule(positive or "(?:)", "")
    return join_rule(positive, write_whole(to_syntax(program.negative)) or "(?:)")


def to_syntax(node: Node, marked: list[Leaf | list[str]] | None = None) -> Syntax:
    """The tree as one regex.

    Given the list `marked`, each leaf or long list of words is appended to it and gets the group
    `leaf<its place>`. After a Find that group is empty, because `re` is quicker on bare literals.
    """
    if isinstance(node, Or):
        branches = alternatives(node)
        if marked is None or len(branches) < LONG_LIST:
            return Choice([to_syntax(branch, marked) for branch in branches])
        return Choice(list(_marked_branches(branches, marked)))
    if isinstance(node, AndOrdered):
        pieces = to_syntax(node.left, marked), _embed(node.gap), to_syntax(node.right, marked)
        return Series(join_literals(item for piece in pieces for item in _as_items(piece)))
    syntax = Literal(node.phrase, node.flags) if isinstance(node, Find) else _embed(node)
    if marked is None:
        return syntax
    opener = f"(?P<leaf{len(marked)}>"
    marked.append(node)
    return (
        Series([syntax, Group(Series([]), opener, 1)]) if isinstance(node, Find) else Group(syntax, opener, 1)
    )


def _marked_branches(branches: list[Node], marked: list[Leaf | list[str]]) -> Iterator[Syntax]:
    pairs = [(branch, as_word(to_syntax(branch))) for branch in branches]
    for is_word, group in groupby(pairs, lambda pair: pair[1] is not None):
        run = list(group)
        if is_word and len(run) >= LONG_LIST:
            words = [word for _, word in run if word]
            yield Group(Choice(list(words)), f"(?P<leaf{len(marked)}>", 1)
            marked.append([word.text for word in words])
        else:
            yield from (to_syntax(branch, marked) for branch, _ in run)


def _embed(piece: Exact | Gap) -> Syntax:
    syntax = read_pattern(piece.pattern, piece.flags)
    return Embedded(Group(syntax) if isinstance(syntax, Choice) else syntax) if piece.pattern else Series([])


def _as_items(syntax: Syntax) -> list[Syntax]:
    if isinstance(syntax, Series):
        return syntax.items
    return [Group(syntax) if isinstance(syntax, Choice) else syntax]
