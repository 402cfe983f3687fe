"""Turning what a model learned back into plain regex."""

import heapq
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from nre.exact.matcher import Matcher
from nre.model.model import Model
from nre.parser.rules import Rule
from nre.records import LabelledText
from nre.review.metrics import Counts, micro_counts
from nre.review.suggest.candidates import LEAST_TEXTS, correlates, stand_in_edits, vetoes
from nre.review.suggest.edits import CORRELATES, Edit
from nre.review.suggest.judge import Judge
from nre.review.suggest.trial import Effect, Trial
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
    """`effect` is measured with all earlier suggestions in place. A new rule is modelled on `before`."""

    edit: Edit
    before: Rule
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


def suggest(
    model: Model,
    texts: Sequence[str],
    labelled: Sequence[LabelledText] = (),
    *,
    with_correlates: bool = False,
) -> Advice:
    """The judge of an edit is a text's true labels where it has them, and the model's labels elsewhere.

    Words that merely go with a label are no stand-ins for the rules' own, and are tried only if asked for.
    """
    judge = Judge.of(model, texts, labelled)
    trial = Trial(model.matcher, judge, single_label=model.single_label)
    chooser = _Chooser(trial)
    # A rewrite replaces a rule's whole positive part, so it comes before any addition.
    for rewrite in _rewrites(model):
        chooser.consider(rewrite)
    chooser.add_best_first(stand_in_edits(trial))
    if with_correlates:
        for veto in vetoes(trial):
            chooser.consider(veto)
        chooser.add_best_first(correlates(trial, model.learned.layout.markers))
    rules = sorted([*trial.rules, *trial.others], key=lambda rule: rule.line)
    said = [
        [found.labels for found in matcher.predict(judge.texts, single_label=model.single_label)]
        for matcher in (model.matcher, Matcher(rules))
    ]

    def scored(count: int) -> tuple[Counts, Counts]:
        old, new = (micro_counts(own[:count], judge.truth[:count], model.labels) for own in said)
        return old, new

    return Advice(
        chooser.chosen, rules, judge.texts, judge.labelled, scored(len(judge.texts)), scored(judge.labelled)
    )


def _rewrites(model: Model) -> Iterator[Edit]:
    """Those that the fit confirmed or, for a rule that it never saw, what the fine-tuned parser proposes."""
    learned = model.learned
    confirmed = {key: key[1] for key in learned.rules} | {
        (x.label, x.before): x.after for x in learned.rewrites
    }
    for index, rule in enumerate(model.rules):
        after = confirmed.get((rule.label, rule.source)) or (
            learned.parser and learned.parser.improve(rule.source)
        )
        if after and after != rule.source:
            yield Edit("rewrite", rule.label, index, after)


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
        return (surplus - DOUBT) * (NEW_RULE_DISCOUNT if edit.adds_rule else 1)

    def consider(self, edit: Edit) -> None:
        """Run the rule as it would stand in the file, after the edits so far, and keep it if it pays."""
        trial = self.trial
        if (rule := edit.applied(trial.rules, trial.next_line)) is None:
            return
        [hits], index = trial.hits_of([rule]), None if edit.adds_rule else edit.index
        effect = trial.effect(index, edit.label, hits)
        # jieba takes many a rare verb for a name, which a stand-in for the rule's own words hardly is.
        examples = [trial.texts[row] for row in effect.improved[:EXAMPLES] if edit.kind in CORRELATES]
        if self.worth(edit, effect) > 0 and not self.names.occur_in(edit.words, examples):
            self.chosen.append(Suggestion(edit, trial.rules[edit.index], rule, effect))
            trial.accept(index, rule, hits)

    def add_best_first(self, edits: Collection[Edit]) -> None:
        """An addition is worth less once others cover its texts, so the leader is weighed again each time."""
        trial = self.trial
        tried = {edit: rule for edit in edits if (rule := edit.applied(trial.rules, trial.next_line))}
        hits = dict(zip(tried, trial.hits_of(list(tried.values())), strict=True))

        def rank(edit: Edit) -> float:
            if edit.adds_rule:
                return -self.worth(edit, trial.effect(None, edit.label, hits[edit]))
            return -self.worth(
                edit, trial.effect(edit.index, edit.label, hits[edit] | trial.hits[edit.index])
            )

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
