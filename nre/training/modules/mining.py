"""Finding stand-ins for the rules' phrases among the words that are common in the training texts.

The encoder knows Chinese mostly by single characters, and alone it takes 硼砂 for 菜刀. How the texts use
the two tells them apart.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from nre.modules.book import StandIn, key_of
from nre.modules.similarity import WIDEST_WINDOW, Similarity
from nre.modules.soft import SoftMatcher
from nre.parser.rules import Rule
from nre.text.privacy import LEAST_TEXTS, is_name
from nre.text.words import HAN, word_spans, words_of

# Each feature of a candidate for a phrase, and its weight in the log-odds.
FEATURES = {
    "always": -9.0,
    "neighbours": 7.7,  # the two stand between the same characters
    "topic": 1.4,  # and in texts about the same things
    "meaning": 6.0,  # the encoder's similarity of the two, against that of usual nearest neighbours
    "word_by_word": 0.2,  # Find's prior for any window
    "characters": 0.8,  # the share that they have in common
    "commoner": -0.8,  # a far commoner word is a broader one
    "one_character": -1.7,  # for each of the two
    "fragment": -3.0,  # it nearly always goes on in the same way
}
# Where several phrases could claim a word, each loses this much of the log of its share.
RIVALRY = 0.7
SUREST = 3.5  # below the prior of a phrase's own words in another spelling
LONGEST = 8
SHORTLIST = 32
MOST_PHRASES = 500
FEW_PLACES = 3


class Usage:
    """Where some terms stand in some texts."""

    def __init__(self, terms: Sequence[str], texts: Sequence[str]) -> None:
        joined = re.sub(r"\d", "0", "\n\n".join(["", *texts, "\n" * LONGEST]))
        characters = _code_points(joined)
        term, starts, lengths = *_occurrences(terms, characters), np.array([len(x) for x in terms])

        def counts(columns: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array(
                (np.ones(len(term), np.float32), (term, columns)), (len(terms), columns.max(initial=0) + 1)
            )

        ends = starts + lengths[term]
        self.sides = [counts(characters[at]) for at in (starts - 1, ends, starts - 2, ends + 1)]
        self.texts = counts(np.digitize(starts, np.cumsum([len(text) + 2 for text in texts]))).sign()
        self.places, self.spread = np.bincount(term, minlength=len(terms)), self.texts.sum(1)

    def neighbours(self, rows: np.ndarray) -> np.ndarray:
        """[rows, terms]: the cosine of the characters beside two terms, by PPMI. Both sides must agree."""
        cosines = []
        for side in self.sides:
            counts = side.tocoo(copy=True)
            shares, usual = counts.data / self.places[counts.row], counts.sum(0) ** 0.75
            counts.data = np.log(shares * usual.sum() / usual[counts.col]).clip(0) * np.sqrt(shares)
            vectors = _unit_rows(counts.tocsr())
            cosines.append((vectors[rows] @ vectors.T).toarray())
        left, right, far_left, far_right = cosines
        sureness = self.places[rows, None] / (self.places[rows, None] + FEW_PLACES)
        return np.sqrt((2 * left + far_left) * (2 * right + far_right)) / 3 * sureness

    def topics(self, rows: np.ndarray) -> np.ndarray:
        """[rows, terms]: 1 where a term's texts are as like a row's as its own are, 0 for any texts."""
        idf = np.log(self.texts.shape[1] / self.spread.clip(1))
        texts, own = _unit_rows(sparse.csr_array(self.texts.T * idf)), self.texts[rows].toarray().T
        likeness = (texts @ (texts.T @ own) - own) / (own.sum(0) - own).clip(1)
        means = self.texts @ (likeness - likeness.mean(0)) / self.spread.clip(1)[:, None]
        return (means / means[rows, np.arange(len(rows))].clip(likeness.std(0) + 1e-9)).T.clip(-0.5, 1)

    def fragments(self) -> np.ndarray:
        """[terms]: 1 where one and the same character always stands before a term, or always after it."""
        usual = np.maximum(*(side.max(axis=1).toarray().ravel() for side in self.sides[:2]))
        return (2.5 * usual / self.places.clip(1) - 1.5).clip(0)


def _code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.int32)


def _occurrences(terms: Sequence[str], characters: np.ndarray) -> np.ndarray:
    """[2, occurrences]: term and start. The terms' trie is walked from every position at once."""
    spelled = _code_points("".join(term[:LONGEST].ljust(LONGEST, "\0") for term in terms)).reshape(
        -1, LONGEST
    )
    lengths, own = np.array([len(term) for term in terms]), np.zeros(len(terms), dtype=np.int64)
    starts, found = np.arange(len(characters) - LONGEST), []
    nodes = np.zeros_like(starts)
    for depth in range(LONGEST):
        edges, own = np.unique(own << 21 | spelled[:, depth], return_inverse=True)
        steps = nodes << 21 | characters[starts + depth]
        nodes = edges.searchsorted(steps).clip(max=len(edges) - 1)
        starts, nodes = (x[edges[nodes] == steps] for x in (starts, nodes))
        ending = np.full(len(edges), -1)
        ending[own[lengths == depth + 1]] = np.flatnonzero(lengths == depth + 1)
        found.append(np.stack([ending[nodes], starts])[:, ending[nodes] >= 0])
    return np.concatenate(found, axis=1)


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(matrix / np.sqrt((matrix * matrix).sum(1)).clip(1e-9)[:, None])


def common_terms(texts: Sequence[str]) -> list[str]:
    """Chinese words, and pairs of them, that stand in several of the texts."""
    counts: Counter[str] = Counter()
    for text in texts:
        spans = [(start, end) for start, end in word_spans(text) if HAN.match(text, start)]
        pairs = [(start, end) for (start, middle), (joint, end) in pairwise(spans) if middle == joint]
        counts.update(dict.fromkeys((text[start:end] for start, end in spans + pairs), 1))
    return [term for term, count in counts.items() if count >= FEW_PLACES and len(term) <= LONGEST]


def note_windows(rules: Sequence[Rule], texts: Sequence[str], soft: SoftMatcher) -> list[StandIn]:
    """For the phrases that Find compares with any window: the common windows that it takes for them."""
    finder = soft.bind(rules, "PN").finder
    counts: Counter[tuple[str, str]] = Counter()
    priors: dict[tuple[str, str], float] = {}
    for start in range(0, len(texts), finder.batch):
        batch = texts[start : start + finder.batch]
        for tags in finder.tag(batch, np.ones((len(batch), len(finder.phrases)), dtype=bool))[0]:
            found = {
                (key_of(finder.phrases[number].text), " ".join(tags.text[first:end].split())): prior
                for number, windows in tags.windows.items()
                for prior, is_opposed, _, first, end in windows
                if not is_opposed
            }
            priors |= found
            counts.update(found.keys())
    return [
        # Rounded up, so that the entry is preferred to the same words as a window.
        StandIn(phrase, words, round(priors[phrase, words] + 0.001, 3), count)
        for (phrase, words), count in sorted(counts.items())
        if count >= LEAST_TEXTS
        and phrase not in key_of(words)
        and words == words.lower()
        and not is_name(words)
    ]


def mine(
    phrases: Sequence[str], texts: Sequence[str], sample: Sequence[str], soft: SoftMatcher
) -> list[StandIn]:
    """For Chinese phrases. The candidates are the words of `sample`, as all of `texts` use them."""
    terms = list(dict.fromkeys([*phrases, *common_terms(sample)]))
    usage = Usage(terms, texts)
    rows = np.argsort(-usage.places[: len(phrases)], kind="stable")[:MOST_PHRASES]
    common = np.flatnonzero(usage.spread >= LEAST_TEXTS)
    if not len(common):
        return []
    neighbours, topics = usage.neighbours(rows)[:, common], usage.topics(rows)[:, common]
    names = np.array(terms)
    shared = np.array([sum(np.strings.find(names[common], x) >= 0 for x in set(terms[row])) for row in rows])
    shared = 2 * shared / np.add.outer(*(np.strings.str_len(names[x]) for x in (rows, common)))
    # Words that hold the phrase itself are the regex's to find.
    is_new = np.strings.find(names[common], names[rows, None]) < 0
    best = np.argsort(-(neighbours + 0.25 * shared + 0.2 * topics + 9 * is_new), axis=1)[:, :SHORTLIST]
    at = tuple(x[np.take_along_axis(is_new, best, 1)] for x in (np.indices(best.shape)[0], best))
    phrase, candidate = rows[at[0]], common[at[1]]

    used, places = np.unique([phrase, candidate], return_inverse=True)
    vectors = soft.look_up(names[used].tolist())
    vectors -= vectors.mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)
    nearest = np.median(np.sort(vectors[:: len(used) // 300 + 1] @ vectors.T)[:, -2:][:, 0]).clip(0.1)
    meaning = (vectors[places[0]] * vectors[places[1]]).sum(1) / nearest
    by_word, opposed = _word_by_word(names[rows].tolist(), at[0], names[candidate].tolist(), soft)

    # 多次盗窃 is as broad as the 盗窃 in it.
    breadth = usage.places[candidate]
    for own in np.split(np.arange(len(phrase)), np.flatnonzero(np.diff(phrase)) + 1):
        parts = (np.strings.find(names[candidate[own], None], names[candidate[own]]) >= 0) & (
            meaning[own] > 0.8
        )
        parts &= np.strings.str_len(names[candidate[own]]) > 1
        breadth[own] = np.maximum(breadth[own], (parts * breadth[own]).max(1, initial=0))
    single = (np.strings.str_len(names) == 1).astype(float)
    features = [
        np.ones(len(phrase)), neighbours[at], topics[at], meaning, by_word, shared[at],
        np.log(breadth / (2 * usage.places[phrase] + 20)).clip(0),
        single[phrase] + single[candidate], usage.fragments()[candidate],
    ]  # fmt: skip
    priors = np.array(list(FEATURES.values())) @ features
    claims = np.full((len(rows), len(terms)), -np.inf, dtype=np.float32)
    claims[np.arange(len(rows)), rows] = np.log(usage.places[rows] + 1)
    claims[at[0], candidate] = np.log(usage.places[phrase] + 1) - np.logaddexp(0, -priors)
    priors += RIVALRY * (claims[at[0], candidate] - logsumexp(claims[:, candidate], axis=0) + np.log(3)).clip(
        max=0
    )
    return [
        StandIn(
            key_of(terms[phrase[x]]),
            terms[candidate[x]],
            round(min(priors.item(x), SUREST), 3),
            int(usage.spread[candidate[x]]),
        )
        for x in np.lexsort((-priors, phrase))
        if priors[x] > soft.settings.book_floor and not opposed[x] and not is_name(terms[candidate[x]])
    ]


def _word_by_word(
    phrases: Sequence[str], chosen: np.ndarray, candidates: Sequence[str], soft: SoftMatcher
) -> tuple[np.ndarray, np.ndarray]:
    """Find's prior for each candidate as a window of its chosen phrase, and whether it is the opposite."""
    similarity = Similarity(
        [words_of(x) for x in phrases], soft.encoder, soft.look_up, soft.settings.find, levels=False
    )
    vocabulary: dict[str, int] = {}
    said = [
        [vocabulary.setdefault(word, len(vocabulary)) for word in words_of(x)[:WIDEST_WINDOW]]
        for x in candidates
    ]
    windows = np.array([(words * WIDEST_WINDOW)[:WIDEST_WINDOW] for words in said])
    return similarity.priors(
        similarity.compare(list(vocabulary)), chosen, windows, np.array([len(x) for x in said])
    )
