"""Draw a module tree with box characters."""

from collections.abc import Callable, Iterator, Sequence

from nre.parser.rpn import action
from nre.parser.tree import AndOrdered, Node, Or, Program


def draw(program: Program, note: Callable[[Node], str] | None = None) -> str:
    """One line for each module. What `note` says about a node goes at the end of its line."""

    def lines(nodes: Sequence[Node], indent: str) -> Iterator[str]:
        for place, node in enumerate(nodes, 1):
            twig, below = ("└─ ", "   ") if place == len(nodes) else ("├─ ", "│  ")
            yield f"{indent}{twig}{action(node)}  {note(node) if note else ''}".rstrip()
            if isinstance(node, AndOrdered | Or):
                yield from lines([node.left, node.right], indent + below)

    if program.negative is None:
        return "\n".join(["Output", *lines([program.positive], "")])
    return "\n".join(["Output", "└─ And_Unordered", *lines([program.positive, program.negative], "   ")])
