"""A whole rule book at work: its rules, `!label` lines, allow-lists and priorities."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, count
from typing import Any

from nre.exact.allow_list import AllowLists, allow_entries
from nre.exact.rule_set import Hits, RuleSet
from nre.parser.respelling import Fold, respell
from nre.parser.rules import EVERY_LABEL, Rule
from nre.records import Evidence, Prediction, Span


@dataclass(slots=True)
class Firings:
    """`fired` and `vetoed` are indices into the rules, and `barred` into the labels. All ascend.

    No model may give a barred label: a `!label` line fired, or a rule that outranks it. A hit is vetoed
    where its negative part matches, an allow-list cancels it, or its label is barred.
    """

    fired: list[int]
    vetoed: list[int]
    barred: list[int] = field(default_factory=list)


class Matcher:
    """`all_rules` is the whole book. `rules` are those that give a label, and `labels` are theirs."""

    def __init__(self, all_rules: Sequence[Rule], allowed: Sequence[Rule] | None = None) -> None:
        self.all_rules = list(all_rules)
        self.rules = [rule for rule in self.all_rules if rule.role == "gives"]
        self.labels = list(dict.fromkeys(rule.label for rule in self.rules))
        self.first_match = any(rule.options.first_match for rule in self.all_rules)
        self._columns = {label: column for column, label in enumerate(self.labels)}
        # The `!label` lines come last, so that an index means the same here and in `rules`.
        self._set = RuleSet(self.rules + [rule for rule in self.all_rules if rule.role == "bars"])
        self._allowed = allow_entries(self.all_rules) if allowed is None else allowed
        self._allow_lists = AllowLists(self._allowed) if self._allowed else None
        self._ranks = [
            (math.inf if rule.priority is None else rule.priority, index * self.first_match)
            for index, rule in enumerate(self.rules)
        ]
        self._best_ranks = {
            self.rules[x].label: self._ranks[x] for x in self._by_rank(range(len(self.rules)))[::-1]
        }
        self._is_ranked = self.first_match or len(set(self._ranks)) > 1

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.all_rules, self._allowed)

    def respelled(self, fold: Fold) -> Matcher:
        """The matcher for texts that went through `fold`. Its rules keep their order and their sources."""
        rules, allowed = (
            [replace(rule, program=respell(rule.program, fold)) for rule in group]
            for group in (self.all_rules, self._allowed)
        )
        return Matcher(rules, allowed)

    def run(self, texts: Sequence[str], *, single_label: bool = False) -> list[Firings]:
        """Priorities bar labels only where a text gets one: under `single_label`, or first match.

        Do not change the results: texts with the same hits share one.
        """
        hits = self._hits(texts)
        firings = {found: self._firings(found, single_label) for found in set(hits)}
        return list(map(firings.__getitem__, hits))

    def spans(self, rule_index: int, text: str) -> list[Span]:
        """Where the leaves of a rule's positive part match; empty if that part does not."""
        if self._allow_lists is None:
            return self._set.spans(rule_index, text) or []
        spans = self._set.spans(rule_index, self._allow_lists.masked(self.rules[rule_index], text)) or []
        return [replace(span, text=text[span.start : span.end]) for span in spans]

    def predict(self, texts: Sequence[str], *, single_label: bool = False) -> list[Prediction]:
        """Labels come in the order of priority. Each one's evidence is its first firing rule."""
        hits, rules = self._hits(texts), self.rules
        cited = {
            found: self._cited(self._firings(found, single_label).fired, single_label) for found in set(hits)
        }
        spans = self.spans if self._allow_lists else self._set.spans
        predictions = [Prediction([], []) for _ in texts]
        for row in compress(count(), hits):
            prediction, text = predictions[row], texts[row]
            for index in cited[hits[row]]:
                rule = rules[index]
                prediction.labels.append(rule.label)
                prediction.evidence.append(
                    Evidence(rule.label, 1.0, "exact", rule.line, spans(index, text) or [], rule.id)
                )
        return predictions

    def barring(self, label: str, text: str, *, single_label: bool = False) -> Rule | None:
        """The rule that bars a label from a text: a `!label` line, or else a rule that outranks it."""
        [firing] = self.run([text], single_label=single_label)
        if self._columns.get(label) not in firing.barred:
            return None
        hits = [self._set.rules[index] for index in self._hits([text])[0] if index >= 0]
        bars = [rule for rule in hits if rule.role == "bars" and rule.label in (label, EVERY_LABEL)]
        return bars[0] if bars else self.rules[self._by_rank(firing.fired)[0]]

    def allowing(self, rule_index: int, text: str) -> Rule | None:
        """The allow-list entry that cancels a rule's hit, if the text has no other hit of that rule."""
        if self._allow_lists is None or self._set.spans(rule_index, text) is None:
            return None
        rule = self.rules[rule_index]
        return self._allow_lists.covering(rule, text)[0] if self._is_cancelled(rule_index, text) else None

    def _hits(self, texts: Sequence[str]) -> list[Hits]:
        hits = self._set.hits(texts)
        for row in compress(count(), hits) if self._allow_lists else ():
            hits[row] = tuple(~x if x >= 0 and self._is_cancelled(x, texts[row]) else x for x in hits[row])
        return hits

    def _firings(self, hits: Hits, single_label: bool) -> Firings:
        fired = [index for index in hits if index >= 0]
        ranks_decide = self._is_ranked and (single_label or self.first_match)
        if len(self._set.rules) == len(self.rules) and not ranks_decide:
            return Firings(fired, [~index for index in hits if index < 0], [])
        giving, rules = len(self.rules), self._set.rules
        barred = {rules[index].label for index in fired if index >= giving}
        barred = set(self.labels) if EVERY_LABEL in barred else barred & self._columns.keys()
        fired = [index for index in fired if index < giving and rules[index].label not in barred]
        if ranks_decide and fired:
            barred |= self._outranked(fired)
            fired = [index for index in fired if rules[index].label not in barred]
        matched = (max(index, ~index) for index in hits)
        vetoed = [index for index in matched if index < giving and index not in fired]
        return Firings(fired, vetoed, sorted(self._columns[label] for label in barred))

    def _cited(self, fired: list[int], single_label: bool) -> list[int]:
        """One rule for each label that is given."""
        if len(fired) < 2:
            return fired
        by_label: dict[str, list[int]] = defaultdict(list)
        for index in self._by_rank(fired) if self._is_ranked else fired:
            by_label[self.rules[index].label].append(index)
        given = [max(by_label.values(), key=len)] if single_label else by_label.values()
        return [indices[0] for indices in given]

    def _is_cancelled(self, index: int, text: str) -> bool:
        rule = self._set.rules[index]
        if self._allow_lists is None or (rule.role == "bars" and not rule.allow):
            return False
        masked = self._allow_lists.masked(rule, text)
        return masked is not text and self._set.spans(index, masked) is None

    def _outranked(self, fired: list[int]) -> set[str]:
        """The labels whose hits rank below the best hit, and those that have no rule as high."""
        best = min(self._ranks[index] for index in fired)
        winners = {self.rules[index].label for index in fired if self._ranks[index] == best}
        losers = {self.rules[index].label for index in fired} - winners
        return losers | {label for label, rank in self._best_ranks.items() if rank > best}

    def _by_rank(self, indices: Sequence[int]) -> list[int]:
        return sorted(indices, key=self._ranks.__getitem__)
