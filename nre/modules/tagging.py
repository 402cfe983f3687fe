"""Where each leaf stands in one text: its exact occurrences, and the windows that neural Find accepts."""

from collections.abc import Iterable, Mapping

import numpy as np

from nre.exact.symbolic import leaf_spans
from nre.modules.find import CONTRARY, compare
from nre.modules.phrases import Phrase
from nre.modules.reading import Reading
from nre.modules.search import Match, log_sigmoid
from nre.parser.tree import Find, Leaf

WINDOWS_KEPT = 3
DENIED = -5.0


class Tagger:
    """Scores a phrase once a text, however many rules share it."""

    def __init__(self, reading: Reading, weights: np.ndarray, keys: np.ndarray, queries: np.ndarray) -> None:
        self.reading, self.weights, self.queries = reading, weights, queries
        self.keys = reading.states @ keys
        self.windows: dict[Phrase, list[tuple[int, float, float, np.ndarray]]] = {}
        self.matches: dict[tuple[Leaf, Phrase | None], list[Match]] = {}

    def score(self, wanted: Iterable[Phrase], floor: float) -> None:
        phrases = [phrase for phrase in dict.fromkeys(wanted) if phrase not in self.windows]
        self.windows.update((phrase, []) for phrase in phrases)
        if not phrases or not len(self.reading.firsts):
            return
        features = compare(phrases, self.reading)
        queries = np.array([phrase.vectors.sum(0) / len(phrase.words) for phrase in phrases]) @ self.queries
        logits = np.einsum("f,fpw->pw", self.weights, features)
        logits += self.reading.window_means(queries @ self.keys.T)
        bare = logits - np.einsum("f,fpw->pw", self.weights[CONTRARY], features[CONTRARY])

        # Each round takes every phrase's best window and rules out those that overlap it.
        firsts, ends = self.reading.firsts, self.reading.firsts + self.reading.widths
        rows, open_logits = np.arange(len(phrases)), bare.copy()
        for _ in range(WINDOWS_KEPT + len(self.reading.starts) // 100):
            best = open_logits.argmax(1)
            accepted = np.flatnonzero(open_logits[rows, best] > floor)
            if not len(accepted):
                break
            for row, window in zip(accepted.tolist(), best[accepted].tolist(), strict=True):
                scores = log_sigmoid(logits.item(row, window)), log_sigmoid(bare.item(row, window))
                self.windows[phrases[row]].append((window, *scores, features[:, row, window]))
            open_logits[(firsts < ends[best, None]) & (ends > firsts[best, None])] = -np.inf

    def tag(self, leaf: Leaf, soft: Mapping[Leaf, Phrase]) -> list[Match]:
        key = leaf, soft.get(leaf)
        if (matches := self.matches.get(key)) is None:
            matches = self.matches[key] = self._tag(*key)
        return matches

    def _tag(self, leaf: Leaf, phrase: Phrase | None) -> list[Match]:
        reading, text = self.reading, self.reading.text
        exact = [Match(start, end, 0.0, 0.0, leaf) for start, end in leaf_spans(leaf, text)]
        if phrase is None or not isinstance(leaf, Find):
            return exact
        if phrase.negated is False and not phrase.vetoing and exact and reading.negated.any():
            exact = [self._denied(match) for match in exact]
        soft = []
        for window, score, bare_score, features in self.windows[phrase]:
            start, end = reading.window_span(window)
            if not any(match.start < end and start < match.end for match in exact):
                start -= leaf.phrase[0].isspace() and text[start - 1 : start].isspace()
                end += leaf.phrase[-1].isspace() and text[end : end + 1].isspace()
                soft.append(Match(start, end, score, bare_score, leaf, (), features.tolist(), window))
        return exact + soft

    def _denied(self, match: Match) -> Match:
        """Within a soft match, even the rule's own words count for little after a negator."""
        word = self.reading.ends.searchsorted(match.start, side="right")
        if not self.reading.negated[word : word + 1].any():
            return match
        return match._replace(score=DENIED)
