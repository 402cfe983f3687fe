"""Where each leaf may stand in a text: itself, its other spellings, the book's stand-ins and like windows."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from ahocorasick_rs import AhoCorasick

from nre.encoder.transformer import Encoder
from nre.exact.symbolic import leaf_spans
from nre.modules.book import Book, key_of
from nre.modules.paths import CERTAIN, Match, Question, log_sigmoid
from nre.modules.settings import Settings
from nre.modules.similarity import WIDEST_WINDOW, LookUp, Similarity
from nre.parser.rules import Rule
from nre.parser.tree import AndOrdered, Find, Leaf, Node, leaves
from nre.text.negation import negated
from nre.text.spelling import fold, lower
from nre.text.words import HAN, word_spans, words_of

RESPELLED = 4.0
# Of texts, and of a text and a phrase, that are tagged together.
MOST_TEXTS, MOST_PAIRS = 256, 300_000
WINDOWS_KEPT = 3
SHORT_TEXT_WORDS = 10
_JOINT = re.compile(r"[ \t\xa0-]*")
_CLAUSE_BREAK = re.compile(r"[,;:!?，。；：！？、\n]|\.\s")

_warn_once = cache(logging.getLogger(__name__).warning)

Place = tuple[int, int]
# Find's prior, whether the words say the opposite, their entry in the book, and their start and end.
Window = tuple[float, bool, int, int, int]


@dataclass(frozen=True, slots=True, eq=False)
class Phrase:
    """A Find's words. `negated` says whether a match must be; None if the rule's other parts see to that.

    A lone phrase is all the words that its rule needs. `spellings` has the prior and the book's entry for
    each key that stands for the phrase.
    """

    number: int
    text: str
    key: str
    is_soft: bool
    is_lone: bool
    negated: bool | None
    vetoing: bool
    floor: float
    lift: float
    spellings: dict[str, tuple[float, int]]
    struck: frozenset[str]


def required_groups(node: Node) -> list[list[Leaf]]:
    """A match needs one leaf of each group."""
    return (
        required_groups(node.left) + required_groups(node.right)
        if isinstance(node, AndOrdered)
        else [leaves(node)]
    )


class Finder:
    """The phrases of a rule file. `of_rules` has each rule's Finds; equal phrases are one object."""

    def __init__(
        self,
        rules: Sequence[Rule],
        neural: str,
        book: Book,
        settings: Settings,
        encoder: Encoder,
        look_up: LookUp,
    ) -> None:
        self.settings, self.encoder, self.look_up = settings, encoder, look_up
        self._proven = set(book.proven)
        self._found: dict[str, dict[str, tuple[float, int]]] = defaultdict(dict)
        for entry, stand_in in enumerate(book.stand_ins, 1):
            if not _is_short(key := key_of(stand_in.words)):
                self._found[stand_in.phrase][key] = stand_in.prior, entry
        self._decided = defaultdict(list)
        for decision in book.entries:
            self._decided[key_of(fold(decision.phrase))].append(decision)
        self._shared: dict[tuple[object, ...], Phrase] = {}
        self.of_rules = [self._phrases_of(rule, neural) for rule in rules]
        self.phrases = list(self._shared.values())
        self.batch = min(MOST_TEXTS, MOST_PAIRS // (len(self.phrases) + 1) + 1)
        used = {
            (label, p.key)
            for rule, own in zip(rules, self.of_rules, strict=True)
            for p in own.values()
            for label in (None, rule.label)
        }
        if unused := [x.phrase for x in book.entries if (x.label, key_of(fold(x.phrase))) not in used]:
            _warn_once(
                f"No rule of its label has the phrase {unused[0]!r}, "
                f"so {len(unused):,} of the phrase book's entries do nothing."
            )

        self._users = defaultdict(list)
        for phrase in self.phrases:
            for key, (prior, _) in phrase.spellings.items():
                self._users[key].append((phrase.number, log_sigmoid(prior)))
        self._keys = [key for key in {*self._users, *(x for p in self.phrases for x in p.struck)} if key]
        self._automaton = AhoCorasick(self._keys)
        closed = set(book.closed)
        words = {p: words_of(p.text) for p in self.phrases if p.is_soft and p.key not in closed}
        self._open = {p: own for p, own in words.items() if 0 < len(own) <= WIDEST_WINDOW + 1}

    def _phrases_of(self, rule: Rule, neural: str) -> dict[Leaf, Phrase]:
        phrases: dict[Leaf, Phrase] = {}
        for part, letter in ((rule.program.positive, "P"), (rule.program.negative, "N")):
            groups = required_groups(part) if part else []
            finds = [leaf for group in groups for leaf in group if isinstance(leaf, Find)]
            negating = {leaf for leaf in finds if leaf.can_go_soft and negated(leaf.phrase)}
            is_lone = sum(any(isinstance(x, Find) and x.can_go_soft for x in group) for group in groups) < 2
            for leaf in finds:
                must = True if leaf in negating else None if negating else False
                phrases[leaf] = self._phrase(
                    leaf, rule.label, must, letter in neural and leaf.can_go_soft, is_lone
                )
        return phrases

    def _phrase(self, leaf: Find, label: str, must: bool | None, is_soft: bool, is_lone: bool) -> Phrase:
        text, key, settings = leaf.phrase.strip(), key_of(leaf.phrase), self.settings
        decided = {key_of(fold(x.stand_in)): x.keep for x in self._decided[key] if x.label in (None, label)}
        identity = text, must, leaf.negative, is_soft, is_lone, *decided.items()
        if identity not in self._shared:
            struck = frozenset(x for x, keep in decided.items() if not keep)
            is_proven = key in self._proven
            floor, lift = (
                (settings.floor, settings.lift)
                if is_proven
                else (settings.unproven_floor, settings.unproven_lift)
            )
            spellings = {
                x: own for x, own in self._found[key].items() if is_soft and (is_proven or own[0] > floor)
            }
            spellings |= {key: (RESPELLED, 0)} | {x: (CERTAIN, 0) for x, keep in decided.items() if keep}
            self._shared[identity] = Phrase(
                len(self._shared),
                text,
                key,
                is_soft,
                is_lone,
                must,
                leaf.negative,
                floor,
                lift,
                spellings,
                struck,
            )
        return self._shared[identity]

    def tag(self, texts: Sequence[str], wanted: np.ndarray) -> tuple[list[Tags], np.ndarray]:
        """Also [texts, phrases]: at least the best score that each wanted phrase has in each text."""
        tags, best = [Tags(text, self.settings) for text in texts], np.full(wanted.shape, -np.inf, np.float32)
        for own in tags:
            # A lone surrogate is noise, so Rust never sees one.
            for key, start, end in self._automaton.find_matches_as_indexes(
                key_of(own.text), overlapping=True
            ):
                own.keys[self._keys[key]].append((start, end))
        found = [
            (row, *user)
            for row, own in enumerate(tags)
            for key in ("", *own.keys)
            for user in self._users.get(key, ())
        ]
        for row, phrase, window in self._like_windows(texts, wanted) if self._open else ():
            tags[row].windows[phrase].append(window)
            found.append((row, phrase, log_sigmoid(window[0])))
        for row, phrase, _ in found:
            tags[row].present.add(phrase)
        rows, phrases, scores = np.array(found).reshape(-1, 3).T
        np.maximum.at(best, (rows.astype(int), phrases.astype(int)), scores.astype(np.float32))
        return tags, best

    @cached_property
    def _similarity(self) -> tuple[Similarity, list[np.ndarray]]:
        """Of the open phrases, with their numbers, their floors and whether they are lone."""
        similarity = Similarity(
            list(self._open.values()),
            self.encoder,
            self.look_up,
            self.settings.find,
            levels=self.settings.levels,
        )
        return similarity, list(
            map(np.array, zip(*((p.number, p.floor, p.is_lone) for p in self._open), strict=True))
        )

    def _like_windows(self, texts: Sequence[str], wanted: np.ndarray) -> Iterator[tuple[int, int, Window]]:
        """Row, phrase and window. A window holds no number, marker or punctuation."""
        similarity, (numbers, floors, lone) = self._similarity
        vocabulary: dict[str, int] = {}
        words = []
        for row in np.flatnonzero(wanted[:, numbers].any(1)).tolist():
            text, reached = texts[row], -1
            plain = lower(self.encoder.markers.lift(text)[0])
            for start, end in word_spans(plain):
                if plain[start].isalpha():
                    is_joined = reached >= 0 and _JOINT.fullmatch(text, reached, start) is not None
                    words.append(
                        (row, start, end, vocabulary.setdefault(plain[start:end], len(vocabulary)), is_joined)
                    )
                    reached = end
        if words:
            rows, starts, ends, ids, joined = np.array(words).T
            found = similarity.windows(list(vocabulary), ids, joined > 0, rows, wanted[:, numbers], floors)
            phrases, firsts, lasts, priors, opposed = found
            # The longer a text, the likelier it is to hold a like window by chance, above all a lone one.
            chances = np.log(np.bincount(rows)[rows[firsts]] / SHORT_TEXT_WORDS).clip(0)
            priors = priors - chances * np.where(lone[phrases], 1, 0.5) * self.settings.levels
            columns = rows[firsts], numbers[phrases], priors, opposed, starts[firsts], ends[lasts]
            for row, phrase, prior, is_opposed, start, end in zip(
                *(x[priors > floors[phrases]].tolist() for x in columns), strict=True
            ):
                yield row, phrase, (prior, is_opposed, 0, start, end)


class Tags:
    """The leaves' matches in one text. `keys` has places in the text without its noise."""

    def __init__(self, text: str, settings: Settings) -> None:
        self.text, self.settings = text, settings
        self.keys: dict[str, list[Place]] = defaultdict(list)
        self.windows: dict[int, list[Window]] = defaultdict(list)
        self.present: set[int] = set()
        self._matches: dict[tuple[Leaf, Phrase | None], list[Match]] = {}

    def of(self, leaf: Leaf, phrase: Phrase | None) -> list[Match]:
        if phrase and phrase.number not in self.present:
            return []
        if (matches := self._matches.get((leaf, phrase))) is None:
            exact = leaf_spans(leaf, self.text)
            if phrase and isinstance(leaf, Find) and (phrase.is_soft or len(phrase.spellings) > 1):
                matches = [self._exact(leaf, phrase, *place) for place in exact]
                matches += [self._match(leaf, phrase, window) for window in self._windows(phrase, exact)]
            else:
                matches = [Match(start, end, 0.0, leaf) for start, end in exact]
            self._matches[leaf, phrase] = matches
        return matches

    def _windows(self, phrase: Phrase, exact: list[Place]) -> list[Window]:
        """The best of those that overlap. Only an accepted entry may overlap one that is struck out."""
        windows = [
            (prior, False, entry, *place)
            for key in phrase.spellings.keys() & self.keys.keys()
            for prior, entry in [phrase.spellings[key]]
            if prior == CERTAIN or not _is_short(key)
            for place in self._places(key, phrase)
        ] + self.windows.get(phrase.number, [])
        if not windows:
            return windows
        struck = _covered(self.text, [place for key in phrase.struck for place in self._places(key, phrase)])
        taken, kept = _covered(self.text, exact), []
        for window in sorted(windows, reverse=True):
            prior, _, _, start, end = window
            if 1 not in taken[start:end] and (prior == CERTAIN or 1 not in struck[start:end]):
                taken[start:end] = b"\1" * (end - start)
                kept.append(window)
        return kept[: WINDOWS_KEPT + len(self.text) // 100]

    def _places(self, key: str, phrase: Phrase) -> Iterator[Place]:
        """Where the key stands as whole words within one clause."""
        text = self.text
        for first, last in self.keys.get(key, ()):
            start, end = self._letters[first], self._letters[last - 1] + 1
            is_whole = not _is_inside_word(text, start) and not _is_inside_word(text, end)
            if is_whole and (not _CLAUSE_BREAK.search(text, start, end) or _CLAUSE_BREAK.search(phrase.text)):
                yield start, end

    def _match(self, leaf: Find, phrase: Phrase, window: Window) -> Match:
        (prior, is_opposed, entry, start, end), text = window, self.text
        is_denied = is_opposed or phrase.negated not in (None, self._is_negated(start, end))
        start -= leaf.phrase[0].isspace() and text[start - 1 : start].isspace()
        end += leaf.phrase[-1].isspace() and text[end : end + 1].isspace()
        prior += self.settings.vetoing * (phrase.vetoing and prior < CERTAIN)
        return self._asked(leaf, start, end, prior, phrase.lift, entry, is_denied)

    def _exact(self, leaf: Find, phrase: Phrase, start: int, end: int) -> Match:
        """Within a soft match, even the rule's own words count for little where the text denies them."""
        if phrase.negated is False and not phrase.vetoing and self._is_negated(start, end):
            return self._asked(leaf, start, end, RESPELLED, 0.0, 0, True)
        return Match(start, end, 0.0, leaf)

    def _asked(
        self, leaf: Find, start: int, end: int, prior: float, lift: float, entry: int, is_denied: bool
    ) -> Match:
        """A denied match ranks just below its like, since it shows that the text speaks against the rule."""
        if is_denied:
            question = Question(min(prior, RESPELLED), lift, self.settings.denial, entry)
            return Match(start, end, log_sigmoid(prior) - 0.3, leaf, (), question)
        return Match(start, end, log_sigmoid(prior), leaf, (), Question(prior, lift, 0.0, entry))

    def _is_negated(self, start: int, end: int) -> bool:
        return 1 in self._negated[start:end]

    @cached_property
    def _negated(self) -> bytearray:
        return _covered(self.text, negated(self.text))

    @cached_property
    def _letters(self) -> list[int]:
        characters = np.frombuffer(self.text.encode("utf-32-le", "replace"), "<U1")
        return np.flatnonzero(
            np.strings.isalnum(characters) | (characters == "<") | (characters == ">")
        ).tolist()


def _covered(text: str, places: list[Place]) -> bytearray:
    marks = bytearray(len(text))
    for start, end in places:
        marks[start:end] = b"\1" * (end - start)
    return marks


def _is_short(key: str) -> bool:
    """A few letters stand within many words, and as a word of their own they are found as a window."""
    return len(key) < 4 and key.isascii()


def _is_inside_word(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and pair.isalpha() and not HAN.search(pair)
