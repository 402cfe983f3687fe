"""Module trees in reverse Polish notation, and back."""

import re

from nre.parser.errors import RuleSyntaxError, printable
from nre.parser.regex.reader import CLASS, ESCAPE, read_pattern, unescape
from nre.parser.regex.syntax import FLAGS
from nre.parser.regex.writer import flag_letters
from nre.parser.symbolic import parse_gap
from nre.parser.tree import AndOrdered, Exact, Find, Node, Or, Program, leaves, walk

MAX_DEPTH = 250

_GAP_NAMES = {".*": "any", "": "adjacent"}
_NAMED_GAPS = {name: pattern for pattern, name in _GAP_NAMES.items()}
_ACTION = re.compile(
    r"(?:(?:Find|Exact)_(?:Positive|Negative)|And_Ordered)(?=\()|(?:Or|And_Unordered|Output)\b"
)
_PHRASE_TOKEN = re.compile(r"\\.|.", re.DOTALL)
_PATTERN_TOKEN = re.compile(rf"\\.|{CLASS}|.", re.DOTALL)
_SUFFIX = re.compile(r"(?:/([aims]+))?\s*")


def action(node: Node) -> str:
    """One node as it stands in the RPN, such as `Find_Positive(跟踪)` or `And_Ordered(any)`."""
    if isinstance(node, Or):
        return "Or"
    if isinstance(node, AndOrdered):
        name, argument, flags = (
            "And_Ordered",
            _GAP_NAMES.get(node.gap.pattern, node.gap.pattern),
            node.gap.flags,
        )
    else:
        name, flags = f"{type(node).__name__}_{'Negative' if node.negative else 'Positive'}", node.flags
        argument = (
            printable(re.sub(r"[\\()]", r"\\\g<0>", node.phrase)) if isinstance(node, Find) else node.pattern
        )
    return f"{name}({argument})" + (f"/{flag_letters(flags)}" if flags else "")


def to_rpn(program: Program) -> str:
    actions = [action(node) for node in walk(program.positive)]
    if program.negative is not None:
        actions += [*map(action, walk(program.negative)), "And_Unordered"]
    return " ".join([*actions, "Output"])


def from_rpn(rpn: str) -> Program:
    stack: list[tuple[Node, int]] = []
    position = len(rpn) - len(rpn.lstrip())
    while (found := _ACTION.match(rpn, position)) and found[0] not in ("And_Unordered", "Output"):
        try:
            position = _push(stack, found)
        except (ValueError, KeyError, IndexError, OverflowError) as error:
            cause = error.cause if isinstance(error, RuleSyntaxError) else "bad escape"
            raise RuleSyntaxError(f"{found[0]}: {cause}", rpn, found.start()) from None
    parts = [node for node, _ in stack]
    signs = [{leaf.negative for leaf in leaves(part)} for part in parts]
    ending = rpn[position:].split()
    if (signs, ending) not in (([{False}], ["Output"]), ([{False}, {True}], ["And_Unordered", "Output"])):
        cause = "expected an action, `positive Output` or `positive negative And_Unordered Output`"
        raise RuleSyntaxError(cause, rpn, position)
    return Program(*parts)


def _push(stack: list[tuple[Node, int]], found: re.Match[str]) -> int:
    """Apply one action to the stack of trees and their depths, and say where the next action starts."""
    name, rpn = found[0], found.string
    end = found.end() if name == "Or" else _end_of_argument(found)
    argument, suffix = rpn[found.end() + 1 : end - 1], _SUFFIX.match(rpn, end)
    assert suffix
    flags, negative = sum({FLAGS[letter] for letter in suffix[1] or ""}), name.endswith("Negative")
    if name.startswith("Find"):
        stack.append((Find(re.sub(ESCAPE, lambda escape: unescape(escape[0]), argument), negative, flags), 1))
    elif name.startswith("Exact"):
        read_pattern(argument, flags)
        stack.append((Exact(argument, negative, flags), 1))
    elif len(stack) < 2:
        raise RuleSyntaxError("needs two trees before it", rpn, end)
    else:
        (right, right_depth), (left, left_depth) = stack.pop(), stack.pop()
        if (depth := max(left_depth, right_depth) + 1) > MAX_DEPTH:
            raise RuleSyntaxError(f"the tree is more than {MAX_DEPTH} deep", rpn, end)
        gap = parse_gap(_NAMED_GAPS.get(argument, argument), flags)
        stack.append((Or(left, right) if name == "Or" else AndOrdered(left, right, gap), depth))
    return suffix.end()


def _end_of_argument(found: re.Match[str]) -> int:
    tokens, depth = _PHRASE_TOKEN if found[0].startswith("Find") else _PATTERN_TOKEN, 0
    for token in tokens.finditer(found.string, found.end()):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth == 0:
            return token.end()
    raise RuleSyntaxError("missing )", found.string, found.end())
