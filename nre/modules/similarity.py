"""Find's prior: how well some words stand for a phrase, before their context is read."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from nre.encoder.tokens import Tokens
from nre.encoder.transformer import Encoder
from nre.text.polarity import pole_words, poles_of
from nre.text.words import HAN

LookUp = Callable[[Sequence[str]], np.ndarray]

# Each feature of a phrase against a window, and its weight in the log-odds.
FEATURES = {
    "always": -4.7,
    "weakest_word": 8.0,  # of the phrase's words, the similarity of the worst matched one
    "mean_word": 2.0,
    "window_used": 2.0,  # the mean similarity of the window's words to the phrase
    "length_difference": -0.5,
    "brevity": -1.0,  # one word finds a chance match more easily than three
    "stray_word": 2.0,  # of the window's words, the similarity of the worst matched one
}
# Words in common must not make up for the one that differs, so they count as related and no more.
RELATED = 0.7
# A word's similarities are lowered until few unrelated words reach this.
CHANCE, CHANCE_QUANTILE = 0.25, 0.98
BACKGROUND_WORDS = 300
# Words that the encoder's layers have read lie closer together than embeddings do.
CHINESE_SCALE = 0.85
LEAST_AMONG_OTHERS = 0.2
SHORTEST_TYPO = 5
WIDEST_WINDOW = 5
MOST_COMPARED = 4_000_000  # pairs of words whose similarity is kept


class Similarity:
    """How alike any word is to each word of some phrases.

    Vectors say little about a word that the encoder only knows in scraps, so such a word of a phrase
    matches itself and its typos alone. With `levels`, a word that is close to everything must be closer.
    """

    def __init__(
        self,
        phrases: Sequence[Sequence[str]],
        encoder: Encoder,
        look_up: LookUp,
        weights: Sequence[float],
        *,
        levels: bool,
    ) -> None:
        self.encoder, self.look_up, self.weights = encoder, look_up, np.array(weights)
        self.columns = {word: column for column, word in enumerate(dict.fromkeys(chain(*phrases)))}
        words = list(self.columns)
        self.sizes = np.array([len(phrase) for phrase in phrases])
        # Short phrases repeat their first word, which changes no minimum or maximum.
        padded = [[*phrase, *phrase[:1] * (max(self.sizes) - len(phrase))] for phrase in phrases]
        self.phrases = np.array([[self.columns[word] for word in phrase] for phrase in padded])
        vectors = look_up(words) * np.array([[self._is_known(x)] for x in encoder.tokenize(words)])
        # Summed in double precision, a word's row is the same whichever words it came with.
        self.vectors = vectors.astype(np.float64)
        self.shifts = np.zeros(len(words), dtype=np.float32)
        is_chinese = np.array([bool(HAN.match(word)) for word in words])
        for script in set(is_chinese.tolist()) if levels else ():
            background = [pole[-1] for pole in pole_words() if bool(HAN.match(pole[0])) == script]
            chance = vectors[is_chinese == script] @ look_up(background[:BACKGROUND_WORDS]).T
            self.shifts[is_chinese == script] = (np.quantile(chance, CHANCE_QUANTILE, axis=1) - CHANCE).clip(
                0
            )
        self.scales = np.where(is_chinese & levels, CHINESE_SCALE, 1).astype(np.float32)
        self._compared: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self.poles: dict[int, list[int]] = defaultdict(list)
        self.typos: dict[str, list[int]] = defaultdict(list)
        for word, column in self.columns.items():
            for pole in poles_of(word):
                self.poles[pole].append(column)
            for typo in _slips(word):
                self.typos[typo].append(column)

    def _compare_once(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Most of a text's words have been met before."""
        if len(self._compared) * len(self.columns) > MOST_COMPARED:
            self._compared = {}
        compared = self._compared
        if new := [word for word in words if word not in compared]:
            compared.update(zip(new, zip(*self.compare(new), strict=True), strict=True))
        similar, sides = zip(*map(compared.__getitem__, words), strict=True)
        return np.array(similar), np.array(sides)

    def compare(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Two arrays [words, the phrases' words]: the similarity, and -1 for opposites, 1 for synonyms."""
        cosines = (self.look_up(words) @ self.vectors.T).astype(np.float32)
        similar = np.minimum((cosines - self.shifts) * self.scales, RELATED)
        sides = np.zeros(similar.shape, dtype=np.int8)
        typos: dict[int, list[int]] = {}
        for row, word in enumerate(words):
            for side, flip in ((-1, 1), (1, 0)):
                for pole in poles_of(word):
                    if columns := self.poles.get(pole ^ flip):
                        sides[row, columns] = side
            if word in self.columns:
                sides[row, self.columns[word]] = 1
            if meant := [column for slip in _slips(word) for column in self.typos.get(slip, ())]:
                typos[row] = meant
        # A word that the encoder knows whole is no typo.
        for row, tokens in zip(typos, self.encoder.tokenize([words[row] for row in typos]), strict=True):
            if len(tokens) > 1:
                sides[row, typos[row]] = 1
        # Synonyms and opposites are both related, whatever their vectors say.
        similar[sides != 0] = RELATED
        return similar, sides

    def priors(
        self,
        compared: tuple[np.ndarray, np.ndarray],
        phrases: np.ndarray,
        windows: np.ndarray,
        widths: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """For pairs of a phrase and a window, the log-odds and whether the window says the opposite.

        `windows` [pairs, places] has rows of `compared`; a short one repeats any of its words.
        """
        similar, sides = (table[windows[:, None, :], self.phrases[phrases][:, :, None]] for table in compared)
        sizes, covered, used = self.sizes[phrases], similar.max(2), similar.max(1)
        features = [
            np.ones(len(sizes)),
            covered.min(1),
            np.mean(covered, 1, where=np.arange(covered.shape[1]) < sizes[:, None]),
            np.mean(used, 1, where=np.arange(used.shape[1]) < widths[:, None]),
            np.abs(widths - sizes),
            1 / sizes,
            used.min(1),
        ]
        return self.weights @ features, ((sides.min(1) < 0) & (sides.max(1) < 1)).any(1)

    def windows(
        self,
        vocabulary: Sequence[str],
        words: np.ndarray,
        joined: np.ndarray,
        rows: np.ndarray,
        wanted: np.ndarray,
        floors: np.ndarray,
    ) -> tuple[np.ndarray, ...]:
        """Each window whose prior is over its phrase's floor: phrase, first and last word, prior, opposite.

        `words` are the texts' words end to end, as places in `vocabulary`, and `rows` says whose they are.
        A window's words are `joined`, each to the one before it. `wanted` is [rows, phrases].
        """
        compared = self._compare_once(vocabulary)
        # The similarity at which one word for one word would reach the floor; among others, it may be less.
        # Each word of the phrase needs such a partner in the text, and a window begins and ends with one.
        always, weakest, mean, used, _, brevity, stray = self.weights
        least = (floors - always - brevity) / (weakest + mean + used + stray)
        least = np.where(self.sizes > 1, least.clip(max=LEAST_AMONG_OTHERS), least)
        heads = np.flatnonzero(np.diff(rows, prepend=-1))
        in_text = np.maximum.reduceat(compared[0][words], heads)[:, self.phrases].min(2) >= least
        wanted = wanted.copy()
        wanted[rows[heads]] &= in_text
        near = np.logical_or.reduce([compared[0][:, column] >= least for column in self.phrases.T])
        firsts, phrases = np.nonzero(near[words] & wanted[rows])
        lasts = firsts[:, None] + np.arange(WIDEST_WINDOW)
        runs = np.append(np.cumsum(~joined), [-1] * WIDEST_WINDOW)
        fits = (runs[lasts] == runs[firsts, None]) & (
            abs(np.arange(1, WIDEST_WINDOW + 1) - self.sizes[phrases, None]) < 2
        )
        pairs, extra = np.nonzero(fits & near[words[lasts.clip(max=len(words) - 1)], phrases[:, None]])
        phrases, firsts = phrases[pairs], firsts[pairs]
        windows = words[firsts[:, None] + np.minimum(np.arange(extra.max(initial=0) + 1), extra[:, None])]
        priors, opposed = self.priors(compared, phrases, windows, extra + 1)
        return tuple(x[priors > floors[phrases]] for x in (phrases, firsts, firsts + extra, priors, opposed))

    def _is_known(self, tokens: Tokens) -> bool:
        """Whether the first token holds the word's stem. Chinese words are made of whole characters."""
        pieces = [self.encoder.tokenizer.id_to_token(x) for x in tokens.ids.tolist()]
        if not pieces or {"[UNK]", "<unk>"}.intersection(pieces):
            return False
        size = len(tokens.text)
        return bool(HAN.match(tokens.text) or tokens.ends[0] >= min(size, max(4, size / 2)))


def _slips(word: str) -> list[str]:
    """Two words that are one slip apart share one of these. The first letter is seldom mistyped."""
    if len(word) < SHORTEST_TYPO - 1 or HAN.match(word):
        return []
    return [word, *(word[:at] + word[at + 1 :] for at in range(1, len(word)) if len(word) >= SHORTEST_TYPO)]
