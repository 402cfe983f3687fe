"""Any input of texts as numbered rows: its first bytes, name and first lines tell the format."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from nre.data import tables
from nre.data.cells import JSON_DECODER, Row
from nre.data.columns import TEXT
from nre.data.source import Source
from nre.data.tables import Rows, Table
from nre.data.workbooks import is_workbook
from nre.errors import NreError

_SEMEVAL_SENTENCE = re.compile(r'(\d+)\t"(.*<e1>.*)"\s*')
_JSON_START = re.compile(r'\{\s*("[^"]*"\s*:|$)|\[\s*(\{\s*"|\{\s*$|"[^"]*"\s*,)')
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def read_tables(source: Source, text_columns: Sequence[str], sheets: Sequence[str]) -> Iterable[Table]:
    if is_workbook(source):
        return tables.workbook_tables(source, text_columns, sheets)
    rows = _parquet_rows(source) if source.binary_format() else _text_rows(source, text_columns)
    return [tables.csv_table(source, text_columns) if rows is None else Table(source.name, rows)]


def _text_rows(source: Source, text_columns: Sequence[str]) -> Rows | None:
    """None for CSV."""
    if source.suffix in (".csv", ".tsv"):
        return None
    first_lines = list(islice(filter(None, map(str.strip, source.lines())), 2))
    if source.suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match("".join(first_lines)):
        is_lines = not first_lines or _is_record(first_lines, source)
        return _json_lines(source) if is_lines else _json_document(source)
    if first_lines and _SEMEVAL_SENTENCE.fullmatch(first_lines[0]):
        return _semeval_rows(source)
    return None if tables.starts_with_header(source, text_columns) else _plain_lines(source)


def _plain_lines(source: Source) -> Rows:
    """One text a line. A blank line is an empty text, except at the end of the file."""
    waiting = []
    for number, line in enumerate(source.lines(follow=True), 1):
        waiting.append((number, {"text": line.rstrip("\r\n")}))
        if not line.isspace() or source.is_paused:
            yield from waiting
            waiting.clear()


def _is_record(first_lines: list[str], source: Source) -> bool:
    """Whether the first line is one record of JSON Lines, and not the start or the whole of a document."""
    first = first_lines[0]
    if first.startswith("[") or first.endswith(("{", "[", ",")):
        return False
    return len(first_lines) > 1 or source.pipe is not None or source.suffix in (".jsonl", ".ndjson")


def _decode(text: str, source: Source, line: int) -> Any:
    if "\\" in text and ("\\ud" in text or "\\uD" in text):
        # Half of an emoji, left by a program that cut the text, is no character and cannot be written.
        text = _ESCAPE.sub(lambda match: "\\ufffd" if match[1] else match[0], text)
    try:
        # `decode` would spend a third of its time on the blanks around the value.
        value, end = JSON_DECODER.raw_decode(text, len(text) - len(text.lstrip()))
        if end < len(text) and (rest := text[end:].lstrip()):
            raise json.JSONDecodeError("Extra data", text, len(text) - len(rest))
        return value
    except json.JSONDecodeError as error:
        raise NreError(
            f"{source.name}:{line + error.lineno - 1}: invalid JSON at column {error.colno} ({error.msg})."
        ) from None
    except RecursionError:
        raise NreError(f"{source.name}:{line}: the JSON is nested too deeply.") from None


def _as_row(value: Any, source: Source, number: int) -> Row:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    raise NreError(f'{source.name}:{number}: a record must be a text or an object such as {{"text": "..."}}.')


def _json_lines(source: Source) -> Rows:
    for number, line in enumerate(source.lines(follow=True), 1):
        if line := line.strip().lstrip("\ufeff"):
            value = _decode(line, source, number)
            yield number, value if type(value) is dict else _as_row(value, source, number)


def _json_document(source: Source) -> Rows:
    document = _decode("".join(source.lines(follow=True)), source, 1)
    if isinstance(document, dict):
        document = _records_in(document)
    for number, value in enumerate(document if isinstance(document, list) else [document], 1):
        yield number, _as_row(value, source, number)


def _records_in(document: dict[str, Any]) -> list[Any]:
    """An object may wrap a list of records, hold whole columns as pandas saves them, or be one record."""
    values = list(document.values())
    wrapped = [x for x in values if isinstance(x, list) and x and all(isinstance(item, dict) for item in x)]
    is_record = any(isinstance(document[name], str) for name in TEXT.usual & document.keys())
    if len(wrapped) == 1 and not is_record:
        return wrapped[0]
    if values and all(isinstance(x, dict) and x.keys() == values[0].keys() for x in values):
        if not all(key.isdigit() for key in values[0]):
            return [{"id": key, **record} for key, record in document.items()]
        return [{name: column[key] for name, column in document.items()} for key in values[0]]
    if values and all(isinstance(x, list) and len(x) == len(values[0]) for x in values):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    return [document]


def _semeval_rows(source: Source) -> Rows:
    """SemEval-2010 Task 8: a numbered sentence in quotes, then its relation and a comment, if any."""
    start = 0
    row: Row = {}
    for number, line in enumerate(map(str.strip, source.lines(follow=True)), 1):
        if sentence := _SEMEVAL_SENTENCE.fullmatch(line):
            if row:
                yield start, row
            start, row = number, {"id": sentence[1], "text": sentence[2]}
        elif line.startswith("Comment"):
            row["comment"] = line.removeprefix("Comment").lstrip(": ")
        elif line and "label" not in row and "\t" not in line:
            row["label"] = line
        elif line:
            raise NreError(f'{source.name}:{number}: expected a number, a tab and a sentence in quotes (").')
    yield start, row


def _parquet_rows(source: Source) -> Rows:
    import pyarrow
    import pyarrow.parquet

    def with_times_as_text(kind: Any) -> Any:
        if pyarrow.types.is_struct(kind):
            return pyarrow.struct([field.with_type(with_times_as_text(field.type)) for field in kind])
        if pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind):
            return pyarrow.large_list(with_times_as_text(kind.value_type))
        return pyarrow.string() if pyarrow.types.is_temporal(kind) else kind

    def values(column: Any) -> list[Any]:
        # Python's times have no nanoseconds, and end in the year 9999.
        if "[ns" not in str(column.type):
            with suppress(ValueError, OverflowError):
                return column.to_pylist()
        return column.cast(with_times_as_text(column.type)).to_pylist()

    try:
        file = pyarrow.parquet.ParquetFile(source.file, buffer_size=1 << 20, pre_buffer=False)
        names = file.schema_arrow.names
        cells = (
            row for batch in file.iter_batches(2048) for row in zip(*map(values, batch.columns), strict=True)
        )
        yield from enumerate((dict(zip(names, row, strict=True)) for row in cells), 1)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise NreError(f"{source.name} is damaged or not a Parquet file ({error}).") from None
