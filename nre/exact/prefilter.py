"""Find the few rules that can fire on a text, by one Aho-Corasick pass over literals that they require."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from ahocorasick_rs import BytesAhoCorasick, Implementation

from nre.parser.phrases import LONG_LIST, combine, fold, spell_out
from nre.parser.regex.syntax import (
    IGNORECASE,
    Atom,
    Choice,
    Embedded,
    Group,
    Repeat,
    Series,
    Syntax,
    descend,
)

# A text that matches holds at least one literal of each clause.
Clause = list[str]
# The automaton, the patterns that wait for each of its literals, a second literal for each pattern,
# and the patterns that are tried on every text.
_Index = tuple[BytesAhoCorasick, list[list[int]], list[str], list[int]]

_LONGEST_LITERAL = 40
_TUNING_TEXTS = 256
_TUNING_CHARACTERS = 20_000
# Where a clause is met this often, in bytes, listing its hits takes longer than running the pattern.
_DENSE, _DENSE_LIST = 25, 100
_TUNING_BYTES = 200_000
_MAX_DFA_BYTES = 150_000


def ignores_case(syntax: Syntax) -> bool:
    return any(isinstance(part, Atom) and part.flags & IGNORECASE for part in descend(syntax))


def required_literals(node: Syntax) -> list[Clause]:
    match node:
        case Group(opener="(?!" | "(?<!") | Repeat(minimum=0):
            return []
        case Group() | Repeat() | Embedded():
            return required_literals(node.item)
        case Choice():
            branches = [required_literals(branch) for branch in node.branches]
            if not all(branches):
                return []
            # Any one clause of each branch will do. The texts may prove the second guess the better one.
            ranked = [sorted(clauses, key=_chance)[:2] for clauses in branches]
            picks = (0, -1) if any(len(clauses) > 1 for clauses in ranked) else (0,)
            return [[literal for clauses in ranked for literal in clauses[pick]] for pick in picks]
        case Series():
            return [clause for clause in _clauses_in_a_row(node.items) if all(clause)]
    return [clause] if (clause := spell_out(node)) and all(clause) else []


def _clauses_in_a_row(items: list[Syntax]) -> Iterator[Clause]:
    run = [""]
    for item in items:
        phrases = spell_out(item)
        if longer := combine(run, phrases):
            run = longer
            continue
        yield run
        run = phrases or [""]
        if not phrases:
            yield from required_literals(item)
    yield run


def _chance(clause: Clause) -> float:
    """A guess at how often a text holds one of these: longer is rarer, with diminishing returns."""
    return sum(len(literal.encode("utf-8", "surrogatepass")) ** -3 for literal in clause)


class Prefilter:
    """Each pattern waits for its rarest clause: rarest by a guess at first, then in the first large batch."""

    def __init__(self, patterns: Sequence[Syntax]) -> None:
        self._folds = any(map(ignores_case, patterns))
        normal = fold if self._folds else str
        self._required = [
            [[normal(word[:_LONGEST_LITERAL]) for word in clause] for clause in required_literals(pattern)]
            for pattern in patterns
        ]
        self._demand = Counter(word for clauses in self._required for clause in clauses for word in clause)
        # The scan's time goes with the bytes, and Chinese has fewer of them in UTF-16.
        is_chinese = 2 * sum(max(word) > "\u07ff" for word in self._demand) > len(self._demand)
        self._encoding, self._width = ("utf-16-le", 2) if is_chinese else ("utf-8", 1)
        self._index: _Index | None = None
        self._is_tuned = False

    def candidates(self, texts: Sequence[str]) -> Iterator[tuple[int, Collection[int]]]:
        """Each pattern that may match some text, in order, with the rows of those texts."""
        texts = list(map(fold, texts)) if self._folds else texts
        if not self._is_tuned and (len(texts) >= _TUNING_TEXTS or sum(map(len, texts)) >= _TUNING_CHARACTERS):
            self._index, self._is_tuned = self._build_index(self._haystack(texts)[0][:_TUNING_BYTES]), True
        automaton, waiting, seconds, always = self._index = self._index or self._build_index(b"")
        haystack, ends = self._haystack(texts if waiting else [])
        rows_of: dict[int, list[int]] = defaultdict(list)
        row = limit = 0
        # Hits come in the order of their ends. One that straddles two texts is only a false alarm.
        for literal, _, end in automaton.find_matches_as_indexes(haystack, overlapping=True):
            if end > limit:
                limit = ends[row := bisect_left(ends, end, row)]
            rows_of[literal].append(row)
        found: dict[int, list[int]] = defaultdict(list)
        for literal, rows in rows_of.items():
            for index in waiting[literal]:
                found[index] += rows
        for index in sorted([*found, *always]):
            if index not in found:
                yield index, range(len(texts))
            elif not (second := seconds[index]):
                yield index, set(found[index])
            elif kept := {row for row in found[index] if second in texts[row]}:
                yield index, kept

    def _haystack(self, texts: Sequence[str]) -> tuple[bytes, list[int]]:
        """All the texts in one, and where each ends."""
        whole, sizes = "".join(texts), map(len, texts)
        if self._width == 1 and whole.isascii():
            return whole.encode(), list(accumulate(sizes))
        if self._width == 2 and len(haystack := self._encode(whole)) == 2 * len(whole):
            return haystack, [2 * end for end in accumulate(sizes)]
        encoded = [text.encode(self._encoding, "surrogatepass") for text in texts]
        return b"".join(encoded), list(accumulate(map(len, encoded)))

    def _encode(self, text: str) -> bytes:
        return text.encode(self._encoding, "surrogatepass")

    def _count(self, sample: bytes) -> Counter[str]:
        literals = list(self._demand)
        hits = BytesAhoCorasick(map(self._encode, literals)).find_matches_as_indexes(sample, overlapping=True)
        return Counter(literals[literal] for literal, _, _ in hits)

    def _build_index(self, sample: bytes) -> _Index:
        seen = self._count(sample) if sample else Counter()
        # What many rules ask for is likely to be in many texts.
        costs = {word: seen[word] + min(count * _chance([word]), 1) for word, count in self._demand.items()}
        waiting: dict[str, list[int]] = defaultdict(list)
        seconds, always = [""] * len(self._required), []
        for index, clauses in enumerate(self._required):
            rarest, *others = sorted(clauses, key=lambda clause: sum(costs[word] for word in clause)) or [[]]
            hits = sum(seen[word] for word in rarest)
            if not rarest or hits * (_DENSE_LIST if len(rarest) >= LONG_LIST else _DENSE) > len(sample):
                always.append(index)
                continue
            seconds[index] = next((clause[0] for clause in others if len(clause) == 1), "")
            for literal in dict.fromkeys(rarest):
                waiting[literal].append(index)
        # A DFA is twice as fast as the default, but takes up to a kilobyte for each byte of literal.
        literals = list(map(self._encode, waiting))
        kind = Implementation.DFA if sum(map(len, literals)) <= _MAX_DFA_BYTES else None
        return BytesAhoCorasick(literals, implementation=kind), list(waiting.values()), seconds, always
