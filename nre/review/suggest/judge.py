"""Who says whether a hit is right: a text's true labels where it has them, and the model elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nre.model.evidence import evidence_for
from nre.model.model import Model
from nre.modules.outcomes import Outcome
from nre.records import Evidence, LabelledText
from nre.review.phrases import soft_hits
from nre.student.arrays import sigmoid

# A model is too sure of the texts that it trained on, so its log-odds are divided by this.
TEMPERATURE = 2.0
LABELLED_WEIGHT = 3.0


@dataclass(frozen=True)
class Judge:
    """The first `labelled` texts have true labels. `truth` has verdicts, and `chances` how sure they are."""

    texts: list[str]
    labelled: int
    evidence: list[list[Evidence]]
    soft_hits: list[tuple[int, Outcome]]
    truth: list[set[str]]
    columns: dict[str, int]
    chances: np.ndarray

    @classmethod
    def of(cls, model: Model, texts: Sequence[str], labelled: Sequence[LabelledText]) -> Judge:
        known = {item.text: set(item.labels).intersection(model.labels) for item in labelled}
        # Copies of one text are one witness, and a model that has learned nothing cannot judge.
        texts = list(dict.fromkeys([*known, *(texts if model.engine else ())]))
        evidence: list[list[Evidence]] = [[] for _ in texts]
        chances, start = np.zeros((len(texts), len(model.labels)), dtype=np.float32), 0
        hits = []
        if engine := model.engine:
            for verdicts in model.verdicts(texts):
                rows = slice(start, start := start + len(verdicts.texts))
                evidence[rows] = evidence_for(engine, verdicts)
                hits += [(rows.start + row, outcome) for row, outcome in soft_hits(engine, verdicts)]
                chances[rows] = sigmoid(verdicts.logits / TEMPERATURE)
        for row, labels in enumerate(known.values()):
            chances[row] = [label in labels for label in model.labels]
        truth = [*known.values(), *({item.label for item in own} for own in evidence[len(known) :])]
        columns = {label: column for column, label in enumerate(model.labels)}
        return cls(texts, len(known), evidence, hits, truth, columns, chances)

    def weigh(self, row: int, labels: set[str]) -> tuple[float, float]:
        """The expected right labels among these, and their number. Texts weigh one on average."""
        mean = 1 + (LABELLED_WEIGHT - 1) * self.labelled / len(self.texts)
        weight = (LABELLED_WEIGHT if row < self.labelled else 1) / mean
        return weight * sum(self.chances.item(row, self.columns[x]) for x in labels), weight * len(labels)
