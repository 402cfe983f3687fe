"""One change to a rule file, made in the rule as its owner typed it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from nre.parser.errors import RuleSyntaxError
from nre.parser.rules import Rule, RuleLocation
from nre.parser.symbolic import join_rule, split_rule
from nre.parser.tree import leaves

EditKind = Literal["phrase", "variant", "rewrite", "rule", "veto"]
# These take words that merely go with a label, or with a rule's false hits.
CORRELATES = ("rule", "veto")


@dataclass(frozen=True, slots=True)
class Edit:
    """`index` is the place of the rule that is changed, or that a new one is modelled on. `new` is regex.

    A phrase goes `beside` a piece of the rule. `words` are what the edit takes from the texts.
    """

    kind: EditKind
    label: str
    index: int
    new: str
    beside: str = ""
    words: str = ""

    @property
    def adds_rule(self) -> bool:
        return self.kind in ("variant", "rule")

    def made_in(self, positive: str, negative: str) -> tuple[str, str]:
        if self.kind == "phrase":
            return _with_alternative(positive, self.beside, self.new), negative
        if self.kind == "veto":
            return positive, f"{negative}{'|' * bool(negative)}{self.new}"
        if self.kind == "rewrite":
            return split_rule(self.new)[0], negative
        return self.new, negative * (self.kind == "variant")

    def applied(self, rules: list[Rule], next_line: int) -> Rule | None:
        """The changed or new rule; None if the rule has no place for the change."""
        rule = rules[self.index]
        try:
            changed = rule.with_source(join_rule(*self.made_in(*split_rule(rule.source))))
        except RuleSyntaxError:
            return None
        if self.adds_rule:
            return replace(changed, line=next_line, id=None, notes=("suggested",), origin=RuleLocation())
        # The same letters may also stand in a class, and a new group renumbers backreferences.
        is_intact = set(leaves(rule.program.positive)) <= set(leaves(changed.program.positive))
        return changed if changed.program != rule.program and (is_intact or self.kind == "rewrite") else None


def _with_alternative(pattern: str, old: str, new: str) -> str:
    piece = re.escape(old)
    if branch := re.search(
        rf"(?:^|(?<!\\)[(|]|\(\?i?:|\(\?i\)){piece}(?=[|)]|\Z)(?:\|[\w ]+(?=[|)]|\Z))*", pattern
    ):
        return f"{pattern[: branch.end()]}|{new}{pattern[branch.end() :]}"
    return re.sub(
        rf"(?:(?<=\\b)|(?<![\w\\])){piece}(?![\w*+?{{])", lambda _: f"({old}|{new})", pattern, count=1
    )
