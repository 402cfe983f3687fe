"""The gymnasium environment in which the parser rewrites rules, and the scoring of a rewritten rule."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, reduce
from operator import or_
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.exact.prefilter import required_literals
from nre.parser.phrases import fold
from nre.parser.render import to_syntax
from nre.parser.rules import Rule, make_rule
from nre.parser.seq2seq.edits import apply_edit, list_edits
from nre.parser.seq2seq.tokens import tokenize
from nre.parser.symbolic import split_rule
from nre.parser.tree import Find, leaves
from nre.records import LabelledText

KEEP = 0


class Gain(NamedTuple):
    right: int = 0
    wrong: int = 0

    def score(self, precision: float) -> float:
        """Zero where the hits gained have just the precision asked for.

        Fewer right hits never win, or a rule just under that precision would be rewritten to match nothing.
        """
        score = self.right - self.wrong * precision / max(1 - precision, 1e-3)
        return min(score, self.right) if self.right < 0 else score


class Judge:
    """Counts what a label gains on some labelled texts if one of its rules is replaced.

    A set of texts is an integer with one bit for each.
    """

    def __init__(self, rules: Sequence[Rule], labelled: Sequence[LabelledText]) -> None:
        self.rules = list(rules)
        self._texts = [item.text for item in labelled]
        folded = [fold(text) for text in self._texts]
        self._holding = cache(lambda literal: _bits([literal in text for text in folded]))
        self._true = cache(lambda label: _bits([label in item.labels for item in labelled]))
        self._hits: dict[str, int] = {}
        self._by_label: dict[str, list[int]] = defaultdict(list)
        for index, rule in enumerate(self.rules):
            self._by_label[rule.label].append(index)

    def gain(self, index: int, rewritten: Rule) -> Gain:
        """Texts that another rule gives the same label count neither way."""
        others = (self.hits(self.rules[other]) for other in self._by_label[rewritten.label] if other != index)
        free, true = ~reduce(or_, others, 0), self._true(rewritten.label)
        before, after = self.hits(self.rules[index]) & free, self.hits(rewritten) & free
        return Gain(*((after & kind).bit_count() - (before & kind).bit_count() for kind in (true, ~true)))

    def hits(self, rule: Rule) -> int:
        if rule.source not in self._hits:
            possible = (1 << len(self._texts)) - 1
            for clause in required_literals(to_syntax(rule.program.positive)):
                possible &= reduce(or_, (self._holding(fold(literal)) for literal in clause))
            packed = np.frombuffer(possible.to_bytes(len(self._texts) // 8 + 1, "little"), np.uint8)
            rows = np.flatnonzero(np.unpackbits(packed, bitorder="little")).tolist()
            firings = Matcher([rule]).run([self._texts[row] for row in rows]) if rows else []
            self._hits[rule.source] = sum(
                1 << row for row, hit in zip(rows, firings, strict=True) if hit.fired
            )
        return self._hits[rule.source]


class RewritingEnv(gymnasium.Env):
    """An episode shows one rule and takes one action: `KEEP`, or 1 + the number of one of the rule's edits.

    The reward is the judge's score, squashed so that one reckless edit does not drown the rest.
    `reset(options={"rule": n})` chooses the rule. Actions outside `info["action_mask"]` keep it.
    """

    def __init__(self, judge: Judge, indices: Sequence[int], *, precision: float) -> None:
        """`indices` are the judge's rules that may be rewritten; an observation is a place in them."""
        self.judge, self.indices, self.precision = judge, list(indices), precision
        self.rules = [judge.rules[index] for index in indices]
        self.tokens = [tokenize(rule.source) for rule in self.rules]
        self.edits = [list_edits(tokens) for tokens in self.tokens]
        self._actions = np.arange(1 + max(map(len, self.edits)))
        self.observation_space = gymnasium.spaces.Discrete(len(self.rules))
        self.action_space = gymnasium.spaces.Discrete(len(self._actions))
        self._shown = 0
        self.outcome = cache(self._outcome)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._shown = options["rule"] if options else int(self.np_random.integers(len(self.rules)))
        return self._shown, {"action_mask": self._actions <= len(self.edits[self._shown])}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        rule, gain = self.outcome(self._shown, int(action))
        return self._shown, math.asinh(gain.score(self.precision)), True, False, {"source": rule.source}

    def _outcome(self, shown: int, action: int) -> tuple[Rule, Gain]:
        """An edit that leaves no word, touches the veto or does not run is not made."""
        rule = self.rules[shown]
        if KEEP < action <= len(self.edits[shown]):
            source = apply_edit(rule.source, self.tokens[shown], self.edits[shown][action - 1])
            try:
                rewritten = make_rule(rule.line, rule.label, source, rule.notes)
                finds = [leaf for leaf in leaves(rewritten.program.positive) if isinstance(leaf, Find)]
                if (
                    any(find.can_go_soft for find in finds)
                    and split_rule(source)[1] == split_rule(rule.source)[1]
                ):
                    return rewritten, self.judge.gain(self.indices[shown], rewritten)
            except NreError:
                pass
        return rule, Gain()


def _bits(flags: list[bool]) -> int:
    return int.from_bytes(np.packbits(np.array(flags, bool), bitorder="little").tobytes(), "little")
