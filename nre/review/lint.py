"""Find rules that are broken, do not mean what they seem to, or add nothing."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.exact.symbolic import RuleTimeout
from nre.parser.errors import RuleSyntaxError, point_at
from nre.parser.regex.reader import CLASS
from nre.parser.regex.syntax import ASCII, Anchor, Choice, Series, descend
from nre.parser.rules import Rule, RuleRow, make_rule
from nre.parser.symbolic import read_rule
from nre.review.implication import implies, matches_everything, meaning

_CHINESE = re.compile("[\u3400-\u9fff]")
_BRACES = re.compile(rf"\\.|{CLASS}|([{{｛](?= *[\d,，、])[\d ]*[,，、]?[\d ]*[}}｝])", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Problem:
    """An error is a rule that cannot be read or can never fire. `message` gives the cause and the fix."""

    line: int
    severity: Literal["error", "warning"]
    message: str


def lint(rows: Iterable[RuleRow], texts: Sequence[str] | None = None) -> list[Problem]:
    """The problems in order of line. With `texts`, they include dead and redundant rules."""
    rules, problems = [], []
    for row in rows:
        try:
            rules.append(make_rule(*row))
        except RuleSyntaxError as error:
            problems.append(Problem(row[0], "error", str(error)))
    has_chinese = any(map(_CHINESE.search, [*(rule.label + rule.source for rule in rules), *(texts or ())]))
    first_lines: dict[Hashable, dict[str, int]] = defaultdict(dict)
    useful = []
    for rule in rules:
        problems += [*_quantifiers(rule), *_empty_branches(rule), *_boundaries(rule, has_chinese)]
        positive, negative = rule.program.positive, rule.program.negative
        lines = first_lines[meaning(positive), negative and meaning(negative)]
        if negative and implies(positive, negative):
            message = "the negative part matches wherever the positive part does, so the rule never fires."
            problems.append(Problem(rule.line, "error", f"{message} Narrow the part after @@."))
        elif rule.label in lines:
            problems.append(_warn(rule, f"duplicate of line {lines[rule.label]}. Delete one of them."))
        else:
            if lines:
                label, line = next(iter(lines.items()))
                message = (
                    f"line {line} has the same pattern under the label {label}, so they always conflict."
                )
                problems.append(_warn(rule, f"{message} Keep one, unless such texts have both labels."))
            lines[rule.label] = rule.line
            useful.append(rule)
    if texts is not None:
        problems += _against_texts(useful, texts)
    return sorted(problems, key=lambda problem: problem.line)


def _warn(rule: Rule, message: str, position: int | None = None) -> Problem:
    caret = "" if position is None else f"\n{point_at(rule.source, position)}"
    return Problem(rule.line, "warning", message + caret)


def _quantifiers(rule: Rule) -> Iterator[Problem]:
    for found in _BRACES.finditer(rule.source):
        typed = found[1] or ""
        meant = unicodedata.normalize("NFKC", typed).replace("、", ",").replace(" ", "")
        if typed != meant:
            odd = next(place for place, char in enumerate(typed) if char not in "{0123456789,}")
            cause = {"，": "a full-width comma", " ": "a space"}.get(
                typed[odd], f"the character {typed[odd]}"
            )
            message = f"{typed} has {cause}, so it is plain text and no quantifier. Write {meant}."
            yield _warn(rule, message, found.start() + odd)


def _empty_branches(rule: Rule) -> Iterator[Problem]:
    for offset, syntax in read_rule(rule.source):
        everything = matches_everything(syntax)
        empty = [
            branch.start
            for choice in descend(syntax)
            if isinstance(choice, Choice)
            for branch in choice.branches
            if isinstance(branch, Series) and not branch.items
        ]
        if empty and everything:
            yield _warn(rule, "an empty branch matches every text. Remove the stray |.", offset + empty[0])
        elif empty:
            message = (
                "an empty branch makes its group optional. Remove the stray |, or write (...)? if meant."
            )
            yield _warn(rule, message, offset + empty[0])
        elif everything:
            yield _warn(rule, "nothing here is required, so it matches every text. Require a word.", offset)


def _boundaries(rule: Rule, has_chinese: bool) -> Iterator[Problem]:
    boundaries = [
        (offset + part.start, part.flags)
        for offset, syntax in read_rule(rule.source)
        for part in descend(syntax)
        if isinstance(part, Anchor) and part.pattern == r"\b"
    ]
    beside = [at for at, _ in boundaries if _CHINESE.search(rule.source, max(at - 1, 0), at + 3)]
    in_unicode = [at for at, flags in boundaries if not flags & ASCII]
    if beside:
        yield _warn(rule, r"\b finds no boundary between two Chinese words. Remove it.", beside[0])
    elif in_unicode and has_chinese:
        message = r"\b finds no boundary between Chinese and Latin letters or digits. Write (?a:\b)."
        yield _warn(rule, message, in_unicode[0])


def _against_texts(rules: Sequence[Rule], texts: Sequence[str]) -> Iterator[Problem]:
    # For each rule, the sets of rules that it fired together with.
    company: list[Counter[tuple[int, ...]]] = [Counter() for _ in rules]
    vetoes: Counter[int] = Counter()
    try:
        firings = Matcher(rules).run(texts)
    except RuleTimeout as error:
        raise NreError(f"text {(error.row or 0) + 1}: {error}") from None
    for text, firing in zip(texts, firings, strict=True):
        if text:
            vetoes.update(firing.vetoed)
            together = tuple(firing.fired)
            for index in together:
                company[index][together] += 1
    # The narrowest rules go first, and excuse no other, so that all those reported can be deleted together.
    kept = set(range(len(rules)))
    for index in sorted(kept, key=lambda index: (company[index].total(), -index)):
        rule, hits = rules[index], company[index].total()
        others = [
            {
                other
                for other in together
                if other != index and other in kept and rules[other].label == rule.label
            }
            for together in company[index]
        ]
        if not hits and vetoes[index]:
            message = f"dead rule: it is vetoed on all the texts that it matches ({vetoes[index]:,})."
            yield _warn(rule, f"{message} Narrow the part after @@.")
        elif not hits:
            yield _warn(rule, f"dead rule: it matches none of the {len(texts):,} texts. Loosen or delete it.")
        elif all(others):
            kept.remove(index)
            common = set.intersection(*others)
            cover = f"line {rules[min(common)].line} gives" if common else "other rules give"
            message = f"redundant rule: {cover} the same label to all the texts that it fires on ({hits:,})."
            yield _warn(rule, f"{message} Delete it, unless other texts need it.")
