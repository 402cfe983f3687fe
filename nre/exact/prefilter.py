"""Find the few rules that can fire on a text, by one Aho-Corasick pass over literals that they require."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ahocorasick_rs import BytesAhoCorasick, Implementation

from nre.parser.phrases import combine, fold, spell_out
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

_LONGEST_LITERAL = 40
_TUNING_TEXTS = 256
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
            return [[literal for clauses in branches for literal in min(clauses, key=_chance)]]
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
    return sum(len(_encode(literal)) ** -3 for literal in clause)


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class Prefilter:
    """Each pattern waits for its rarest clause: rarest by a guess at first, then in the first large batch."""

    def __init__(self, patterns: Sequence[Syntax]) -> None:
        self._folds = any(map(ignores_case, patterns))
        normal = fold if self._folds else str
        self._required = [
            [[normal(word[:_LONGEST_LITERAL]) for word in clause] for clause in required_literals(pattern)]
            for pattern in patterns
        ]
        self._always = [index for index, clauses in enumerate(self._required) if not clauses]
        self._demand = Counter(word for clauses in self._required for clause in clauses for word in clause)
        self._index, self._is_tuned = self._build_index(Counter()), False

    def candidates(self, texts: Sequence[str]) -> dict[int, list[int]]:
        """For each text that may match some pattern, in order, the sorted indices of those patterns."""
        texts = list(map(fold, texts)) if self._folds else texts
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        ends, haystack = list(accumulate(map(len, encoded))), b"".join(encoded)
        if not self._is_tuned and len(texts) >= _TUNING_TEXTS:
            self._index, self._is_tuned = self._build_index(self._count(haystack[:_TUNING_BYTES])), True
        automaton, waiting = self._index
        found = {row: self._always.copy() for row in range(len(texts))} if self._always else {}
        # Hits come in the order of their ends. One that straddles two texts is only a false alarm.
        hits = automaton.find_matches_as_indexes(haystack, overlapping=True)
        row = limit = 0
        seen: dict[int, int] = {}
        for literal, _, end in hits:
            if end > limit:
                row = bisect_left(ends, end, row)
                text, limit = texts[row], ends[row]
            if seen.get(literal) != row:
                seen[literal] = row
                for index, second in waiting[literal]:
                    if second in text:
                        found.setdefault(row, []).append(index)
        return {row: sorted(set(indices)) if len(indices) > 1 else indices for row, indices in found.items()}

    def admits(self, index: int, text: str) -> bool:
        """A closer look than `candidates` takes: whether the text holds all that one pattern requires."""
        text = fold(text) if self._folds else text
        return all(any(literal in text for literal in clause) for clause in self._required[index])

    def _count(self, sample: bytes) -> Counter[str]:
        literals = list(self._demand)
        hits = BytesAhoCorasick(map(_encode, literals)).find_matches_as_indexes(sample, overlapping=True)
        return Counter(literals[literal] for literal, _, _ in hits)

    def _build_index(self, seen: Counter[str]) -> tuple[BytesAhoCorasick, list[list[tuple[int, str]]]]:
        """For each literal of the automaton, the patterns that wait for it, each with a second literal."""
        # What many rules ask for is likely to be in many texts.
        costs = {word: seen[word] + min(count * _chance([word]), 1) for word, count in self._demand.items()}
        waiting: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for index, clauses in enumerate(self._required):
            if clauses:
                rarest, *others = sorted(clauses, key=lambda clause: sum(costs[word] for word in clause))
                second = next((clause[0] for clause in others if len(clause) == 1), "")
                for literal in dict.fromkeys(rarest):
                    waiting[literal].append((index, second))
        # A DFA is twice as fast as the default, but takes up to a kilobyte for each byte of literal.
        literals = list(map(_encode, waiting))
        kind = Implementation.DFA if sum(map(len, literals)) <= _MAX_DFA_BYTES else None
        return BytesAhoCorasick(literals, implementation=kind), list(waiting.values())
