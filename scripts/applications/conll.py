"""CoNLL files: a word first and a tag last on each line, with blank lines between sentences."""

import random
from dataclasses import dataclass
from pathlib import Path

from applications.bioes import Entity, entities
from nre.data.source import open_source
from nre.errors import NreError


@dataclass(frozen=True)
class Sentence:
    words: list[str]
    entities: list[Entity]


Document = list[Sentence]


def read_conll(path: Path) -> list[Document]:
    """Read two or four columns with IO, IOB1, IOB2 or BIOES tags. `-DOCSTART-` separates documents."""
    documents: list[Document] = [[]]
    words: list[str] = []
    tags: list[str] = []
    with open_source(path) as source:
        lines = [*source.lines(), ""]
    for number, line in enumerate(lines, start=1):
        columns = line.split()
        if columns and columns[0] != "-DOCSTART-":
            if len(columns) not in (2, 4):
                raise NreError(f"{path}:{number}: expected 2 or 4 columns, found {len(columns)}.")
            tag = columns[-1]
            if tag != "O" and not (tag[:2] in ("B-", "I-", "E-", "S-") and tag[2:]):
                raise NreError(f"{path}:{number}: {tag!r} is not a tag such as O, B-PER or I-PER.")
            words.append(columns[0])
            tags.append(tag)
            continue
        if words:
            documents[-1].append(Sentence(words, entities(tags)))
            words, tags = [], []
        if columns:
            documents.append([])
    if not any(documents):
        raise NreError(f"{path} holds no sentences.")
    return [document for document in documents if document]


def split_documents(documents: list[Document]) -> tuple[list[Document], list[Document], list[Document]]:
    """70% to train, 10% for dev and 20% to test, the same for every seed."""
    if len(documents) < 3:
        raise NreError(
            "Splitting one file needs at least three documents, separated by -DOCSTART- lines. "
            "Otherwise give --dev and --test."
        )
    shuffled = random.Random(0).sample(documents, len(documents))
    dev, test = max(1, len(documents) // 10), max(1, len(documents) // 5)
    return shuffled[dev + test :], shuffled[:dev], shuffled[dev : dev + test]
