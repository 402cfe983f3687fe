"""Choosing the texts to label: some at random, to measure, and some that the model doubts, to teach."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import expit, logit

from nre.data.cells import Row
from nre.data.columns import IDENTIFIERS, fold
from nre.data.labels import NO_LABEL
from nre.data.texts import TextRows
from nre.errors import NreError
from nre.records import LabelledText

if TYPE_CHECKING:
    from nre.model.model import Model

# A fit needs 20 random labels to measure anything, and a labeller may skip a few.
LEAST_RANDOM = 30
MOST_SCORED = 10_000
_ID_ENDING = re.compile(
    r"(?i:(^|[\W_])(id|uuid|no|number|key|ref))\W*$|[a-z]I[Dd]$|(?<![A-Za-z])(?i:id)$|[号號]$"
)


@dataclass(frozen=True, slots=True)
class Pick:
    """A row of the sheet. `labels` is None until somebody has labelled the text."""

    text: str
    random: bool
    labels: tuple[str, ...] | None = None

    def to_dict(self) -> dict[str, Any]:
        labels = None if self.labels is None else list(self.labels) or NO_LABEL
        return {"text": self.text, "labels": labels, "picked": "random" if self.random else "hard"}


def pick(
    model: Model | None,
    texts: Iterable[str],
    count: int,
    labelled: Sequence[LabelledText] = (),
    *,
    seed: int = 0,
    most_scored: int = MOST_SCORED,
) -> list[Pick]:
    """Up to `count` unlabelled texts in random order, followed by the `labelled` ones.

    Without a model there is no doubt to go by, so every text is picked at random.
    """
    rng = np.random.default_rng(seed)
    distinct = [text for text in dict.fromkeys(texts) if text.strip()]
    shuffled = [distinct[row] for row in rng.permutation(len(distinct))]
    known = {item.text for item in labelled}
    unknown = [text for text in shuffled if text not in known]
    if not unknown:
        raise NreError("There is nothing to pick: every text is empty or already labelled.")

    random_count = max((count + 1) // 2, min(count, LEAST_RANDOM - sum(item.random for item in labelled)))
    hard = []
    if model is not None and random_count < count < len(unknown):
        candidates = unknown[random_count : random_count + max(most_scored, 10 * count)]
        hard = hardest(candidates, model.scores(candidates), model.threshold, count - random_count)
    # The draw runs over hard and labelled texts too: a sample without them would be too easy.
    chosen, drawn = dict.fromkeys(hard), set()
    for text in shuffled:
        if len(chosen) == count:
            break
        drawn.add(text)
        if text not in known:
            chosen[text] = None
    new = [Pick(text, text in drawn) for text in chosen]
    earlier = [Pick(item.text, item.random or item.text in drawn, item.labels) for item in labelled]
    return [new[row] for row in rng.permutation(len(new))] + earlier


def identifiers(batches: Iterable[TextRows]) -> dict[str, Row]:
    """The ID columns of each text's first row, such as `id`, `case_no` or 工单号."""
    found: dict[str, Row] = {}
    for batch in batches:
        columns = dict.fromkeys(name for row in batch.rows for name in row if name != batch.text_column)
        names = [name for name in columns if fold(name) in IDENTIFIERS or _ID_ENDING.search(name)]
        for text, row in zip(batch.texts, batch.rows, strict=True) if names else ():
            found.setdefault(text, {name: row.get(name) for name in names})
    return found


def hardest(texts: Sequence[str], scores: np.ndarray, threshold: float, count: int) -> list[str]:
    """The texts with a score nearest the threshold, spread over the labels. Certain ones are left out."""
    chances = expit(logit(scores) - logit(np.clip(threshold, 0.1, 0.9)))
    doubts = chances * (1 - chances)
    turns: Counter[int] = Counter()
    worth, wordings = {}, set()
    for row in np.argsort(-doubts.max(1), kind="stable"):
        # Of texts that differ only in numbers and punctuation, one teaches as much as all.
        column, wording = int(doubts[row].argmax()), re.sub(r"[\W\d]+", "", texts[row].casefold())
        if doubts[row, column] > 0 and wording not in wordings:
            wordings.add(wording)
            turns[column] += 1
            worth[texts[row]] = doubts[row, column] / np.sqrt(turns[column])
    return sorted(worth, key=lambda text: -worth[text])[:count]
