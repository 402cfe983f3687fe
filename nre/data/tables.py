"""CSV files and workbooks as rows with named columns."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, dropwhile, islice

from nre.data import grids
from nre.data.cells import Row, join_long_cells, unguard_formula
from nre.data.columns import IDENTIFIERS, LABEL, TEXT, TITLE_ROWS, find_header, fold, unique_names
from nre.data.grids import Line
from nre.data.sheets import CHOICES_SHEET
from nre.data.source import Source
from nre.data.workbooks import Sheet, read_sheets
from nre.errors import NreError

log = logging.getLogger(__name__)

Rows = Iterator[tuple[int, Row]]

_ABOUT = re.compile(r"(read ?me|about|cover|instructions?|notes?|封面|.{0,2}[说說]明)", re.IGNORECASE)


@dataclass(frozen=True)
class Placement:
    """Where the cells of a table lie, for whoever writes to it. `columns` start at the first, A."""

    header_line: int | None = None
    columns: tuple[str, ...] = ()
    sheet: str | None = None
    delimiter: str | None = None
    quoted: bool = True
    encoding: str | None = None


@dataclass(frozen=True)
class Table:
    """The numbered rows of a file, or of one sheet. Only CSV and workbooks have a `layout`."""

    origin: str
    rows: Rows
    layout: Placement | None = None


def _is_counted(text_columns: Sequence[str]) -> bool:
    return bool(text_columns) and all(map(str.isdecimal, text_columns))


def _header_index(head: list[Line], text_columns: Sequence[str]) -> int | None:
    if not text_columns:
        return find_header(head, TEXT.usual | TEXT.possible | LABEL.usual | IDENTIFIERS, TEXT.usual)
    names = TEXT.usual if _is_counted(text_columns) else set(map(fold, text_columns))
    return find_header(head, names | {"picked"}, names)


def starts_with_header(source: Source, text_columns: Sequence[str]) -> bool:
    """Whether a file with no telling extension is a table, and not one text a line."""
    if _is_counted(text_columns):
        return True
    for mark, head in grids.csv_heads(source).items():
        index = _header_index(head, text_columns)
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


def csv_table(source: Source, text_columns: Sequence[str]) -> Table:
    heads = grids.csv_heads(source)
    indexes = {mark: _header_index(head, text_columns) for mark, head in heads.items()}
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
    header = set(map(str.strip, headers.get(delimiter, [])))
    is_ours = "picked" in header or {"labels", "evidence"} <= header
    quoted = is_ours or delimiter not in ("\t", grids.NO_DELIMITER) or grids.is_well_quoted(source, delimiter)
    lines = partial(grids.csv_lines, source, delimiter, quoted=quoted, spaced=spaced)
    layout = _layout(list(islice(lines(strict=False), grids.HEAD_ROWS)), source.name, text_columns)
    layout = replace(layout, delimiter=delimiter, quoted=quoted, encoding=source.encoding)
    rows = _named(lines(follow=True), layout, source.name, text_columns)
    if is_ours:
        rows = ((line, {name: unguard_formula(cell) for name, cell in row.items()}) for line, row in rows)
    return Table(source.name, rows, layout)


def workbook_tables(source: Source, text_columns: Sequence[str], names: Sequence[str]) -> Iterator[Table]:
    """The sheets that have one of the `names` or, failing those, the only one with data."""
    sheets = read_sheets(source)
    chosen = [sheet for sheet in sheets if sheet.name in names] or _only_sheet(sheets, source.name)
    for sheet in chosen:
        origin = source.name if len(chosen) == 1 else f"{source.name}[{sheet.name}]"
        lines = sheet.lines()
        head = list(islice(lines, grids.HEAD_ROWS))
        layout = replace(_layout(head, origin, text_columns), sheet=sheet.name)
        rows = _named(chain(head, lines), layout, origin, text_columns)
        if any("(continued" in name for name in layout.columns):
            rows = ((line, join_long_cells(row)) for line, row in rows)
        yield Table(origin, rows, layout)


def _only_sheet(sheets: list[Sheet], origin: str) -> list[Sheet]:
    sheets = [sheet for sheet in sheets if sheet.name != CHOICES_SHEET]
    if len(sheets) == 1:
        return sheets
    filled = [sheet for sheet in sheets if any(sheet.lines())]
    visible = [sheet for sheet in filled if not sheet.hidden] or filled
    chosen = [sheet for sheet in visible if not _ABOUT.fullmatch(sheet.name.strip())] or visible
    if len(chosen) > 1:
        raise NreError(
            f"{origin} has several sheets with data: {', '.join(repr(sheet.name) for sheet in chosen)}. "
            "Choose with --sheet, repeated to read more than one."
        )
    if others := [repr(sheet.name) for sheet in filled if sheet not in chosen]:
        log.warning(
            "%s: read the sheet %r, and not %s. Choose with --sheet.",
            origin,
            chosen[0].name,
            ", ".join(others),
        )
    return chosen


def _layout(head: list[Line], origin: str, text_columns: Sequence[str]) -> Placement:
    if not head:
        return Placement()
    index = _header_index(head, text_columns)
    if index is None:
        width = max(len(cells) for _, cells in head)
        filled = [{at for at, cell in enumerate(cells) if cell.strip()} for _, cells in head]
        used = set().union(*filled) or {0}
        if _is_counted(text_columns):
            return Placement(None, unique_names([""] * width))
        if len(used) == 1 and fold("".join(head[0][1])) not in TEXT.possible:
            return Placement(None, unique_names(["text" if at in used else "" for at in range(width)]))
        index = next((at for at, places in enumerate(filled[: TITLE_ROWS + 1]) if places != {min(used)}), 0)
        index = index if len(used) > 1 else 0
    if index:
        log.warning("%s: the header is on line %d; what is above it is a title.", origin, head[index][0])
    return Placement(head[index][0], unique_names(head[index][1]))


def _named(lines: Iterator[Line], layout: Placement, origin: str, text_columns: Sequence[str]) -> Rows:
    """The rows under the header. In CSV, a cell past the header comes from a stray delimiter."""
    names, header_line = layout.columns, layout.header_line or 0
    # Margins are left out, unless columns are being counted.
    unnamed = [x for number, x in enumerate(names, 1) if x == str(number) and not _is_counted(text_columns)]
    for line, cells in dropwhile(lambda line: line[0] <= header_line, lines):
        if len(cells) != len(names):
            if cells == [""]:
                continue
            if "".join(cells[len(names) :]).strip():
                if layout.sheet is None:
                    raise NreError(
                        f"{origin}:{line}: {len(cells)} cells under {len(names)} columns. "
                        "Put a cell that holds the delimiter in quotes."
                    )
                wider = unique_names([*names, *[""] * (len(cells) - len(names))])
                names, unnamed = wider, [*unnamed, *wider[len(names) :]]
            cells = cells + [""] * (len(names) - len(cells))
        row = dict(zip(names, cells, strict=False))
        for name in unnamed:
            if not row[name]:
                del row[name]
        yield line, row
