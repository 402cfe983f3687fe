"""Allow-lists: a match cancels the hits that it overlaps, and no others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from nre.exact.backtracking import Backtracker
from nre.exact.rule_set import RuleSet
from nre.parser.regex.syntax import Group
from nre.parser.render import to_syntax
from nre.parser.rules import EVERY_LABEL, Rule
from nre.parser.tree import Node, alternatives

# A gap can cross this character, but no word of a rule has it.
_MASK = "\ufffc"


class AllowLists:
    """The `~label` rules of a book, and each rule's own allow-list."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._entries = RuleSet(rules)
        self._firing = lru_cache(maxsize=64)(self._entries_in)

    def covering(self, rule: Rule, text: str) -> list[Rule]:
        """The entries that apply to `rule` and occur in the text."""
        return [
            entry
            for entry in self._firing(text)
            if (
                entry.label in (rule.label, EVERY_LABEL)
                if entry.role == "allows"
                else entry.line == rule.line
            )
        ]

    def masked(self, rule: Rule, text: str) -> str:
        """The text with all that is allowed blotted out, and every offset kept."""
        if not (entries := self.covering(rule, text)):
            return text
        chars = list(text)
        for entry in entries:
            for pattern in _overlapping(entry.program.positive):
                for found in pattern.find_all(text):
                    start, end = found.span(1)
                    chars[start:end] = _MASK * (end - start)
        return "".join(chars)

    def _entries_in(self, text: str) -> list[Rule]:
        return [self._rules[index] for index in self._entries.hits([text])[0] if index >= 0]


def allow_entries(rules: Sequence[Rule]) -> list[Rule]:
    own = [replace(rule.with_source(rule.allow), allow="") for rule in rules if rule.allow]
    return [rule for rule in rules if rule.role == "allows"] + own


@lru_cache(maxsize=4096)
def _overlapping(node: Node) -> list[Backtracker]:
    """One pattern a branch, so that a short branch does not hide a longer one that starts with it."""
    return [Backtracker(Group(Group(to_syntax(branch), "(", 1), "(?=")) for branch in alternatives(node)]
