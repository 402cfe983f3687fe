"""Find rules that are broken, do not mean what they seem to, or add nothing."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from nre.data.rule_books.book import RuleBook
from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.exact.symbolic import RuleTimeout
from nre.parser.errors import point_at
from nre.parser.regex.syntax import ASCII, Anchor, Choice, Series, descend
from nre.parser.rules import Rule, RuleLocation
from nre.parser.symbolic import read_rule
from nre.review.implication import implies, matches_everything, meaning
from nre.review.misreadings import misreadings

_CHINESE = re.compile("[\u3400-\u9fff]")


@dataclass(frozen=True, slots=True)
class Problem:
    """An error is a rule that cannot be read or can never fire. `message` gives the cause and the fix."""

    line: int
    severity: Literal["error", "warning"]
    message: str
    origin: RuleLocation


def lint(book: RuleBook, texts: Sequence[str] | None = None) -> list[Problem]:
    """The problems in order of line. With `texts`, they include dead and redundant rules."""
    rules, problems = [], []
    for entry, outcome in book.outcomes():
        if isinstance(outcome, Rule):
            rules.append(outcome)
        else:
            problems.append(Problem(entry.line, "error", str(outcome), entry.origin))
    for entry in [*book.entries, *book.named]:
        problems += [Problem(entry.line, "warning", x, entry.origin) for x in misreadings(entry, book)]
    has_chinese = any(map(_CHINESE.search, [*(rule.label + rule.typed for rule in rules), *(texts or ())]))
    firsts: dict[Hashable, dict[str, Rule]] = defaultdict(dict)
    useful = []
    for rule in rules:
        problems += [*_empty_branches(rule), *_boundaries(rule, has_chinese)]
        positive, negative = rule.program.positive, rule.program.negative
        same = firsts[meaning(positive), negative and meaning(negative), rule.role, rule.allow, rule.priority]
        if negative and implies(positive, negative):
            message = "the negative part matches wherever the positive part does, so the rule never fires."
            problems.append(Problem(rule.line, "error", f"{message} Narrow the part after @@.", rule.origin))
        elif rule.label in same:
            problems.append(_warn(rule, f"duplicate of {same[rule.label].place}. Delete one of them."))
        else:
            if same and rule.role == "gives":
                other = next(iter(same.values()))
                message = (
                    f"{other.place} has the same pattern under the label {other.label}, so they always "
                    "conflict. Keep one, unless such texts have both labels."
                )
                problems.append(_warn(rule, message))
            same[rule.label] = rule
            useful.append(rule)
    problems += _similar_labels(rules)
    if texts is not None:
        problems += _against_texts(Matcher(useful), texts)
    return sorted(problems, key=lambda problem: problem.line)


def _warn(rule: Rule, message: str, position: int | None = None) -> Problem:
    caret = "" if position is None else f"\n{point_at(rule.source, position)}"
    return Problem(rule.line, "warning", message + caret, rule.origin)


def _similar_labels(rules: Sequence[Rule]) -> Iterator[Problem]:
    spellings: dict[str, dict[str, Rule]] = defaultdict(dict)
    for rule in rules:
        spellings[unicodedata.normalize("NFKC", rule.label).casefold()].setdefault(rule.label, rule)
    for first, *others in map(dict.values, spellings.values()):
        for rule in others:
            yield _warn(
                rule, f"{rule.label} and {first.label}, on {first.place}, are two labels. Spell them alike."
            )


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
        remedy = (
            r"Write (?a:\b)." if rule.options.dialect == "python" else "Remove it and give --whole-words."
        )
        message = rf"\b finds no boundary between Chinese and Latin letters or digits. {remedy}"
        yield _warn(rule, message, in_unicode[0])


def _against_texts(matcher: Matcher, texts: Sequence[str]) -> Iterator[Problem]:
    rules = matcher.rules
    # For each rule, the sets of rules that it fired together with.
    company: list[Counter[tuple[int, ...]]] = [Counter() for _ in rules]
    vetoes: Counter[int] = Counter()
    try:
        firings = matcher.run(texts)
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
                if other != index and other in kept and _stands_in(rules[other], rule)
            }
            for together in company[index]
        ]
        if not hits and vetoes[index]:
            message = f"dead rule: it is vetoed on all the texts that it matches ({vetoes[index]:,})."
            remedy = "Narrow the part after @@." if rule.program.negative else "`nre explain` shows by what."
            yield _warn(rule, f"{message} {remedy}")
        elif not hits:
            yield _warn(rule, f"dead rule: it matches none of the {len(texts):,} texts. Loosen or delete it.")
        elif all(others):
            kept.remove(index)
            common = set.intersection(*others)
            cover = f"{rules[min(common)].place} gives" if common else "other rules give"
            message = f"redundant rule: {cover} the same label to all the texts that it fires on ({hits:,})."
            yield _warn(rule, f"{message} Delete it, unless other texts need it.")


def _stands_in(other: Rule, rule: Rule) -> bool:
    """Whether `other` gives the same label with the same rank."""
    is_in_time = other.line < rule.line or not rule.options.first_match
    return (other.label, other.priority) == (rule.label, rule.priority) and is_in_time
