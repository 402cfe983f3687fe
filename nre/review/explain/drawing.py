"""Marked texts and scored trees for a terminal, aligned by display width."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from wcwidth import wcswidth

from nre.data.terminal import printable
from nre.modules.paths import Match
from nre.parser.draw import draw
from nre.parser.tree import AndOrdered, Node, Or
from nre.records import Span
from nre.review.explain.trace import Trace

RULE, STUDENT, VETO = "^", "~", "x"
COLOURS = {RULE: "1;32", STUDENT: "1;36", VETO: "1;31"}
LEGEND = {RULE: "matched by the rule", STUDENT: "relied on by the student", VETO: "matched by the veto"}
WHOLE_LINES = 8
WIDEST_TREE = 56


@dataclass(frozen=True)
class Screen:
    """`shown` gives a string as the console will show it, which may lack some characters."""

    width: int
    colour: bool
    shown: Callable[[str], str]

    def cell(self, char: str) -> str:
        return self.shown(printable(char))


def marked_text(text: str, spans: Sequence[Span], vetoes: Sequence[Span], screen: Screen) -> list[str]:
    """The text, wrapped, with a mark under each character of a span. A long one shows its marked lines."""
    marks = [" "] * len(text)
    for mark, span in [
        *((STUDENT if x.pattern is None else RULE, x) for x in spans),
        *((VETO, x) for x in vetoes),
    ]:
        marks[span.start : span.end] = mark * (span.end - span.start)
    rows, lines, skipped = list(_wrapped(text, screen)), [], 0
    for row in rows:
        cells = [(screen.cell(text[at]), marks[at]) for at in row]
        under = "".join(mark * wcswidth(cell) for cell, mark in cells).rstrip()
        if not under and len(rows) > WHOLE_LINES:
            skipped += len(row)
            continue
        painted = (
            f"\x1b[{COLOURS[mark]}m{x}\x1b[0m" if screen.colour and mark != " " else x for x, mark in cells
        )
        lines += [*_elision(skipped), "".join(painted), *[under] * bool(under)]
        skipped = 0
    legend = ", ".join(f"{mark} {meaning}" for mark, meaning in LEGEND.items() if mark in marks)
    return [*lines, *_elision(skipped), *[f"({legend})"] * bool(legend)]


def _elision(skipped: int) -> list[str]:
    return [f"[{skipped:,} characters without a mark]"] * bool(skipped)


def _wrapped(text: str, screen: Screen) -> Iterator[range]:
    start = used = 0
    for piece in re.finditer(r"[!-~]{1,20} ?|.", text, re.DOTALL):
        size = sum(wcswidth(screen.cell(char)) for char in piece[0])
        if used and used + size > screen.width:
            yield range(start, piece.start())
            start, used = piece.start(), 0
        used += size
    yield range(start, len(text))


def scored_tree(trace: Trace, stopped_at: Node | None, screen: Screen) -> list[str]:
    """Each module's truth value and what it matched, in a column beside the tree."""
    program = trace.program
    answers = {id(node): match for node, match in trace.answers(program.positive, trace.shown)}
    if program.negative is not None:
        answers |= {id(node): match for node, match in trace.answers(program.negative)}
    holds, vetoes = (
        trace.truth(answers[id(x)]) if id(x) in answers else 0 for x in (program.positive, program.negative)
    )

    def note(node: Node) -> str:
        said = _answer(trace, node, answers[id(node)]) if id(node) in answers else "0.00"
        return f"\t{said}{'  <- stops here' * (node is stopped_at)}"

    rows = [line.partition("\t") for line in screen.shown(draw(program, note)).split("\n")]
    column = min(max(wcswidth(tree) for tree, _, _ in rows), WIDEST_TREE)
    return [
        tree + " " * (column - wcswidth(tree)) + (said or f"{holds * (1 - vetoes):.2f}")
        for tree, _, said in rows
    ]


def _answer(trace: Trace, node: Node, match: Match) -> str:
    truth = f"{trace.truth(match):.2f}"
    if isinstance(node, AndOrdered) and match.node is node:
        distance = match.children[1].start - match.children[0].end
        return truth + f"  {distance:,} apart" * (distance > 0)
    return truth if isinstance(node, Or | AndOrdered) else f'{truth}  "{printable(trace.quote(match))}"'
