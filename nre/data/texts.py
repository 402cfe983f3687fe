"""Texts and labelled texts, from a file, a folder of files or standard input."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, TypedDict, Unpack

from nre.data import entities
from nre.data.cells import Row, cell_text, flat
from nre.data.columns import fold
from nre.data.formats import read_tables
from nre.data.labels import normalise_labels
from nre.data.own_output import truth_column
from nre.data.source import STANDARD_STREAM, WORKBOOK_SUFFIXES, Source, StrPath, open_source, suffix_of
from nre.data.tables import Placement, Rows, Table
from nre.data.text_finder import find_text
from nre.errors import NreError
from nre.records import LabelledText

log = logging.getLogger(__name__)

MAX_TEXT_LENGTH = 1_000_000
# A batch that fits the processor's cache is a third faster than a larger one.
BATCH_ROWS = 512
BATCH_CHARACTERS = 2_000_000
SAMPLE_ROWS = 20
TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json", ".parquet", ".csv", ".tsv", *WORKBOOK_SUFFIXES)


class NothingLabelled(NreError):
    """A file of labels in which every one is still blank."""


class Reading(TypedDict, total=False):
    """How a file of texts is read. What is left out is found from the file.

    Several text columns are joined. With `entity_columns=()` no entities are marked.
    """

    text_column: str | Sequence[str] | None
    label_column: str | None
    entity_columns: Sequence[str] | None
    sheet: str | Sequence[str] | None
    encoding: str | None


@dataclass(slots=True)
class TextRows:
    """Consecutive rows of one table. `lines` are lines of a text file, and row numbers otherwise.

    `text_column` is empty if the texts were joined or marked, and so stand in no column.
    """

    origin: str
    text_column: str
    lines: list[int]
    rows: list[Row]
    texts: list[str]
    layout: Placement | None = None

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
    tables: list[StrPath] = [file for file in files if suffix_of(file) in TABLE_SUFFIXES]
    if not tables:
        raise NreError(f"The folder {path} has no file that ends in {', '.join(TABLE_SUFFIXES)}.")
    if others := [str(file) for file in files if suffix_of(file) not in TABLE_SUFFIXES]:
        log.warning("Left out %d files that are not tables: %s", len(others), ", ".join(others[:5]))
    return tables


def read_texts(path: StrPath, **reading: Unpack[Reading]) -> list[str]:
    """The text of every row of a file or folder, as the commands read it."""
    return [text for batch in read_batches(path, **reading) for text in batch.texts]


def read_batches(path: StrPath, **reading: Unpack[Reading]) -> Iterator[TextRows]:
    """Stream every row with its text. Memory does not grow with the input, and a pipe's rows do not wait."""
    for file in input_files(path):
        with open_source(file, reading.get("encoding"), live=True) as source:
            for table in read_tables(
                source, _several(reading.get("text_column")), _several(reading.get("sheet"))
            ):
                yield from _batches(table, source, reading)


def _several(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names or ()))


def _batches(table: Table, source: Source, reading: Reading) -> Iterator[TextRows]:
    sample = []
    for numbered in islice(table.rows, min(SAMPLE_ROWS, BATCH_ROWS)):
        sample.append(numbered)
        if source.is_paused:
            break
    if not sample:
        return
    rows: Rows = chain(sample, table.rows)
    finder = find_text(
        sample,
        table.origin,
        _several(reading.get("text_column")),
        reading.get("entity_columns"),
        reading.get("label_column"),
    )
    if finder.pair and entities.TRIPLES in sample[0][1]:
        rows = entities.one_row_a_pair(rows)
    column, unmarked, first_unmarked = finder.column, 0, 0
    while True:
        batch, characters = TextRows(table.origin, column, [], [], [], table.layout), 0
        for line, row in islice(rows, BATCH_ROWS):
            text = row.get(column)
            if type(text) is not str:
                text = finder.text(row, f"{table.origin}:{line}")
                if finder.pair and not entities.is_marked(text):
                    unmarked, first_unmarked = unmarked + 1, first_unmarked or line
            batch.lines.append(line)
            batch.rows.append(row)
            batch.texts.append(text)
            if (length := len(text)) > MAX_TEXT_LENGTH:
                raise NreError(
                    f"{table.origin}:{line}: the text has {length:,} characters, and the limit is "
                    f"{MAX_TEXT_LENGTH:,}. Split it into several rows."
                )
            if (characters := characters + length) > BATCH_CHARACTERS or source.is_paused:
                break
        if not batch.texts:
            break
        yield batch
    if unmarked:
        log.warning(
            "%s: %d rows, the first at line %d, lack an entity in their text and stay unmarked.",
            table.origin,
            unmarked,
            first_unmarked,
        )


def read_labelled(
    path: StrPath, rule_labels: Iterable[str], **reading: Unpack[Reading]
) -> list[LabelledText]:
    """The rows that have been labelled, with labels in the rules' spelling."""
    return labelled_batches(path, rule_labels, **reading)[0]


def label_column(batches: Sequence[TextRows], chosen: str | None = None) -> str:
    """The true labels' column in the batches of one table."""
    rows = [flat(row) for batch in batches for row in batch.rows]
    return truth_column(rows, batches[0].text_column, chosen, batches[0].origin)


def labelled_batches(
    path: StrPath, rule_labels: Iterable[str], **reading: Unpack[Reading]
) -> tuple[list[LabelledText], list[TextRows]]:
    """The labelled texts, and the same rows as batches that know their file and lines."""
    batches, rule_labels = list(read_batches(path, **reading)), list(rule_labels)
    name = "standard input" if str(path) == STANDARD_STREAM else str(path)
    values: list[Any] = []
    for _, group in groupby(batches, lambda batch: batch.origin):
        of_table = list(group)
        column = label_column(of_table, reading.get("label_column"))
        values += [flat(row).get(column) for batch in of_table for row in batch.rows]
    truths = iter(normalise_labels(values, rule_labels, origin=name))
    labelled, kept = [], []
    for batch in batches:
        kept.append(replace(batch, lines=[], rows=[], texts=[]))
        for line, row, text, labels in zip(batch.lines, batch.rows, batch.texts, truths, strict=False):
            if labels is not None:
                is_random = fold(cell_text(row.get("picked"))) != "hard"
                labelled.append(LabelledText(text, labels, random=is_random))
                kept[-1].add(line, row, text)
    if not labelled:
        raise NothingLabelled(
            f"{name} has no labelled text. Fill in the labels, with - where a text has none."
        )
    if blank := len(values) - len(labelled):
        log.warning(
            "%s: %d of %d rows have a blank label, and are read as not labelled yet. "
            "If blank means that a text has no label, write - there.",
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
