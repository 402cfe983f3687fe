"""JSON Lines as a CSV file or a workbook, in which every cell is text."""

import codecs
import csv
import html
import io
import marshal
import re
import tempfile
import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import IO

from nre.data.cells import JSON_DECODER, Row, cell_text, escape_xml, guard_formula, split_long_cells
from nre.data.labels import NO_LABEL
from nre.errors import NreError

XLSX_ROW_LIMIT = 1_048_575
XLSX_COLUMN_LIMIT = 16_384
CHOICES_SHEET = "nre choices"
_FIRST_SHEET = "xl/worksheets/sheet1.xml"


@dataclass(frozen=True)
class Look:
    """The columns of a workbook that have a drop-down list of `choices`, and those that `wrap`."""

    choices: Mapping[str, Sequence[str]]
    wrap: Collection[str]


def write_sheet(json_lines: Iterable[bytes], file: IO[bytes], suffix: str, look: Look) -> None:
    # A sheet starts with its header, and the last row may still bring a new column.
    with tempfile.TemporaryFile() as spool:
        names: dict[str, str] = {}
        sizes, count = [], 0
        for chunk in json_lines:
            rows = list(map(_cells, JSON_DECODER.decode("[" + chunk.decode().replace("\n", ",")[:-1] + "]")))
            rows = list(map(split_long_cells, rows)) if suffix == ".xlsx" else rows
            for row in rows:
                names.update(row)
            sizes.append(spool.write(marshal.dumps(rows)))
            count += len(rows)
            if suffix == ".xlsx" and (count > XLSX_ROW_LIMIT or len(names) > XLSX_COLUMN_LIMIT):
                raise NreError(
                    f"A workbook holds {XLSX_ROW_LIMIT:,} rows at most, and {XLSX_COLUMN_LIMIT:,} columns. "
                    "Write .csv or .jsonl."
                )
        spool.seek(0)
        columns = list(names) or ["text", "labels"]
        spooled = (row for size in sizes for row in marshal.loads(spool.read(size)))
        grid = chain([columns], ([row.get(name, "") for name in columns] for row in spooled))
        if suffix == ".xlsx":
            # Markup and escapes make the sheet several times as large as its texts.
            is_huge = 8 * sum(sizes) + 80 * count * len(columns) > zipfile.ZIP64_LIMIT
            _fill(_empty_workbook(columns, count, look), grid, file, is_huge)
        else:
            # Excel needs the byte-order mark to read UTF-8.
            file.write(codecs.BOM_UTF8)
            text = io.TextIOWrapper(file, "utf-8", newline="")
            writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
            writer.writerows(map(guard_formula, cells) for cells in grid)
            text.detach()


def _cells(row: Row) -> dict[str, str]:
    if isinstance(row.get("labels"), list):
        # A blank cell would be read back as "not labelled yet".
        row["labels"] = "; ".join(map(cell_text, row["labels"])) or NO_LABEL
    return {name: value if type(value) is str else cell_text(value) for name, value in row.items()}


def _empty_workbook(columns: list[str], rows: int, look: Look) -> io.BytesIO:
    """Everything but the cells. Its first and last row are blank cells, which give the size and styles."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, lists = book.add_worksheet(), book.add_worksheet(CHOICES_SHEET) if look.choices else None
        sheet.freeze_panes(1, 0)
        for at, name in enumerate(columns):
            style = book.add_format({"num_format": "@", "valign": "top", "text_wrap": name in look.wrap})
            sheet.set_column(at, at, 80 if name in look.wrap else 20, style)
            for row in (0, rows):
                sheet.write_blank(row, at, None, style)
            if lists and (choices := look.choices.get(name)):
                lists.hide()
                for row, choice in enumerate(choices):
                    lists.write_string(row, at, choice)
                cells = xlsxwriter.utility.xl_range_abs(0, at, len(choices) - 1, at)
                # Several labels in a cell are none of the choices, and must stay allowed.
                rule = {"validate": "list", "source": f"='{CHOICES_SHEET}'!{cells}", "show_error": False}
                sheet.data_validation(1, at, XLSX_ROW_LIMIT, at, rule)
    return file


def _fill(empty: IO[bytes], grid: Iterable[list[str]], file: IO[bytes], is_huge: bool) -> None:
    """Stream the cells into the workbook. The libraries would keep them in memory or in named files."""
    with (
        zipfile.ZipFile(empty) as parts,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in parts.namelist():
            if name != _FIRST_SHEET:
                book.writestr(name, parts.read(name))
        before, blanks, after = re.split("</?sheetData>", parts.read(_FIRST_SHEET).decode())
        styles = dict(re.findall(r'<c r="([A-Z]+)1" s="(\d+)"', blanks))
        with io.TextIOWrapper(
            book.open(_FIRST_SHEET, "w", force_zip64=is_huge), "utf-8", newline=""
        ) as sheet:
            sheet.write(f"{before}<sheetData>")
            for number, values in enumerate(grid, 1):
                cells = "".join(
                    f'<c r="{letters}{number}" s="{style}" t="inlineStr"><is><t xml:space="preserve">'
                    f"{html.escape(escape_xml(value), quote=False)}</t></is></c>"
                    for (letters, style), value in zip(styles.items(), values, strict=True)
                    if value
                )
                sheet.write(f'<row r="{number}">{cells}</row>')
            sheet.write(f"</sheetData>{after}")
