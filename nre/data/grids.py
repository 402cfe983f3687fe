"""CSV files and workbooks as numbered rows of text cells. Empty rows are left out."""

import csv
import datetime
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from nre.data.source import Source
from nre.errors import NreError

Line = tuple[int, list[str]]

HEAD_ROWS = 30
DELIMITERS = "\t,;|"
NO_DELIMITER = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

csv.field_size_limit(2**31 - 1)


def csv_lines(
    source: Source, delimiter: str, *, quoted: bool = True, spaced: bool = False, strict: bool = True
) -> Iterator[Line]:
    reader = csv.reader(
        source.lines(),
        delimiter=delimiter,
        strict=strict,
        skipinitialspace=spaced,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            is_hint = line == 1 and _EXCEL_HINT.fullmatch(delimiter.join(cells))
            # A lone `""` is how an empty text is saved in a table of one column.
            if not is_hint and (cells == [""] or "".join(cells).strip()):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise NreError(
            f"{source.name}:{line}: a quoted cell does not end where it should. "
            'Put the whole cell in quotes, and double each quote inside it ("").'
        ) from None


def csv_heads(source: Source) -> dict[str, list[Line]]:
    """The first rows as each delimiter would split them."""
    return {mark: list(islice(csv_lines(source, mark, strict=False), HEAD_ROWS)) for mark in DELIMITERS}


def regularity(head: list[Line]) -> int:
    """How many rows share the commonest width above one."""
    widths = [len(cells) for _, cells in head if len(cells) > 1]
    return max(map(widths.count, widths), default=0)


def is_well_quoted(source: Source, delimiter: str) -> bool:
    """False for a tab-separated file whose quotes are simply part of its texts."""
    try:
        # Two stray quotes, rows apart, would make one cell of all the whole rows between them.
        return not any(
            0 < cell.count("\t") == cell.count("\n") * (len(cells) - 1)
            for cells in csv.reader(source.lines(), delimiter=delimiter, strict=True)
            for cell in cells
        )
    except csv.Error:
        return False


def is_spaced(header: list[str]) -> bool:
    """Whether the table was typed with a space after each delimiter."""
    return len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])


def workbook_lines(source: Source, has_header: Callable[[list[Line]], bool]) -> Iterator[Line]:
    """The rows of the one visible sheet that has data or, among several, the expected header."""
    try:
        sheets = [sheet for sheet in _workbook(source).worksheets if sheet.sheet_state == "visible"]
        heads = {sheet: list(islice(_sheet_lines(source, sheet), HEAD_ROWS)) for sheet in sheets}
        filled = [sheet for sheet in sheets if heads[sheet]]
        chosen = [sheet for sheet in filled if has_header(heads[sheet])] or filled
        if len(chosen) > 1:
            raise NreError(
                f"{source.name} has several sheets with data ({', '.join(sheet.title for sheet in chosen)}). "
                "Hide the others, or save the one you mean as its own file."
            )
        for sheet in chosen:
            yield from _sheet_lines(source, sheet)
    except NreError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile, zlib and the XML parser raise.
        raise NreError(f"{source.name} is damaged or not an .xlsx workbook ({error}).") from None


def _workbook(source: Source, *, results: bool = False) -> Any:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):
        book = openpyxl.load_workbook(source.file, read_only=True, data_only=results)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs record too small a size.
    return book


def _sheet_lines(source: Source, sheet: Any) -> Iterator[Line]:
    results = None
    for number, row in enumerate(sheet.iter_rows(), 1):
        if any(cell.data_type == "f" for cell in row):
            results = results or enumerate(_workbook(source, results=True)[sheet.title].iter_rows(), 1)
            computed = next(cells for at, cells in results if at == number)
            # A "formula" that was never computed is a text that starts with `=`.
            row = [
                typed if shown.value is None and shown.data_type == "n" else shown
                for typed, shown in zip(row, computed, strict=True)
            ]
        cells = [_shown(cell) for cell in row]
        if "".join(cells).strip():
            yield number, cells


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value == int(value):
        digits = cell.number_format if set(cell.number_format) == {"0"} else ""
        return str(int(value)).zfill(len(digits))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
