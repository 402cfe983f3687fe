"""CSV files and workbooks as rows with named columns."""

import logging
from collections.abc import Iterator
from itertools import chain, islice

from nre.data import grids
from nre.data.cells import Row, join_long_cells, unguard_formula
from nre.data.columns import IDENTIFIERS, LABEL, TEXT, TITLE_ROWS, find_header, fold, unique_names
from nre.data.grids import Line
from nre.data.source import Source
from nre.errors import NreError

log = logging.getLogger(__name__)


def _header_index(head: list[Line], text_column: str | None) -> int | None:
    if text_column is None:
        return find_header(head, TEXT.usual | TEXT.possible | LABEL.usual | IDENTIFIERS, TEXT.usual)
    names = TEXT.usual if text_column.isdecimal() else {fold(text_column)}
    return find_header(head, names, names)


def starts_with_header(source: Source, text_column: str | None) -> bool:
    """Whether a file with no telling extension is a table, and not one text a line."""
    if text_column is not None and text_column.isdecimal():
        return True
    for mark, head in grids.csv_heads(source).items():
        index = _header_index(head, text_column)
        if index is None:
            continue
        header, *rows = [cells for _, cells in head[index:]]
        if len(header) == 1:
            if index == 0:
                return True
        elif mark == "\t" or (
            # Prose has commas too, so its first line must look like nothing but names.
            all(len(cell.split()) <= 2 for cell in header)
            and 2 * sum(len(cells) == len(header) for cells in rows) > len(rows) - (index == 0)
        ):
            return True
    return False


def csv_rows(source: Source, text_column: str | None) -> Iterator[tuple[int, Row]]:
    heads = grids.csv_heads(source)
    indexes = {mark: _header_index(head, text_column) for mark, head in heads.items()}
    headers = {mark: heads[mark][index][1] for mark, index in indexes.items() if index is not None}
    if headers:
        delimiter = max(headers, key=lambda mark: len(headers[mark]))
        has_columns = len(headers[delimiter]) > 1
    else:
        delimiter = max(heads, key=lambda mark: grids.regularity(heads[mark]))
        has_columns = 2 * grids.regularity(heads[delimiter]) > len(heads[delimiter])
    spaced = grids.is_spaced(headers.get(delimiter, []))
    if not has_columns:
        delimiter = grids.NO_DELIMITER
    quoted = delimiter not in ("\t", grids.NO_DELIMITER) or grids.is_well_quoted(source, delimiter)
    lines = grids.csv_lines(source, delimiter, quoted=quoted, spaced=spaced)
    for line, row in _named(lines, source, text_column):
        if "picked" in row or "evidence" in row:  # A sheet that we wrote.
            row = {name: unguard_formula(cell) for name, cell in row.items()}
        yield line, row


def workbook_rows(source: Source, text_column: str | None) -> Iterator[tuple[int, Row]]:
    lines = grids.workbook_lines(source, lambda head: _header_index(head, text_column) is not None)
    for line, row in _named(lines, source, text_column, aligned=True):
        yield line, join_long_cells(row)


def _named(
    lines: Iterator[Line], source: Source, text_column: str | None, *, aligned: bool = False
) -> Iterator[tuple[int, dict[str, str]]]:
    """Rows under their header. Unless cells are `aligned`, one past the header is a stray delimiter."""
    head = list(islice(lines, grids.HEAD_ROWS))
    if not head:
        return
    header, body = _split_header(head, source, text_column)
    names = unique_names(header)
    # Margins are left out, unless columns are being counted.
    is_counted = text_column is not None and text_column.isdecimal()
    unnamed = [name for name, cell in zip(names, header, strict=True) if not cell.strip() and not is_counted]
    for line, cells in chain(body, lines):
        if cells == [""] and len(names) > 1:
            continue
        if len(cells) > len(names) and "".join(cells[len(names) :]).strip():
            if not aligned:
                raise NreError(
                    f"{source.name}:{line}: {len(cells)} cells under {len(names)} columns. "
                    "Put a cell that holds the delimiter in quotes."
                )
            wider = unique_names(names + [""] * (len(cells) - len(names)))
            names, unnamed = wider, unnamed + wider[len(names) :]
        row = dict(zip(names, cells + [""] * (len(names) - len(cells)), strict=False))
        for name in unnamed:
            if not row[name]:
                del row[name]
        yield line, row


def _split_header(head: list[Line], source: Source, text_column: str | None) -> tuple[list[str], list[Line]]:
    index = _header_index(head, text_column)
    if index is None:
        width = max(len(cells) for _, cells in head)
        filled = [{at for at, cell in enumerate(cells) if cell.strip()} for _, cells in head]
        used = set().union(*filled) or {0}
        if text_column is not None and text_column.isdecimal():
            return [""] * width, head
        if len(used) == 1 and fold("".join(head[0][1])) not in TEXT.possible:
            return ["text" if at in used else "" for at in range(width)], head
        index = next((at for at, places in enumerate(filled[: TITLE_ROWS + 1]) if places != {min(used)}), 0)
        index = index if len(used) > 1 else 0
    if index:
        log.warning("%s: the header is on line %d; what is above it is a title.", source.name, head[index][0])
    return head[index][1], head[index + 1 :]
