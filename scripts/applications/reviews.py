"""Labelled review sentences: SST-2, MR and CR."""

import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

from nre.data.source import open_source
from nre.errors import NreError

FOLDED = {"mr": "rt-polarity.all", "cr": "custrev.all"}
FOLDS = 10

_WORD = re.compile(r"n't|'?\w+|[^\w\s]")
# A word of its own, so neither "tribute" nor "all-but-forgotten"; A and B must each hold a word.
_BUT = re.compile(r"\w.*?(?<![\w-])but(?![\w-])(.*\w.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Review:
    """`after_but` is B in "A but B", else empty. `label` is 1 for positive, and -1 where it is withheld."""

    words: list[str]
    after_but: list[str]
    label: int

    @classmethod
    def parse(cls, text: str, label: int) -> "Review":
        but = _BUT.search(text)
        return cls(_WORD.findall(text), _WORD.findall(but[1]) if but else [], label)


@dataclass(frozen=True)
class Split:
    train: list[Review]
    dev: list[Review]
    test: list[Review]


def read_reviews(path: Path, encoding: str | None = None) -> list[Review]:
    reviews = []
    with open_source(path, encoding) as source:
        lines = list(source.lines())
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        label, *text = line.split(maxsplit=1)
        if label not in ("0", "1"):
            raise NreError(f"{path}:{number}: a line must start with the label 0 or 1.")
        reviews.append(Review.parse("".join(text), int(label)))
    if not reviews:
        raise NreError(f"{path} holds no sentences.")
    return reviews


def read_splits(folder: Path, dataset: str) -> list[Split]:
    """SST-2's own split, or ten folds in which the fold after the test fold is the dev set."""
    if dataset not in FOLDED:
        return [Split(*(read_reviews(folder / f"sst2.{part}") for part in ("train", "dev", "test")))]
    reviews = read_reviews(folder / FOLDED[dataset], "latin-1")
    if len(reviews) < FOLDS:
        raise NreError(f"{folder / FOLDED[dataset]} has too few sentences for {FOLDS} folds.")
    random.Random(0).shuffle(reviews)
    folds = [reviews[start::FOLDS] for start in range(FOLDS)]
    rotations = (folds[start:] + folds[:start] for start in range(FOLDS))
    return [Split([review for fold in rest for review in fold], dev, test) for test, dev, *rest in rotations]


def withhold_labels(reviews: list[Review], percent: int, seed: int) -> tuple[list[Review], list[Review]]:
    """A random `percent` of the reviews, and the others without their labels."""
    shuffled = random.Random(seed).sample(reviews, len(reviews))
    kept = max(1, len(reviews) * percent // 100)
    return shuffled[:kept], [replace(review, label=-1) for review in shuffled[kept:]]
