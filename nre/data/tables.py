"""CSV files and workbooks as rows with named columns."""

import logging
from collections.abc import Iterator
from itertools import chain, islice

from nre.data import grids
from nre.data.cells import Row, join_long_cells, unguard_formula
from nre.data.columns import IDENTIFIERS, LABEL, TEXT, find_header, fold, unique_names
from nre.data.grids import Line
from nre.data.source import Source
from nre.errors import NreError

log = logging.getLogger(__name__)


def _header_index(head: list[Line], text_column: str | None) -> int | None:
    if text_column is not None:
        return find_header(head, {fold(text_column) or text_column})
    return find_header(head, TEXT.usual | TEXT.possible | LABEL.usual | IDENTIFIERS)


def starts_with_header(source: Source, text_column: str | None) -> bool:
    """Whether a file with no telling extension is a table, and not one text a line."""
    for head in grids.csv_heads(source).values():
        index = _header_index(head, text_column)
        if index is None:
            continue
        header, *rows = [cells for _, cells in head[index:]]
        if len(header) == 1:
            if index == 0 and fold(header[0]) in {
                "text",
                "文本",
                "内容",
                "案情",
                fold(text_column or "text"),
            }:
                return True
        elif 2 * sum(len(cells) == len(header) for cells in rows) >= len(rows):
            return True
    return text_column is not None and text_column.isdigit()


def csv_rows(source: Source, text_column: str | None) -> Iterator[tuple[int, Row]]:
    heads = grids.csv_heads(source)
    headers = {mark: _header_index(head, text_column) for mark, head in heads.items()}
    widths = {mark: len(heads[mark][index][1]) for mark, index in headers.items() if index is not None}
    if widths:
        delimiter = max(widths, key=widths.__getitem__)
        has_columns = widths[delimiter] > 1
    else:
        delimiter = max(heads, key=lambda mark: grids.regularity(heads[mark]))
        has_columns = 2 * grids.regularity(heads[delimiter]) > len(heads[delimiter])
    if not has_columns:
        delimiter = grids.NO_DELIMITER
    quoted = delimiter not in ("\t", grids.NO_DELIMITER) or grids.is_well_quoted(source, delimiter)
    for line, row in _named(grids.csv_lines(source, delimiter, quoted=quoted), source, text_column):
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
    index = _header_index(head, text_column)
    filled = {at for _, cells in head for at, cell in enumerate(cells) if cell.strip()}
    width = max(len(cells) for _, cells in head)
    if index is None and text_column is not None and text_column.isdigit():
        header, body = [""] * width, head
    elif index is None and len(filled) <= 1:
        header, body = ["text" if at in (filled or {0}) else "" for at in range(width)], head
    else:
        index = index or 0
        header, body = head[index][1], head[index + 1 :]
        if index:
            log.warning(
                "%s: the header is on line %d; what is above it is a title.", source.name, head[index][0]
            )
    names = unique_names(header)
    unnamed = [name for name, cell in zip(names, header, strict=True) if not cell.strip()]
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
        for name in unnamed if body is not head or text_column is None else ():
            if not row[name]:
                del row[name]
        yield line, row
