"""The Rules view: the list, what is wrong with a draft, and what it would change."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import accumulate
from typing import Any

from wcwidth import wcwidth

from nre.data.rule_books.entries import RuleEntry
from nre.errors import NreError
from nre.parser.rules import split_label
from nre.review.lint import Problem, lint
from nre.service.workbench.outline import outline
from nre.service.workbench.preview import preview
from nre.service.workbench.project import Project
from nre.service.workbench.rule_file import Draft, RuleListing

_CARET = re.compile(r"\n    (.*)\n    ( *)\^")
# Stands in while the owner has not typed a label yet.
_UNNAMED = "?"


def list_rules(project: Project) -> dict[str, Any]:
    book = project.rules.book()
    severities = _severities(book)

    def listed(entry: RuleEntry) -> dict[str, Any]:
        place = {"line": entry.line, "id": entry.id, "file": entry.table.file, "sheet": entry.table.sheet}
        problem = severities.get(entry.line) if entry.enabled else "disabled"
        state = {"row": entry.row, "problem": problem, "editable": project.rules.can_edit(entry)}
        return place | state | asdict(book.draft_of(entry))

    return {
        "rules": list(map(listed, book.entries)),
        "labels": book.matcher.labels,
        "editable": project.rules.can_edit(book.neighbour("")),
    }


@lru_cache(maxsize=1)
def _severities(book: RuleListing) -> dict[int, str]:
    """Each row's worst."""
    return {x.line: x.severity for x in sorted(lint(book.typed), key=lambda x: x.severity == "error")}


def try_draft(project: Project, was: tuple[int, Draft] | None, draft: Draft, start: int) -> dict[str, Any]:
    book = project.rules.book()
    old = book.find(*was) if was else None
    new = replace(book.applied(replace(draft, label=draft.label.strip() or _UNNAMED), old), enabled=True)
    problems = [] if start else list(map(_pointed, _problems(book, new)))
    try:
        rule = book.typed.parse(new)
    except NreError:
        return {"problems": problems}
    before = [book.rules[old.line]] if old and old.line in book.rules else []
    return {
        "problems": problems,
        "tree": outline(rule.program),
        "effect": preview(project, before, [rule], start),
    }


def _problems(book: RuleListing, draft: RuleEntry) -> Sequence[Problem]:
    """What `nre lint` says of the draft, beside the few rows that bear on it."""
    others = [entry for entry in book.entries if entry.line != draft.line]
    giving = [entry for entry in others if entry.label == split_label(draft.label)[1]][:1]
    twins = [entry for entry in others if entry.pattern.text == draft.pattern.text and entry not in giving]
    found = lint(replace(book.typed, entries=[*giving, *twins, draft], named=[]))
    return [problem for problem in found if problem.line == draft.line]


def _pointed(problem: Problem) -> dict[str, Any]:
    """A caret lines up only in a terminal, so the page gets the rule in two parts."""
    shown = {"severity": problem.severity, "message": _CARET.sub("", problem.message)}
    if caret := _CARET.search(problem.message):
        place = sum(width <= len(caret[2]) for width in accumulate(map(wcwidth, caret[1])))
        shown |= {"before": caret[1][:place], "after": caret[1][place:]}
    return shown
