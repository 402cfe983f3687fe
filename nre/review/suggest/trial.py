"""A rule file under change, and what each change would do to its labels on the texts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from nre.exact.matcher import Matcher
from nre.parser.rules import Rule, RuleOptions
from nre.review.suggest.judge import Judge


@dataclass(frozen=True, slots=True)
class Effect:
    """The change in right and wrong labels. `improved` and `harmed` are rows of the texts.

    `credit` and `weight` are the change in right and in all labels as the judge weighs them.
    """

    right: int
    wrong: int
    improved: list[int]
    harmed: list[int]
    credit: float
    weight: float


class Trial:
    """`rules` give labels. The others, `!label` lines and allow-lists, stay as they are and go on holding."""

    def __init__(self, matcher: Matcher, judge: Judge, *, single_label: bool) -> None:
        rules = matcher.rules
        self.rules, self.judge, self.single_label = list(rules), judge, single_label or matcher.first_match
        self.others = [rule for rule in matcher.all_rules if rule.role != "gives"]
        self.next_line = max(rule.line for rule in matcher.all_rules) + 1
        self.texts, self.truth = judge.texts, judge.truth
        self.hits = self.hits_of(rules)
        self.fired: list[dict[int, str]] = [{} for _ in self.texts]
        for index, rows in enumerate(self.hits):
            for row in rows:
                self.fired[row][index] = rules[index].label
        self.said = [self._labels(fired) for fired in self.fired]

    def hits_of(self, rules: Sequence[Rule]) -> list[set[int]]:
        """The rows on which each rule fires, whatever its rank."""
        hits: list[set[int]] = [set() for _ in rules]
        unranked = [replace(x, priority=None, options=RuleOptions()) for x in (*rules, *self.others)]
        for row, firing in enumerate(Matcher(unranked).run(self.texts) if rules else ()):
            for index in firing.fired:
                hits[index].add(row)
        return hits

    def effect(self, index: int | None, label: str, hits: set[int]) -> Effect:
        """What happens if the rule at `index`, or a new last one, fires on just these rows."""
        right = wrong = 0
        credit = weight = 0.0
        improved: list[int] = []
        harmed: list[int] = []
        for row, fired in self._changes(index, label, hits):
            before, after = self.said[row], self._labels(fired)
            more_right = len(after.intersection(self.truth[row])) - len(before.intersection(self.truth[row]))
            more_wrong = len(after) - len(before) - more_right
            right, wrong = right + more_right, wrong + more_wrong
            old, new = self.judge.weigh(row, before), self.judge.weigh(row, after)
            credit, weight = credit + new[0] - old[0], weight + new[1] - old[1]
            if more_right != more_wrong:
                (improved if more_right > more_wrong else harmed).append(row)
        return Effect(right, wrong, improved, harmed, credit, weight)

    def accept(self, index: int | None, rule: Rule, hits: set[int]) -> None:
        for row, fired in self._changes(index, rule.label, hits):
            self.fired[row], self.said[row] = fired, self._labels(fired)
        place = len(self.rules) if index is None else index
        self.next_line += index is None
        self.rules[place : place + 1], self.hits[place : place + 1] = [rule], [hits]

    def _changes(self, index: int | None, label: str, hits: set[int]) -> Iterable[tuple[int, dict[int, str]]]:
        place, before = (len(self.rules), set()) if index is None else (index, self.hits[index])
        for row in sorted(hits ^ before):
            others = {other: name for other, name in self.fired[row].items() if other != place}
            yield row, (others | {place: label}) if row in hits else others

    def _labels(self, fired: dict[int, str]) -> set[str]:
        if self.single_label and len(fired) > 1:
            return {Counter(fired[index] for index in sorted(fired)).most_common(1)[0][0]}
        return set(fired.values())
