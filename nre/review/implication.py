"""Proofs about rules, for lint. A yes is certain; a no only means that no proof was found."""

from collections.abc import Hashable

from nre.exact.symbolic import run_node
from nre.parser.phrases import case_flags, spell_out
from nre.parser.regex.syntax import (
    CharSet,
    Choice,
    Embedded,
    Group,
    Literal,
    Repeat,
    Series,
    Syntax,
    children,
    compile_pattern,
    descend,
    needs_backtracking,
    width,
)
from nre.parser.render import to_syntax
from nre.parser.tree import AndOrdered, Find, Node, Or, alternatives

# In an outline, these stand for any text within a line and for any text at all.
_IN_LINE, _ANYTHING = "\uffff", "\n"
_MAX_OUTLINES = 1000


def meaning(node: Node) -> Hashable:
    """Equal for trees that differ only in the order of branches, or in the side of `@@` they are on."""
    if isinstance(node, Or):
        return frozenset(map(meaning, alternatives(node)))
    if isinstance(node, AndOrdered):
        return meaning(node.left), node.gap, meaning(node.right)
    return isinstance(node, Find), node.phrase if isinstance(node, Find) else node.pattern, node.flags


def matches_everything(syntax: Syntax) -> bool:
    """Whether the pattern can match nothing, at any place."""
    match syntax:
        case Choice():
            return any(map(matches_everything, syntax.branches))
        case Repeat(minimum=0, mode="" | "?"):
            return True
        case Series() | Embedded() | Group(is_plain=True) | Repeat(mode="" | "?"):
            return all(map(matches_everything, children(syntax)))
    return False


def implies(first: Node, second: Node) -> bool:
    """Whether every text that matches `first` also matches `second`."""
    if matches_everything(to_syntax(second)):
        return True
    known = set(map(meaning, alternatives(second)))
    cases = {
        case_flags(part.flags) for part in descend(to_syntax(first)) if isinstance(part, Literal | CharSet)
    }
    usable = [branch for branch in alternatives(second) if _reads_outlines(to_syntax(branch), cases - {0})]
    return all(
        any(run_node(other, outline) is not None for other in usable)
        for branch in alternatives(first)
        if meaning(branch) not in known
        for outline in _outlines(to_syntax(branch))
    )


def _outlines(node: Syntax) -> list[str]:
    """Strings with placeholders, such that every match of `node` is one of them filled in."""
    if phrases := spell_out(node):
        return phrases
    match node:
        case Series():
            outlines = [""]
            for item in node.items:
                tails = _outlines(item)
                tails = tails if len(outlines) * len(tails) <= _MAX_OUTLINES else [_ANYTHING]
                outlines = [head + tail for head in outlines for tail in tails]
            return outlines
        case Choice() | Embedded() | Group(is_plain=True):
            return [outline for child in children(node) for outline in _outlines(child)]
    if width(node) == (0, 0):
        return [""]
    unknown = _ANYTHING if needs_backtracking(node) or _can_take(node, "\n") else _IN_LINE
    if isinstance(node, Repeat) and node.minimum:
        return [outline + unknown for outline in _outlines(node.item)]
    return [unknown]


def _reads_outlines(node: Syntax, cases: set[int]) -> bool:
    """Whether a match in an outline proves one in the real text: only `.*` may touch a placeholder."""
    match node:
        case Repeat(item=CharSet(pattern="."), minimum=0, maximum=None, mode="" | "?"):
            return True
        case Literal() | CharSet() if spell_out(node):
            takes_placeholder = _can_take(node, _IN_LINE) or _can_take(node, _ANYTHING)
            return cases <= {case_flags(node.flags)} and not takes_placeholder
        case Series() | Choice() | Embedded() | Group(is_plain=True) | Repeat(mode="" | "?"):
            return all(_reads_outlines(child, cases) for child in children(node))
    return False


def _can_take(node: Syntax, char: str) -> bool:
    return any(
        char in part.text
        if isinstance(part, Literal)
        else compile_pattern(part.pattern, part.flags).match(char)
        for part in descend(node)
        if isinstance(part, Literal | CharSet)
    )
