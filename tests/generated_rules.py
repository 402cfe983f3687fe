"""Seeded random rules and texts over a small alphabet, so that they often meet."""

import random
import re
import warnings

WORDS = [
    "a",
    "b",
    "ab",
    "ba",
    "A",
    "s",
    "k",
    "i",
    "盗",
    "窃",
    "盗窃",
    " ",
    "1",
    "<e>",
    "-",
    r"\.",
    r"\n",
    "，",
]
ODDITIES = [
    "ſ",
    "K",
    "İ",
    "ß",
    r"\x61",
    r"\u76d7",
    r"\141",
    r"\N{DIGIT ONE}",
    "{",
    "{a}",
    r"\@",
    "#",
    "(?#c)",
]
CLASSES = [".", ".", r"\w", r"\W", r"\d", r"\s", "[ab]", "[^a]", "[a-k]", "[盗窃]", r"[^\w]", "[]a]", "[- ]"]
ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\Z"]
QUANTIFIERS = ["*", "*", "+", "?", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}", "{,1}", "{0}"]
OPENERS = ["(", "(", "(", "(?:", "(?:", "(?i:", "(?-i:", "(?s:", "(?x:", "(?=", "(?!", "(?<=", "(?<!"]
FLAGS = ["", "", "", "", "(?i)", "(?s)", "(?m)", "(?x)", "(?a)", "(?ia)", "(?ims)"]
LETTERS = [*"aaabbbAB  盗窃1ski\n.-，", "ab", "盗窃", "<e>", *"ſKİıß①@#{"]


def random_pattern(rng, depth=0, backtracking=True):
    def item():
        kind = rng.random()
        if kind < 0.07:
            return rng.choice(ANCHORS)
        if kind < 0.13 and backtracking:
            return rng.choice(
                [r"\1", r"\1", r"\2", "(?(1)a|b)", "(?(1)b)", "a++", ".*+", "(?>a|ab)", r"(.)\1"]
            )
        if kind < 0.55:
            atom = rng.choice(WORDS if rng.random() < 0.9 else ODDITIES)
        elif kind < 0.8 or depth == 2:
            atom = rng.choice(CLASSES)
        else:
            atom = f"{rng.choice(OPENERS)}{random_pattern(rng, depth + 1, backtracking)})"
        return atom + (rng.choice(QUANTIFIERS) if rng.random() < (0.12 if kind < 0.55 else 0.45) else "")

    sizes = [1, 1, 2, 2, 3] if depth else [1, 2, 3, 3, 4, 5]
    branches = [rng.choice(sizes) * (rng.random() > 0.03) for _ in range(rng.choice([1, 1, 1, 2, 2, 3]))]
    return "|".join("".join(item() for _ in range(size)) for size in branches)


def compiled(pattern):
    """What `re` makes of a pattern, or None if it refuses it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return re.compile(pattern)
        except (re.error, OverflowError, ValueError):
            return None


def random_patterns(seed, count, backtracking=True):
    """Valid patterns with their compiled form."""
    rng = random.Random(seed)
    while count:
        pattern = rng.choice(FLAGS) + random_pattern(rng, backtracking=backtracking)
        if pattern and "@@" not in pattern and (reference := compiled(pattern)):
            count -= 1
            yield pattern, reference


def random_texts(seed, count):
    rng = random.Random(seed)
    return ["", *("".join(rng.choices(LETTERS, k=rng.randint(1, 9))) for _ in range(count - 1))]
