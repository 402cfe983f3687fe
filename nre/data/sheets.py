"""JSON Lines as a CSV file or a workbook, in which every cell is text."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from nre.data.cells import JSON_DECODER, cell_text, escape_xml, guard_formula, split_long_cells
from nre.errors import NreError

XLSX_ROW_LIMIT = 1_048_575


def write_sheet(json_lines: IO[bytes], file: IO[bytes], suffix: str) -> None:
    def rows() -> Iterator[dict[str, str]]:
        json_lines.seek(0)
        for number, line in enumerate(json_lines, 1):
            row = JSON_DECODER.decode(line.decode())
            if isinstance(row.get("labels"), list):
                row["labels"] = "; ".join(map(cell_text, row["labels"]))
            cells = {name: cell_text(value) for name, value in row.items()}
            if suffix == ".xlsx" and number > XLSX_ROW_LIMIT:
                raise NreError(f"A workbook holds {XLSX_ROW_LIMIT:,} rows at most. Write .csv or .jsonl.")
            yield split_long_cells(cells) if suffix == ".xlsx" else cells

    columns = list(dict.fromkeys(chain.from_iterable(rows()))) or ["text", "labels"]
    grid = chain([columns], ([row.get(name, "") for name in columns] for row in rows()))
    if suffix == ".xlsx":
        _write_workbook(grid, file)
    else:
        # Excel needs the byte-order mark to read UTF-8.
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
        writer.writerows(map(guard_formula, cells) for cells in grid)
        text.detach()


def _write_workbook(grid: Iterable[list[str]], file: IO[bytes]) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    for values in grid:
        cells = [WriteOnlyCell(sheet, escape_xml(value) or None) for value in values]
        for cell in cells:
            if cell.value is not None:
                cell.data_type = "s"
            cell.number_format = "@"
        sheet.append(cells)
    book.save(file)
