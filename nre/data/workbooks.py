"""Workbooks (.xlsx, .xls, .xlsb and .ods) as sheets of text cells."""

import datetime
import html
import os
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

from nre.data.grids import Line
from nre.data.source import STANDARD_STREAM, WORKBOOK_SUFFIXES, Source, StrPath, open_source, suffix_of
from nre.errors import NreError

_CELL = r'<c r="([A-Z]+)(\d+)"'
_UNCOMPUTED = re.compile(rf'{_CELL}(?: s="\d+")?><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>')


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
        repeated, lost = defaultdict(list), _lost_by_calamine(self._source.file, self.name)
        for (top, column), (bottom, _) in merged:
            for row in range(top + 1, min(bottom + 1, grid.total_height + 1)):
                repeated[row].append(column)
        margin = above = [""] * (grid.start or (0, 0))[1]
        stored: Iterable[list[Any]] = grid.iter_rows(preserve_errors=True) if grid.start else ()
        for row, values in enumerate(chain(stored, [[]] * (max(lost, default=-1) + 1))):
            cells = margin + [x if type(x) is str else _shown(x) for x in values]
            for column, text in lost.get(row, ()):
                _put(cells, column, text)
            if "".join(cells).strip():
                for column in repeated.get(row, ()):
                    _put(cells, column, "".join(above[column : column + 1]))
                yield row + 1, cells
                above = cells


def _lost_by_calamine(file: IO[bytes], name: str) -> dict[int, list[tuple[int, str]]]:
    """By row, the column and text of two kinds of .xlsx cell.

    pandas saves a text that starts with `=` as a formula with no result, and 007 may be a formatted 7.
    """
    cells = []
    with suppress(zipfile.BadZipFile, KeyError, SyntaxError), zipfile.ZipFile(file) as archive:

        def find(part: str, path: str) -> list[dict[str, str]]:
            found = ElementTree.fromstring(archive.read(f"xl/{part}")).findall(path)
            return [{key.rpartition("}")[2]: value for key, value in x.items()} for x in found]

        targets = {x["Id"]: x["Target"] for x in find("_rels/workbook.xml.rels", "*")}
        parts = {x["name"]: targets[x["id"]] for x in find("workbook.xml", "{*}sheets/*")}
        xml = archive.read("xl/" + parts[name].removeprefix("/xl/")).decode(errors="replace")
        if "<f>" in xml:
            cells += [(*place, "=" + html.unescape(text)) for *place, text in _UNCOMPUTED.findall(xml)]
        codes = {x["numFmtId"]: x["formatCode"] for x in find("styles.xml", "{*}numFmts/*")}
        for style, attributes in enumerate(find("styles.xml", "{*}cellXfs/*")):
            if set(code := codes.get(attributes["numFmtId"], "")) == {"0"}:
                numbers = re.findall(rf'{_CELL} s="{style}"(?: t="n")?><v>(\d+)</v>', xml)
                cells += [(*place, digits.zfill(len(code))) for *place, digits in numbers]
    by_row = defaultdict(list)
    for letters, row, text in cells:
        column = reduce(lambda number, letter: 26 * number + ord(letter) - 64, letters, 0)
        by_row[int(row) - 1].append((column - 1, text))
    return by_row


def _put(cells: list[str], column: int, text: str) -> None:
    cells += [""] * (column + 1 - len(cells))
    cells[column] = text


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


def sheet_names(paths: Sequence[StrPath]) -> list[str]:
    """Of all the workbooks among these files and folders."""
    files = [Path(path) for path in paths if os.path.isfile(path)]
    for folder in filter(os.path.isdir, paths):
        files += [x for x in Path(folder).rglob("[!.~_]*") if suffix_of(x) in WORKBOOK_SUFFIXES]
    names = []
    for file in files:
        with open_source(file) as source:
            names += [sheet.name for sheet in read_sheets(source)] if is_workbook(source) else []
    return list(dict.fromkeys(names))


def check_sheet_names(names: Sequence[str], paths: Sequence[StrPath]) -> None:
    """Refuse a name that no workbook has. A pipe cannot be looked into, and may have any."""
    if any(str(path) == STANDARD_STREAM or Path(path).is_fifo() for path in paths):
        return
    present = sheet_names(paths)
    for name in names:
        if name not in present:
            others = f"There are {', '.join(map(repr, present))}." if present else "No input is a workbook."
            raise NreError(f"There is no sheet {name!r}. {others}")


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except (CalamineError, OSError) as error:
        raise NreError(
            f"{source.name} is damaged, has a password or is not a workbook ({error}). "
            "Save its table as a plain .xlsx."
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
