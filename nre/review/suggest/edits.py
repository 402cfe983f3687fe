"""One change to a rule file, made in the rule as its owner typed it."""

import re
from dataclasses import dataclass
from typing import Literal

from nre.parser.errors import RuleSyntaxError
from nre.parser.rules import Rule, make_rule
from nre.parser.symbolic import split_rule
from nre.parser.tree import leaves

EditKind = Literal["phrase", "rule", "veto", "rewrite"]


@dataclass(frozen=True, slots=True)
class Edit:
    """`index` is the changed rule's place in the list, or None for a new rule. `new` is regex.

    A phrase goes `beside` a piece of the rule. `words` are what the edit takes from the texts.
    """

    kind: EditKind
    label: str
    index: int | None
    new: str
    beside: str = ""
    words: str = ""

    def applied(self, rules: list[Rule]) -> Rule | None:
        """The changed or new rule; None if the rule has no place for the change."""
        if self.index is None:
            return make_rule(max(rule.line for rule in rules) + 1, self.label, self.new, ("suggested",))
        rule = rules[self.index]
        positive, negative = split_rule(rule.source)
        if self.kind == "phrase":
            source = _with_alternative(positive, self.beside, self.new) + rule.source[len(positive) :]
        elif self.kind == "veto":
            source = f"{positive}@@{negative}{'|' * bool(negative)}{self.new}"
        else:
            source = self.new
        try:
            changed = make_rule(rule.line, rule.label, source, rule.notes)
        except RuleSyntaxError:
            return None
        # The same letters may also stand in a class, and a new group renumbers backreferences.
        is_intact = set(leaves(rule.program.positive)) <= set(leaves(changed.program.positive))
        return changed if source != rule.source and (is_intact or self.kind == "rewrite") else None


def _with_alternative(pattern: str, old: str, new: str) -> str:
    piece = re.escape(old)
    if branch := re.search(rf"(?:^|(?<!\\)[(|]|\(\?:){piece}(?=[|)]|\Z)(?:\|[\w ]+(?=[|)]|\Z))*", pattern):
        return f"{pattern[: branch.end()]}|{new}{pattern[branch.end() :]}"
    return re.sub(rf"(?<![\w\\]){piece}(?![\w*+?{{])", lambda _: f"({old}|{new})", pattern, count=1)
