"""Find the few rules that can fire on a text, by one Aho-Corasick pass over literals that they require."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ahocorasick_rs import BytesAhoCorasick

from nre.parser.phrases import combine, spell_out
from nre.parser.syntax import (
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


def fold(text: str) -> str:
    """Characters that `re` takes as equal but for case fold to the same string."""
    return text.replace("İ", "i").casefold().replace("ı", "i")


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
    def __init__(self, patterns: Sequence[Syntax]) -> None:
        self._folds = any(map(ignores_case, patterns))
        self._required = [required_literals(pattern) for pattern in patterns]
        if self._folds:
            self._required = [[list(map(fold, clause)) for clause in clauses] for clauses in self._required]
        # What many rules ask for is likely to be in many texts, and wakes all those rules.
        demand = Counter(literal for clauses in self._required for clause in clauses for literal in clause)
        askers: dict[str, set[int]] = defaultdict(set)
        for index, clauses in enumerate(self._required):
            costs = [sum(demand[literal] * _chance([literal]) for literal in clause) for clause in clauses]
            for literal in clauses[costs.index(min(costs))] if clauses else ():
                askers[literal].add(index)
        self._always = [index for index, clauses in enumerate(self._required) if not clauses]
        self._askers = [sorted(indices) for indices in askers.values()]
        self._automaton = BytesAhoCorasick([_encode(literal) for literal in askers])

    def candidates(self, texts: Sequence[str]) -> dict[int, list[int]]:
        """For each text that may match some pattern, in order, the sorted indices of those patterns."""
        encoded = [
            text.encode("utf-8", "surrogatepass") for text in (map(fold, texts) if self._folds else texts)
        ]
        ends = list(accumulate(map(len, encoded)))
        found = dict.fromkeys(range(len(texts)), self._always) if self._always else {}
        seen: set[int] = set()
        row = limit = 0
        # The hits come in the order of their ends. One that straddles two texts is only a false alarm.
        for literal, _, end in self._automaton.find_matches_as_indexes(b"".join(encoded), overlapping=True):
            if end > limit:
                row = bisect_left(ends, end, row)
                limit, seen = ends[row], set()
            if literal not in seen:
                seen.add(literal)
                askers = self._askers[literal]
                found[row] = sorted({*found[row], *askers}) if row in found else askers
        return found

    def admits(self, index: int, text: str) -> bool:
        """A closer look than `candidates` takes: whether the text holds all that one pattern requires."""
        text = fold(text) if self._folds else text
        return all(any(literal in text for literal in clause) for clause in self._required[index])
