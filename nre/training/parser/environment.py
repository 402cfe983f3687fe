"""The gymnasium environment in which the parser rewrites rules, and the scoring of a rewritten rule."""

import copy
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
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
from nre.parser.rules import Rule
from nre.parser.seq2seq.rewriter import Choices
from nre.records import LabelledText

# An edit that changes nothing on the labelled texts is still a risk on others.
EDIT_COST = 0.3


class Gain(NamedTuple):
    right: int = 0
    wrong: int = 0

    def score(self, precision: float) -> float:
        """Zero where the hits gained have just the precision asked for.

        Fewer right hits never win, or a rule just under that precision would be rewritten to match nothing.
        """
        score = self.right - self.wrong * precision / max(1 - precision, 1e-3)
        return min(score, self.right) if self.right < 0 else score


class RewriteScorer:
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


class RewritingEnv(gymnasium.Env[Any, Any]):
    """An episode shows one rule, and takes one action: 0 keeps it, and `n` makes the edit number `n - 1`.

    The reward is the judge's score, squashed so that one reckless edit does not drown the rest.
    """

    def __init__(self, judge: RewriteScorer, index: int, choices: Choices, precision: float) -> None:
        self.index, self.rule, self.choices, self.precision = index, judge.rules[index], choices, precision
        self.observation_space = gymnasium.spaces.Discrete(len(judge.rules))
        self.action_space = gymnasium.spaces.Discrete(len(choices.edits) + 1)
        self._judge = copy.copy(judge)
        self._judge.rules = list(judge.rules)
        self.outcome = cache(self._outcome)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        return self.index, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        rule, gain = self.outcome(int(action))
        reward = math.asinh(gain.score(self.precision)) - EDIT_COST * bool(action)
        return self.index, reward, True, False, {"source": rule.source}

    def _outcome(self, action: int) -> tuple[Rule, Gain]:
        if action:
            with suppress(NreError):  # The rewritten rule timed out on a text.
                rewritten = self.rule.with_source(self.choices.after(action))
                return rewritten, self._judge.gain(self.index, rewritten)
        return self.rule, Gain()


def _bits(flags: list[bool]) -> int:
    return int.from_bytes(np.packbits(np.array(flags, bool), bitorder="little").tobytes(), "little")
