"""The decisions that the modules face when rules run over training texts, as one table."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nre.modules import find, ordered
from nre.modules.executor import Executor, Modules, Outcome, is_exact
from nre.modules.ordered import doubt_of
from nre.modules.reading import Reading
from nre.parser.tree import Find

RULES_TRIED = 2
FEATURES = max(len(find.FEATURES), len(ordered.FEATURES))


@dataclass(frozen=True)
class Question:
    """A text, the labels to try on it with their truth and sentence score, and rules to leave out."""

    reading: Reading
    labels: Mapping[str, tuple[bool, float | None]]
    without: Collection[int] = ()


@dataclass(frozen=True)
class Episodes:
    """A text has label slots, a slot has rules, and a rule has decisions, each padded to one size.

    decisions: [texts, slots, rules, steps], rows of the arrays below; row 0 is padding.
    matched: [texts, slots, rules], false for padding. truth, doubt: [texts, slots].
    """

    decisions: np.ndarray
    matched: np.ndarray
    truth: np.ndarray
    doubt: np.ndarray
    is_find: np.ndarray
    is_veto: np.ndarray
    features: Tensor
    window_states: Tensor
    phrase_vectors: Tensor

    def logits(self, modules: Modules, decisions: np.ndarray, doubt: np.ndarray) -> Tensor:
        """The modules' answers, in the shape of `decisions`; 0 for padding."""
        real = decisions > 0
        rows = decisions[real]
        features = self.features[rows]
        found = modules.find(
            features[:, : len(find.FEATURES)],
            self.window_states[rows].float(),
            self.phrase_vectors[rows].float(),
        )
        sentence = np.broadcast_to(doubt[:, :, None, None], decisions.shape)[real] * ~self.is_veto[rows]
        marks = torch.column_stack([features[:, : len(ordered.FEATURES) - 1], torch.from_numpy(sentence)])
        answers = torch.where(torch.from_numpy(self.is_find[rows]), found, modules.ordered(marks))
        return torch.zeros(decisions.shape).masked_scatter(torch.from_numpy(real), answers)

    def truths(self, modules: Modules, texts: np.ndarray, *, doubt: np.ndarray | None = None) -> Tensor:
        """Log truth [texts, slots] of each slot's best rule."""
        decisions = self.decisions[texts]
        scores = torch.nn.functional.logsigmoid(
            self.logits(modules, decisions, self.doubt[texts] if doubt is None else doubt)
        )
        is_veto = torch.from_numpy(self.is_veto[decisions])
        positive = (scores * (torch.from_numpy(decisions > 0) & ~is_veto)).sum(-1)
        veto = (scores * is_veto).sum(-1).exp() * is_veto.any(-1)
        rules = positive + torch.log1p(-0.999 * veto)
        return rules.masked_fill(torch.from_numpy(~self.matched[texts]), -30).amax(-1)


def collect(executor: Executor, questions: Iterable[Question], slots: int) -> Episodes:
    """Search each text with the executor's present weights, and table the best matches' decisions."""
    blank = np.zeros(len(executor.keys), dtype=np.float16)
    table: list[tuple[bool, bool, Sequence[float], np.ndarray, np.ndarray]] = [
        (False, False, (), blank, blank)
    ]
    paths: dict[tuple[int, int, int], range] = {}
    answers = []

    def record(outcome: Outcome, reading: Reading) -> range:
        first = len(table)
        for is_veto, match in enumerate((outcome.positive, outcome.negative)):
            for part in match.parts() if match else ():
                if isinstance(part.node, Find) and part.window is not None and part.features:
                    phrase = executor.soft[outcome.rule][part.node].vectors.mean(0).astype(np.float16)
                    state = reading.window_state(part.window).astype(np.float16)
                    table.append((True, bool(is_veto), part.features, state, phrase))
                elif part.features:
                    table.append((False, bool(is_veto), part.features, blank, blank))
        return range(first, len(table))

    for row, question in enumerate(questions):
        tagger, own = executor.tagger(question.reading), np.zeros((2, slots), dtype=np.float32)
        for slot, (label, (is_true, sentence)) in enumerate(question.labels.items()):
            own[:, slot] = is_true, doubt_of(sentence)
            outcomes = executor.run(tagger, executor.shortlist(tagger, label, question.without))
            open_ = [o for o in outcomes if o.positive and not (o.negative and is_exact(o.negative))]
            for place, outcome in enumerate(open_[:RULES_TRIED]):
                paths[row, slot, place] = record(outcome, question.reading)
        answers.append(own)

    decisions = np.zeros(
        (len(answers), slots, RULES_TRIED, max([1, *map(len, paths.values())])), dtype=np.int64
    )
    matched = np.zeros(decisions.shape[:3], dtype=bool)
    for place_in_table, rows in paths.items():
        decisions[place_in_table][: len(rows)] = rows
        matched[place_in_table] = True
    is_find, is_veto, features, states, phrases = zip(*table, strict=True)
    padded = torch.tensor([[*row, *[0.0] * (FEATURES - len(row))] for row in features])
    truth, doubt = np.stack(answers, axis=1)
    vectors = torch.from_numpy(np.array(states)), torch.from_numpy(np.array(phrases))
    return Episodes(
        decisions, matched, truth > 0, doubt, np.array(is_find), np.array(is_veto), padded, *vectors
    )
