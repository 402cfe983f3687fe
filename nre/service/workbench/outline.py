"""A rule's tree as nested lists, which the page can put into words."""

from typing import Any

from nre.parser.tree import AndOrdered, Find, Gap, Node, Or, Program, alternatives

MOST_BRANCHES = 30


def outline(program: Program) -> list[Any]:
    """The positive part, and the negative one if there is any."""
    return [_outline(part) for part in (program.positive, program.negative) if part is not None]


def _outline(node: Node) -> dict[str, Any]:
    if isinstance(node, Or):
        branches = alternatives(node)
        return {"any": list(map(_outline, branches[:MOST_BRANCHES])), "more": len(branches[MOST_BRANCHES:])}
    if isinstance(node, AndOrdered):
        return {"series": _series(node)}
    return {"phrase": node.phrase} if isinstance(node, Find) else {"pattern": node.pattern}


def _series(node: Node) -> list[dict[str, Any]]:
    if isinstance(node, AndOrdered):
        return [*_series(node.left), _gap(node.gap), *_series(node.right)]
    return [_outline(node)]


def _gap(gap: Gap) -> dict[str, Any]:
    return {"gap": gap.pattern, "minimum": gap.minimum, "maximum": gap.maximum}
