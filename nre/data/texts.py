"""Texts and labelled texts, from a file, a folder of files or standard input."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, TypedDict, Unpack

from nre.data.cells import Row, cell_text
from nre.data.columns import LABEL, TEXT, fold, text_candidates
from nre.data.formats import read_rows
from nre.data.labels import normalise_labels
from nre.data.source import STANDARD_STREAM, StrPath, open_source
from nre.errors import NreError
from nre.records import LabelledText

log = logging.getLogger(__name__)

MAX_TEXT_LENGTH = 1_000_000
# A batch that fits the processor's cache is a third faster than a larger one.
BATCH_ROWS = 512
BATCH_CHARACTERS = 2_000_000
TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet", ".csv", ".tsv", ".xlsx")


class Reading(TypedDict, total=False):
    """How a file of texts is read. What is left out is found from the file."""

    text_column: str | Sequence[str] | None
    label_column: str | None
    sheet: str | Sequence[str] | None
    encoding: str | None


@dataclass(slots=True)
class Batch:
    """Consecutive rows of one file. `lines` are lines of a text file, and row numbers otherwise."""

    origin: str
    text_column: str
    lines: list[int]
    rows: list[Row]
    texts: list[str]

    def add(self, line: int, row: Row, text: str) -> None:
        self.lines.append(line)
        self.rows.append(row)
        self.texts.append(text)


def input_files(path: StrPath) -> list[StrPath]:
    """The path itself or, for a folder, the tables below it by name, without hidden and marker files."""
    folder = Path(path)
    if not folder.is_dir():
        return [path]
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.is_file() and not any(x.startswith((".", "_", "~$")) for x in file.relative_to(folder).parts)
    )
    tables: list[StrPath] = [file for file in files if file.suffix.lower() in TABLE_SUFFIXES]
    if not tables:
        raise NreError(f"The folder {path} has no file that ends in {', '.join(TABLE_SUFFIXES)}.")
    if others := [str(file) for file in files if file.suffix.lower() not in TABLE_SUFFIXES]:
        log.warning("Left out %d files that are not tables: %s", len(others), ", ".join(others[:5]))
    return tables


def read_batches(path: StrPath, **reading: Unpack[Reading]) -> Iterator[Batch]:
    """Stream every row with its text. Memory does not grow with the input."""
    chosen, encoding = reading.get("text_column"), reading.get("encoding")
    text_column = chosen if chosen is None or isinstance(chosen, str) else chosen[-1]
    for file in input_files(path):
        with open_source(file, encoding) as source:
            rows = read_rows(source, text_column)
            if first := next(rows, None):
                column = _text_column(first[1], text_column, source.name)
                yield from _batches(chain([first], rows), column, source.name)


def _batches(rows: Iterator[tuple[int, Row]], column: str, origin: str) -> Iterator[Batch]:
    while True:
        batch, characters = Batch(origin, column, [], [], []), 0
        for line, row in islice(rows, BATCH_ROWS):
            text = row.get(column)
            if type(text) is not str:
                text = _unusual_text(row, column, f"{origin}:{line}")
            batch.lines.append(line)
            batch.rows.append(row)
            batch.texts.append(text)
            if (length := len(text)) > MAX_TEXT_LENGTH:
                raise NreError(
                    f"{origin}:{line}: the text has {length:,} characters, and the limit is "
                    f"{MAX_TEXT_LENGTH:,}. Split it into several rows."
                )
            if (characters := characters + length) > BATCH_CHARACTERS:
                break
        if not batch.texts:
            return
        yield batch


def _flat(row: Row) -> Row:
    """The row with the fields of its objects under dotted names, such as `meta.accusation`."""
    flat = {}
    for name, value in row.items():
        if isinstance(value, dict):
            flat.update({f"{name}.{inner}": item for inner, item in _flat(value).items()})
        else:
            flat[name] = value
    return flat


def _text_column(first_row: Row, chosen: str | None, origin: str) -> str:
    row = _flat(first_row)
    columns = list(row)
    found = text_candidates(row, chosen)
    if "evidence" in row and "text" in found:  # Our own output repeats the text under this name.
        found = ["text"]
    return TEXT.only(found, columns, chosen, origin)


def _unusual_text(row: Row, column: str, place: str) -> str:
    flat = _flat(row)
    found = [name for name in flat if fold(name) == fold(column)]
    if not found:
        raise NreError(f"{place}: this record has no {column!r}. Give it one, empty or null if need be.")
    value = flat[found[0]]
    if isinstance(value, list):
        raise NreError(f"{place}: {column!r} holds a list, not a text. Name the text with --text-column.")
    return "" if value != value else cell_text(value)


def read_texts(path: StrPath, **reading: Unpack[Reading]) -> list[str]:
    return [text for batch in read_batches(path, **reading) for text in batch.texts]


def read_labelled(
    path: StrPath, rule_labels: Iterable[str], **reading: Unpack[Reading]
) -> list[LabelledText]:
    """The rows that have been labelled, with labels in the rules' spelling."""
    return labelled_batches(path, rule_labels, **reading)[0]


def labelled_batches(
    path: StrPath, rule_labels: Iterable[str], **reading: Unpack[Reading]
) -> tuple[list[LabelledText], list[Batch]]:
    """The labelled texts, and the same rows as batches that know their file and lines."""
    batches, label_column = list(read_batches(path, **reading)), reading.get("label_column")
    name = "standard input" if str(path) == STANDARD_STREAM else str(path)
    values: list[Any] = []
    for origin, group in groupby(batches, lambda batch: batch.origin):
        of_file = list(group)
        rows = [_flat(row) for batch in of_file for row in batch.rows]
        columns = list(dict.fromkeys(chain.from_iterable(rows)))
        found = [name for name in LABEL.candidates(columns, label_column) if name != of_file[0].text_column]
        column = LABEL.only(found, columns, label_column, origin)
        values += [row.get(column) for row in rows]
    rule_labels = list(rule_labels)
    truths = iter(normalise_labels(values, rule_labels, origin=name))
    labelled, kept = [], []
    for batch in batches:
        kept.append(Batch(batch.origin, batch.text_column, [], [], []))
        for line, row, text, labels in zip(batch.lines, batch.rows, batch.texts, truths, strict=False):
            if labels is not None:
                labelled.append(
                    LabelledText(text, labels, random=fold(cell_text(row.get("picked"))) != "hard")
                )
                kept[-1].add(line, row, text)
    if not labelled:
        raise NreError(f"{name} has no labelled text. Fill in the labels, with - where a text has none.")
    if blank := len(values) - len(labelled):
        log.warning(
            "%s: %d of %d rows have a blank label and stay unlabelled (- means no label).",
            name,
            blank,
            len(values),
        )
    known = set(rule_labels)
    if others := Counter(label for item in labelled for label in item.labels if label not in known):
        listed = ", ".join(f"{label!r} ({count})" for label, count in others.most_common(5))
        more = f" and {len(others) - 5} more" if len(others) > 5 else ""
        log.warning("%s: no rule names %s%s, which count as no label.", name, listed, more)
    return labelled, kept
