"""A text as the neural modules see it: words, their vectors and states, and the windows over them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nre.encoder.tokens import Tokens
from nre.text.polarity import negated_words, poles_of

WIDEST_WINDOW = 5
_JOINT = re.compile(r"[ \t\xa0-]*")


@dataclass(frozen=True, slots=True)
class Reading:
    """Arrays have one row a word. Window `i` holds the words `firsts[i] : firsts[i] + widths[i]`."""

    text: str
    starts: np.ndarray
    ends: np.ndarray
    vectors: np.ndarray
    states: np.ndarray
    negated: np.ndarray
    poles: dict[int, list[int]]
    firsts: np.ndarray
    widths: np.ndarray

    def window_means(self, values: np.ndarray) -> np.ndarray:
        """[rows, words] to [rows, windows]."""
        sums = np.zeros((len(values), values.shape[1] + 1), dtype=np.float32)
        np.cumsum(values, axis=1, out=sums[:, 1:])
        return (sums[:, self.firsts + self.widths] - sums[:, self.firsts]) / self.widths.astype(np.float32)

    def window_maxima(self, values: np.ndarray) -> np.ndarray:
        """[rows, words] to [rows, windows], which are ordered by width."""
        maxima = []
        for width in range(1, WIDEST_WINDOW + 1):
            maxima.append(values[:, self.firsts[self.widths == width]])
            values = np.maximum(values[:, :-1], values[:, 1:])
        return np.concatenate(maxima, axis=1)

    def window_span(self, window: int) -> tuple[int, int]:
        first = self.firsts[window]
        return int(self.starts[first]), int(self.ends[first + self.widths[window] - 1])

    def window_state(self, window: int) -> np.ndarray:
        return self.states[self.firsts[window] :][: self.widths[window]].mean(0)


def read(
    text: str, spans: Sequence[tuple[int, int]], vectors: np.ndarray, states: np.ndarray | None = None
) -> Reading:
    """Without contextual states, the words' own vectors stand in."""
    starts, ends = np.array(spans, dtype=np.int64).reshape(-1, 2).T
    poles = defaultdict(list)
    for index, (start, end) in enumerate(spans):
        for pole in poles_of(text[start:end].lower()):
            poles[pole].append(index)

    # A window holds no number, marker or punctuation. `room` counts the words that may follow in one.
    room = [0] * (len(spans) + 1)
    for index in reversed(range(len(spans))):
        start, end = spans[index]
        if not text[start].isdigit():
            joined = index + 1 < len(spans) and _JOINT.fullmatch(text, end, spans[index + 1][0])
            room[index] = 1 + room[index + 1] if joined else 1
    narrower, firsts = np.nonzero(np.array(room) > np.arange(WIDEST_WINDOW)[:, None])
    states = vectors if states is None else states
    negated = negated_words(text, spans)
    return Reading(text, starts, ends, vectors, states, negated, dict(poles), firsts, narrower + 1)


def word_states(tokens: Tokens, states: np.ndarray, spans: Sequence[tuple[int, int]]) -> np.ndarray:
    """[words, width]: the unit-length sum of the states of the tokens that each word overlaps."""
    starts, ends = np.array(spans, dtype=np.int64).reshape(-1, 2).T
    sums = np.zeros((len(tokens) + 1, states.shape[1]), dtype=np.float32)
    np.cumsum(states, axis=0, out=sums[1:])
    total = sums[tokens.starts.searchsorted(ends)] - sums[tokens.ends.searchsorted(starts, side="right")]
    return total / np.linalg.norm(total, axis=1, keepdims=True).clip(1e-6)
