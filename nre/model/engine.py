"""One batch of texts through rules, student, modules and teacher."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from nre.exact.matcher import Firings, Matcher
from nre.model.decision import held_hits, standings
from nre.model.learned import Learned
from nre.model.signals import RuleSignals, in_any_spelling
from nre.model.teacher import Teacher
from nre.parser.respelling import respell
from nre.parser.rules import Rule
from nre.parser.seq2seq.rewrite import Rewrite
from nre.student.arrays import logit, sigmoid
from nre.student.batch import Batch
from nre.text.markers import converse
from nre.text.spelling import fold

if TYPE_CHECKING:
    from nre.modules.soft import SoftMatches
    from nre.parser.seq2seq.parser import NeuralParser

# A soft match can tip the verdict for this many of the labels that the student finds unlikely.
LEADING = 2
# A label's margin holds for its sure matches too, up to these log-odds. Hardly any match is surer.
MOST_SURENESS = 1.0


@dataclass(frozen=True)
class Verdicts:
    """Tables are [texts, labels]. `student` has the student's own log-odds, and `logits` the teacher's.

    `regex` has the firings on the texts as given. `sources` says which passage of the batch and which of
    the student's labels each score is from.
    """

    texts: Sequence[str]
    batch: Batch
    regex: Sequence[Firings]
    signals: RuleSignals
    soft: SoftMatches | None
    student: np.ndarray
    sources: tuple[np.ndarray, np.ndarray]
    logits: np.ndarray
    standings: np.ndarray
    given: np.ndarray


def soft_rules(rules: Sequence[Rule], parser: NeuralParser | None, rewrites: Sequence[Rewrite]) -> list[Rule]:
    """The trees that the modules run: the neural parser's, with its rewrites, if the model has one."""
    programs = [rule.program for rule in rules]
    if parser is not None:
        rewritten = {(rewrite.label, rewrite.before): rewrite.after for rewrite in rewrites}
        programs = parser.parse_all([rewritten.get((rule.label, rule.source), rule.source) for rule in rules])
    return [replace(rule, program=respell(own, fold)) for rule, own in zip(rules, programs, strict=True)]


def truth_logits(truth: np.ndarray) -> np.ndarray:
    return logit(truth.astype(float).clip(1e-6, 1 - 1e-4))


class Engine:
    """Binds what was learned to a rule file, which may differ from the one that was fitted."""

    def __init__(self, learned: Learned, teacher: Teacher, matcher: Matcher) -> None:
        self.learned, self.matcher, decision = learned, matcher, learned.decision
        is_folded = all(
            fold(rule.source + rule.allow) == rule.source + rule.allow for rule in matcher.all_rules
        )
        self.folded_matcher = matcher if is_folded else matcher.respelled(fold)
        self.rule_columns = [matcher.labels.index(rule.label) for rule in matcher.rules]
        # -1 is a label or a rule that the fit never saw, and picks the value appended for it.
        places = {label: column for column, label in enumerate(learned.labels)}
        self.columns = np.array([places.get(label, -1) for label in matcher.labels])
        self.converse_columns = np.array([places.get(converse(label) or "", -1) for label in matcher.labels])
        fitted = {key: index for index, key in enumerate(learned.rules)}
        indices = np.array([fitted.get((rule.label, rule.source), -1) for rule in matcher.rules])
        self.held_rules = np.append(decision.held_rules, True)[indices]
        self.rare = np.append(decision.rare_labels, True)[self.columns]
        self.margins = np.append(decision.margins, 0)[self.columns]
        shifts, silence = (
            np.append(teacher.rule_shifts, 0)[indices],
            np.append(teacher.silence, 0)[self.columns],
        )
        self.teacher = replace(teacher, rule_shifts=shifts, silence=silence)
        self.executor = learned.soft and learned.soft.bind(
            soft_rules(matcher.rules, learned.parser, learned.rewrites), learned.neural
        )

    def judge(self, texts: Sequence[str]) -> Verdicts:
        learned, folded = self.learned, list(map(fold, texts))
        regex, signals = self._run_rules(texts, folded)
        oriented, orientations = zip(*map(learned.layout.markers.orient, folded), strict=True)
        batch, ways = Batch(oriented, learned.layout, learned.encoder), np.array(orientations)[:, None]
        # The student knows a reversed text under the converse labels, and no unmarked or empty one.
        columns = np.where(ways == "reversed", self.converse_columns, self.columns)
        is_blank = np.array([not text.strip() for text in texts])[:, None]
        columns = np.where((ways == "unknown") | is_blank, -1, columns)
        logits, doubt, passages = self._ask_student(batch, columns)
        student = np.where(columns < 0, -np.inf, logits - doubt)
        logits = np.where((columns < 0) & ~signals.hits, -np.inf, logits - signals.remaining(doubt))

        soft, least = None, logit(min(learned.decision.threshold, 1 - 1e-9)) + self.margins
        if self.executor:
            candidates = self._candidates(logits, signals, least) & (ways == "usual") & ~is_blank
            soft = self.executor.match(oriented, signals.firings, candidates, batch.trunk_of_texts())
            signals = signals.with_soft(soft.truth, soft.contrary)
        logits = self._project(logits, signals, soft, least)
        held = held_hits(signals, self.held_rules, doubt * learned.decision.doubt_holds)
        held |= signals.hits & (columns < 0)
        if soft is not None:
            held |= soft.accepted & ~signals.vetoed
        scores = standings(logits, held, signals.remaining(self.margins), single_label=learned.single_label)
        given = scores >= learned.decision.threshold
        return Verdicts(
            texts, batch, regex, signals, soft, student, (passages, columns), logits, scores, given
        )

    def _run_rules(self, texts: Sequence[str], folded: Sequence[str]) -> tuple[list[Firings], RuleSignals]:
        single_label = self.learned.single_label
        firings = regex = self.matcher.run(texts, single_label=single_label)
        if self.folded_matcher is not self.matcher or folded != list(texts):
            others = self.folded_matcher.run(folded, single_label=single_label)
            firings = [in_any_spelling(*pair, self.rule_columns) for pair in zip(regex, others, strict=True)]
        return regex, RuleSignals.of(self.matcher, firings, single_label=single_label)

    def _ask_student(self, batch: Batch, columns: np.ndarray) -> list[np.ndarray]:
        """Its opinion in the rule file's columns. Where it has none, that is even odds."""
        if self.learned.student is None:
            return [np.zeros(columns.shape, dtype=kind) for kind in (np.float32, np.float32, int)]
        return [np.take_along_axis(x, columns, 1) * (columns >= 0) for x in self.learned.student.judge(batch)]

    def _candidates(self, logits: np.ndarray, signals: RuleSignals, least: np.ndarray) -> np.ndarray:
        """Where a soft match is worth looking for."""
        student = self.learned.student
        leading = np.argsort(np.argsort(-logits, axis=1, kind="stable"), axis=1) < LEADING
        if self.learned.decision.modules:
            # A student here stands in for And_Ordered's reading, and has even odds at its bias.
            wanted = signals.hits | (leading | (logits > student.bias.max()) if student else True)
            return (wanted | self.rare) & ~signals.vetoed
        # Where even a perfect match would not reach the threshold, the search is saved.
        reach = self.teacher.project(logits, signals) + self.teacher.confidences.get("soft", 0) >= least
        return ((reach & (leading | (logits > 0))) | self.rare) & ~signals.hits & ~signals.vetoed

    def _project(
        self, logits: np.ndarray, signals: RuleSignals, soft: SoftMatches | None, least: np.ndarray
    ) -> np.ndarray:
        if soft is None:
            return self.teacher.project(logits, signals)
        from nre.modules.soft import SURE

        truth = signals.tree_truths
        if modules := self.learned.decision.modules:
            weight, bias = modules[0], np.array(modules[1])[self.columns]
            signals = signals.with_rival_trees()
            if self.learned.student:
                # It stands for the reading of the sentence by a rule's And_Ordereds, of which most have two.
                truth = truth * sigmoid(logits) ** 2
            logits = np.where((truth > 0) & np.isfinite(logits), weight * truth_logits(truth) + bias, -np.inf)
        logits = self.teacher.project(logits, signals)
        # For a label that the student has hardly seen, a sure match is put at the threshold.
        lowered = least - self.margins.clip(max=MOST_SURENESS)
        alone = logit(truth.clip(0, 0.99)) - logit(SURE) + lowered.clip(max=logit(0.99))
        return np.where(self.rare & (truth > 0) & ~signals.vetoed, np.maximum(logits, alone), logits)
