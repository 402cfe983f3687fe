"""Turning what a model learned back into plain regex."""

import heapq
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from nre.model.model import Model
from nre.parser.rules import Rule
from nre.records import LabelledText
from nre.review.metrics import Counts, micro_counts
from nre.review.suggest.candidates import LEAST_TEXTS, additions, vetoes
from nre.review.suggest.edits import Edit
from nre.review.suggest.judge import Judge
from nre.review.suggest.trial import Effect, Trial, hits_of
from nre.review.suggest.words import Names

# The hits that an addition gains may be wrong this many times as often as the rules' own.
ERROR_RATIO = 2.75
LEAST_PRECISION = 0.7
# The share of one right hit that an addition must have to spare, which holds back those of few texts.
DOUBT = 0.2
NEW_RULE_DISCOUNT = 0.8
EXAMPLES = 5


@dataclass(frozen=True)
class Suggestion:
    """`effect` is measured with all earlier suggestions in place. `before` is None for a new rule."""

    edit: Edit
    before: Rule | None
    after: Rule
    effect: Effect


@dataclass(frozen=True)
class Advice:
    """`rules` is the file with every suggestion. Effects count rows of `texts`, the labelled ones first.

    `judged` scores the old and the new file on all texts, and `measured` on the labelled ones alone.
    """

    suggestions: list[Suggestion]
    rules: list[Rule]
    texts: list[str]
    labelled: int
    judged: tuple[Counts, Counts]
    measured: tuple[Counts, Counts]


def suggest(model: Model, texts: Sequence[str], labelled: Sequence[LabelledText] = ()) -> Advice:
    """The judge of an edit is a text's true labels where it has them, and the model's labels elsewhere."""
    return advise(model, Judge.of(model, texts, labelled))


def advise(model: Model, judge: Judge) -> Advice:
    trial = Trial(model.rules, judge, single_label=model.single_label)
    said, chooser = list(trial.said), _Chooser(trial)
    places = {(rule.label, rule.source): index for index, rule in enumerate(model.rules)}
    for rewrite in model.learned.rewrites:
        if (index := places.get((rewrite.label, rewrite.before))) is not None:
            chooser.consider(Edit("rewrite", rewrite.label, index, rewrite.after))
    for veto in vetoes(trial):
        chooser.consider(veto)
    chooser.add_best_first(additions(trial, model.learned.markers))

    def scored(count: int) -> tuple[Counts, Counts]:
        old, new = (micro_counts(x[:count], judge.truth[:count], model.labels) for x in (said, trial.said))
        return old, new

    return Advice(
        chooser.chosen, trial.rules, judge.texts, judge.labelled, scored(len(said)), scored(judge.labelled)
    )


class _Chooser:
    def __init__(self, trial: Trial) -> None:
        self.trial, self.names = trial, Names(trial.texts)
        weighed = [trial.judge.weigh(row, labels) for row, labels in enumerate(trial.said)]
        errors = (sum(given - right for right, given in weighed) + 1) / (sum(x for _, x in weighed) + 10)
        self.precision = max(1 - ERROR_RATIO * errors, LEAST_PRECISION)
        self.chosen: list[Suggestion] = []

    def worth(self, edit: Edit, effect: Effect) -> float:
        """Positive if the edit should be made."""
        surplus = effect.credit - self.precision * effect.weight
        if edit.kind == "rewrite":
            return surplus
        if len(effect.improved) < LEAST_TEXTS:
            return 0
        if edit.kind == "veto":
            return 2 * effect.right - effect.wrong
        return (surplus - DOUBT) * (NEW_RULE_DISCOUNT if edit.kind == "rule" else 1)

    def consider(self, edit: Edit) -> None:
        """Run the rule as it would stand in the file, after the edits so far, and keep it if it pays."""
        trial = self.trial
        if (rule := edit.applied(trial.rules)) is None:
            return
        [hits] = hits_of([rule], trial.texts)
        effect = trial.effect(edit.index, edit.label, hits)
        examples = [trial.texts[row] for row in effect.improved[:EXAMPLES]]
        if self.worth(edit, effect) > 0 and not self.names.occur_in(edit.words, examples):
            before = None if edit.index is None else trial.rules[edit.index]
            self.chosen.append(Suggestion(edit, before, rule, effect))
            trial.accept(edit.index, rule, hits)

    def add_best_first(self, edits: Collection[Edit]) -> None:
        """An addition is worth less once others cover its texts, so the leader is weighed again each time."""
        trial = self.trial
        tried = {edit: rule for edit in edits if (rule := edit.applied(trial.rules))}
        hits = dict(zip(tried, hits_of(list(tried.values()), trial.texts), strict=True))

        def rank(edit: Edit) -> float:
            rows = hits[edit] if edit.index is None else hits[edit] | trial.hits[edit.index]
            return -self.worth(edit, trial.effect(edit.index, edit.label, rows))

        def is_promising(edit: Edit) -> bool:
            return 2 * sum(edit.label in trial.truth[row] for row in hits[edit]) > len(hits[edit])

        # Of equals, the longer phrase is the safer one.
        queue = [(rank(x), -len(x.words), place, x) for place, x in enumerate(filter(is_promising, tried))]
        heapq.heapify(queue)
        while queue and queue[0][0] < 0:
            old_rank, length, place, edit = heapq.heappop(queue)
            if (new_rank := rank(edit)) > old_rank:
                heapq.heappush(queue, (new_rank, length, place, edit))
            else:
                self.consider(edit)
