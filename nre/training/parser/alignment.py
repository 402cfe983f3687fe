"""Find the steps by which the neural parser would build a given program from a rule's tokens."""

from nre.parser.seq2seq.actions import Action, Step, stretches
from nre.parser.seq2seq.arguments import build, copy_gap, copy_leaf
from nre.parser.seq2seq.tokens import Kind, Token, siblings
from nre.parser.tree import AndOrdered, Exact, Find, Gap, Node, Program, alternatives


def align(tokens: list[Token], program: Program) -> list[Step] | None:
    """None if no copies from the rule give this program."""
    steps = _choice(tokens, 1, program.positive)
    if steps and program.negative is not None:
        veto = next(place for place, token in enumerate(tokens) if token.kind == Kind.VETO)
        negative = _choice(tokens, veto + 1, program.negative)
        steps = negative and [*steps, *negative, Step(Action.AND_UNORDERED)]
    if not steps or build(tokens, steps) != program:
        return None
    steps.append(Step(Action.OUTPUT))
    focus = len(tokens) - 1
    for step in reversed(steps):
        focus = step.focus = step.first if step.action.is_leaf else focus
    return steps


def _choice(tokens: list[Token], place: int, node: Node) -> list[Step] | None:
    """Each branch from `place` on is one of the node's chains, or some of its other alternatives."""
    options = [*(option for option in alternatives(node) if isinstance(option, AndOrdered)), node]
    steps: list[Step] = []
    while True:
        places = list(siblings(tokens, place))
        branch = next(filter(None, (_series(tokens, places, option) for option in options)), None)
        if not branch:
            return None
        steps += [*branch, Step(Action.OR)] if steps else branch
        place = tokens[places[-1]].after + 1
        if tokens[place - 1].kind != Kind.BAR:
            return steps


def _series(tokens: list[Token], places: list[int], node: Node) -> list[Step] | None:
    """Items may be left over at either end of the branch, if they have no words."""
    steps: list[Step] = []
    for gap, part in _chain(node):
        for skipped, place in enumerate(places):
            link = (
                Step(Action.AND_ORDERED, 0, places[0], places[skipped - 1])
                if skipped
                else Step(Action.AND_ORDERED)
            )
            if (not steps or copy_gap(tokens, link) == gap) and (found := _part(tokens, place, part)):
                break
            if tokens[place].has_words:
                return None
        else:
            return None
        steps += [*found, link] if steps else found
        end = max(step.last for step in found)
        places = [place for place in places if place > end]
    return None if any(tokens[place].has_words for place in places) else steps


def _part(tokens: list[Token], place: int, node: Node) -> list[Step] | None:
    """The longest copy from `place` that gives some of the node. A group alone is taken branch by branch."""
    token, wanted = tokens[place], set(alternatives(node))
    for kind in (Action.FIND_POSITIVE, Action.EXACT_POSITIVE):
        action = Action(kind + token.negative)
        if not any(isinstance(leaf, Find if action.is_find else Exact) for leaf in wanted):
            continue
        for last in reversed(list(stretches(tokens, place, action))):
            step = Step(action, place, place, last)
            if wanted.issuperset(alternatives(copy_leaf(tokens, step))):
                return (token.kind == Kind.OPEN and last == place and _choice(tokens, place + 1, node)) or [
                    step
                ]
    return _choice(tokens, place + 1, node) if token.kind == Kind.OPEN else None


def _chain(node: Node, gap: Gap | None = None) -> list[tuple[Gap | None, Node]]:
    """The operands of nested And_Ordereds, each with the gap before it."""
    if isinstance(node, AndOrdered):
        return _chain(node.left, gap) + _chain(node.right, node.gap)
    return [(gap, node)]
