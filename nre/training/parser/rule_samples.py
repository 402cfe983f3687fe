"""Generate rules from a grammar, with phrases and markers drawn from the user's texts."""

import random
from collections.abc import Sequence

from nre.parser.phrases import MARKER_OR_NUMBER
from nre.parser.regex.writer import escape
from nre.parser.seq2seq.tokens import WORD_OR_SIGNS

_TEXTS_READ = 2000
_CHARACTERS_READ = 400
_MAX_DEPTH = 3

_WILD = [".", ".", ".", r"\w", r"\W", r"\s", r"\S", r"\d", "[^，。]", r"[^\w]", "[a-z]", "[0-9]"]
_FILLERS = [" ", " ", " ?", "-?", "[- ]", "[,.;]?", r"\s+", r"\b", r"(\w+ ){0,1}", r"([^\s]+ )*", "(.*)"]
_EDGES = ["^", "$", r"\b", "( |^)", "( |$)", r"\d+", ".*", ".*", r"\s*"]


def generate_rules(texts: Sequence[str], count: int, *, seed: int) -> list[str]:
    """Rule sources that `re` accepts. Texts without a word get made-up words: only the shape matters."""
    grammar = _Grammar(texts, random.Random(seed))
    return [grammar.rule() for _ in range(count)]


class _Grammar:
    def __init__(self, texts: Sequence[str], rng: random.Random) -> None:
        self.rng = rng
        sample = [text[:_CHARACTERS_READ] for text in rng.sample(texts, min(len(texts), _TEXTS_READ))]
        self.markers = [
            found for text in sample for found in MARKER_OR_NUMBER.findall(text) if found[0] == "<"
        ]
        text = MARKER_OR_NUMBER.sub("", " ".join(sample)).replace("@", "")
        self.pieces = WORD_OR_SIGNS.findall(text)
        if not any(piece[0].isalpha() for piece in self.pieces):
            self.pieces = WORD_OR_SIGNS.findall("a bc def ghij")
        self.words = [place for place, piece in enumerate(self.pieces) if piece[0].isalpha()]
        self.spaces = self.marked = self.exotic = 0.0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def count(self, *weights: float) -> int:
        return self.rng.choices(range(1, len(weights) + 1), weights)[0]

    def rule(self) -> str:
        # Owners have habits, so each rule draws a style.
        self.spaces = self.rng.choice([0, 0.3, 0.8] if " " in self.pieces[:200] else [0, 0, 0.2])
        self.marked = self.rng.choice([0.05, 0.3, 0.5]) if self.markers else 0.02
        self.exotic = self.rng.choice([0, 0.1, 0.3])
        return self.part() + self.rng.choices(["", "@@", f"@@{self.part()}"], [5, 1, 4])[0]

    def part(self) -> str:
        branches = [self.series(0) for _ in range(self.count(18, 4, 1.5, 0.3, 0.2, 0.1))]
        if self.chance(0.2):
            branches = [f"({branch})" for branch in branches]
        elif self.chance(0.1):
            branches = [self.phrase() for _ in range(self.rng.randint(2, 12))]
        return "(?i)" * self.chance(self.exotic / 4) + "|".join(branches)

    def series(self, depth: int) -> str:
        pattern = self.element(depth)
        for _ in range(self.count(*[5, 5, 3, 1.5, 0.7, 0.4, 0.2, 0.1][: 3 if depth else None]) - 1):
            pattern += self.gap() + self.element(depth)
        edges = [self.rng.choice(_EDGES) + self.gap() * self.chance(0.2) for _ in range(2)]
        return edges[0] * self.chance(self.exotic / 2) + pattern + edges[1] * self.chance(self.exotic / 2)

    def element(self, depth: int) -> str:
        if self.chance(self.marked):
            return self.rng.choice(self.markers) if self.markers else str(self.rng.randrange(100))
        if self.chance(self.exotic / 3):
            return self.exact()
        if depth < _MAX_DEPTH and self.chance(0.1):
            return self.group([self.series(depth + 1) for _ in range(self.count(1, 4, 1))])
        pieces = [self.wording() for _ in range(self.count(12, 3, 1, 0.3))]
        joint = " " * self.chance(self.spaces)
        return " " * self.chance(self.spaces) + joint.join(pieces) + " " * self.chance(self.spaces)

    def wording(self) -> str:
        if self.chance(0.25):
            count = self.count(1, 8, 6, 3, 2, 2, 1) if self.chance(0.9) else self.rng.randint(8, 20)
            return self.group([self.phrase() for _ in range(count)])
        if self.chance(self.exotic / 2):
            return self.letter() + "?"
        if self.chance(self.exotic / 2):
            return f"[{''.join(self.letter() for _ in range(self.count(1, 6, 3, 1)))}]"
        return self.phrase()

    def phrase(self) -> str:
        start = self.rng.choice(self.words)
        pieces = self.pieces[start : start + self.count(8, 4, 2, 0.7, 0.3, 0.2)]
        number = str(self.rng.randrange(100)) * self.chance(self.exotic / 15)
        return escape("".join(pieces).strip()) + number

    def letter(self) -> str:
        return self.pieces[self.rng.choice(self.words)][-1]

    def group(self, branches: list[str]) -> str:
        opener = "(?:" if self.chance(0.2) else "("
        return f"{opener}{'|'.join(branches)}){'?' * self.chance(self.exotic / 2)}"

    def gap(self) -> str:
        if self.chance(0.25):
            return " " * self.chance(self.spaces)
        if self.chance(self.exotic):
            return "".join(self.rng.choice([*_FILLERS, self.repeat()]) for _ in range(self.count(3, 1, 1)))
        return self.repeat() if self.chance(0.4) else ".*"

    def repeat(self) -> str:
        most = self.rng.randint(1, 40)
        quantifier = self.rng.choice(
            [f"{{0,{most}}}", f"{{0,{most}}}", f"{{1,{most}}}", "*", "*?", "+", "?", ""]
        )
        return self.rng.choice(_WILD) + quantifier

    def exact(self) -> str:
        phrase = self.phrase()
        forms = ["(?!{})", "(?={})", "(?<!{})", "(?<={})", "({})+", "(?:{}){{2}}", "{}*", r"{}\d+", "(?>{})"]
        return self.rng.choice(forms).format(phrase)
