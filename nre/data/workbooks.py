"""Workbooks (.xlsx, .xls, .xlsb and .ods) as sheets of text cells."""

import datetime
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from nre.data.grids import Line
from nre.data.source import Source
from nre.errors import NreError


@dataclass(frozen=True)
class Sheet:
    name: str
    hidden: bool
    _book: Any
    _source: Source

    def lines(self) -> Iterator[Line]:
        """The rows that are not empty, from column A. A merged cell is repeated in each of its rows.

        It is not repeated across columns, where a title would come to look like a header.
        """
        from python_calamine import MergedCellsNotSupported

        with _reading(self._source):
            try:
                grid = self._book.get_sheet_by_name(self.name, load_merged_cells=True)
                merged = grid.merged_cell_ranges
            except MergedCellsNotSupported:
                grid, merged = self._book.get_sheet_by_name(self.name, load_merged_cells=False), []
        if grid.start is None:
            return
        repeated = defaultdict(list)
        for (top, column), (bottom, _) in merged:
            for row in range(top + 1, min(bottom, grid.end[0]) + 1):
                repeated[row].append(column)
        margin, above = [""] * grid.start[1], []
        for row, values in enumerate(grid.iter_rows(preserve_errors=True)):
            cells = margin + [x if type(x) is str else _shown(x) for x in values]
            is_filled = "".join(cells).strip()
            for column in repeated.get(row, ()):
                cells[column : column + 1] = above[column : column + 1]
            if is_filled:
                yield row + 1, cells
            above = cells


def is_workbook(source: Source) -> bool:
    return source.binary_format() == ".xlsx"


def read_sheets(source: Source) -> list[Sheet]:
    """Every worksheet in order, hidden and empty ones too. Its cells are read on demand."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    source.file.seek(0)
    with _reading(source):
        book = CalamineWorkbook.from_filelike(source.file)
    return [
        Sheet(sheet.name, sheet.visible != SheetVisibleEnum.Visible, book, source)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, OSError) as error:
        raise NreError(
            f"{source.name} is damaged, has a password or is not a workbook ({error}). "
            "Save it again as a plain .xlsx."
        ) from None


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # A spreadsheet keeps 15 digits. Any more would be noise from the binary fraction.
        exact = value.is_integer() and abs(value) <= 2**53
        return str(int(value)) if exact else format(Decimal(f"{value:.15g}"), "f")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(getattr(value, "value", value))  # An error such as #N/A has its text there.
