"""All that the modules learned, and running it on a rule file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nre.encoder.tokens import Tokens
from nre.encoder.transformer import Encoder
from nre.encoder.word_vectors import WordVectors
from nre.exact.matcher import Firings
from nre.modules import executor as trees
from nre.modules.book import Entry
from nre.modules.executor import Modules, Outcome
from nre.modules.reading import Reading, read, word_states
from nre.parser.rules import Rule
from nre.text.words import word_spans

Trunk = Sequence[tuple[Tokens, Tensor] | None]
# The truth that a soft match needs where nothing else stands behind it, as under a label that is new.
SURE = 0.6


@dataclass(frozen=True)
class SoftMatches:
    """Arrays are [texts, labels]. `outcomes` has the best outcome of each (row, column) that has one."""

    truth: np.ndarray
    contrary: np.ndarray
    outcomes: dict[tuple[int, int], Outcome]


@dataclass(frozen=True)
class SoftMatcher:
    encoder: Encoder
    words: WordVectors
    modules: Modules
    entries: tuple[Entry, ...] = ()

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        weights = self.modules.state_dict() | self.words.state_dict()
        return {"entries": list(map(astuple, self.entries))}, {n: x.cpu().numpy() for n, x in weights.items()}

    @classmethod
    def from_state(
        cls, document: dict[str, Any], arrays: dict[str, np.ndarray], encoder: Encoder
    ) -> SoftMatcher:
        words, modules = WordVectors(encoder.width).to(encoder.device), Modules(encoder.width)
        for part in (words, modules):
            part.load_state_dict({name: torch.tensor(arrays[name]) for name in part.state_dict()})
        return cls(encoder, words, modules, tuple(Entry(*entry) for entry in document["entries"]))

    def with_phrases(self, entries: Iterable[Entry]) -> SoftMatcher:
        return replace(self, entries=(*self.entries, *entries))

    def bind(self, rules: Sequence[Rule], neural: str) -> Executor:
        return Executor(self, rules, neural)

    def reading(self, text: str, trunk: tuple[Tokens, Tensor] | None) -> Reading:
        spans = word_spans(self.encoder.markers.lift(text)[0])
        vectors = self.words.look_up(self.encoder, [text[start:end].lower() for start, end in spans])
        states = trunk and word_states(trunk[0], trunk[1][1:-1].float().cpu().numpy(), spans)
        return read(text, spans, vectors, states)


class Executor:
    def __init__(self, soft: SoftMatcher, rules: Sequence[Rule], neural: str) -> None:
        self.soft = soft
        self.trees = trees.Executor(rules, soft.modules, partial(soft.words.look_up, soft.encoder), neural)
        self.labels = list(self.trees.by_label)

    def match(
        self,
        texts: Sequence[str],
        firings: Sequence[Firings],
        candidates: np.ndarray,
        trunk: Trunk | None = None,
    ) -> SoftMatches:
        (truth, contrary), outcomes = np.zeros((2, *candidates.shape), dtype=np.float32), {}
        for row in np.flatnonzero(candidates.any(1)).tolist():
            tagger = self.trees.tagger(self.soft.reading(texts[row], trunk[row] if trunk else None))
            for column in np.flatnonzero(candidates[row]).tolist():
                rules = self.trees.shortlist(tagger, self.labels[column], firings[row].vetoed)
                if (tried := self.trees.run(tagger, rules)) and tried[0].positive:
                    outcomes[row, column] = best = next((x for x in tried if x.fires), tried[0])
                    denial = max(outcome.contrary for outcome in tried)
                    truth[row, column] = tried[0].truth
                    contrary[row, column] = denial * (denial > 0.5 and not best.fires)
        return SoftMatches(truth, contrary, outcomes)
