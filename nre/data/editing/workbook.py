"""Cell edits in an .xlsx workbook.

Only the one sheet's XML is touched. A library that loads and saves a workbook would drop charts, pictures
and the results of formulas.
"""

import io
import posixpath
import zipfile
from collections.abc import Mapping, Sequence

from lxml import etree
from lxml.etree import _Element as Element
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from nre.data.cells import XLSX_CELL_LIMIT, escape_xml
from nre.data.editing.text import Cells
from nre.errors import NreError


def edit_workbook(
    content: bytes, sheet: str, changes: Mapping[int, Cells | None], added: Sequence[Cells]
) -> bytes:
    """`changes` are by row and then by column, from 0. None empties a row, but for its merged cells."""
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(out := io.BytesIO(), "w") as new:
        name = _sheet_part(old, sheet)
        root = _parse(old, name)
        _edit_sheet(root, changes, added)
        edited = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
        for part in old.infolist():
            new.writestr(part, edited if part.filename == name else old.read(part))
    return out.getvalue()


def _parse(book: zipfile.ZipFile, name: str) -> Element:
    return etree.fromstring(book.read(name), etree.XMLParser(resolve_entities=False))


def _sheet_part(book: zipfile.ZipFile, sheet: str) -> str:
    entry = next(x for x in _parse(book, "xl/workbook.xml").iter("{*}sheet") if x.get("name") == sheet)
    key = next(value for name, value in entry.items() if name.endswith("}id"))
    target = next(x.get("Target") for x in _parse(book, "xl/_rels/workbook.xml.rels") if x.get("Id") == key)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _edit_sheet(root: Element, changes: Mapping[int, Cells | None], added: Sequence[Cells]) -> None:
    data, rows, number = root.find("{*}sheetData"), {}, 0
    for row in data:
        rows[number := int(row.get("r", number + 1))] = row
        row.set("r", str(number))
    merged = [x.get("ref").split(":") for x in root.iter("{*}mergeCell")]
    # Formatted rows without content may run on far below the table.
    last = next((number for number in reversed(rows) if any(map(len, rows[number]))), 0)
    last = max([last, *(xl_cell_to_rowcol(corners[-1])[0] + 1 for corners in merged)])
    for number, cells in [*changes.items(), *enumerate(added, last + 1)]:
        if number not in rows:
            rows[number] = _child(data, "row", sum(above < number for above in rows), r=str(number))
        own = _cells(rows[number], number)
        if cells is None:
            shared = {corners[0] for corners in merged}
            cells = {column: "" for column, cell in own.items() if cell.get("r") not in shared}
        for column, value in cells.items():
            if column not in own:
                place = sum(left < column for left in own)
                own[column] = _child(rows[number], "c", place, r=xl_rowcol_to_cell(number - 1, column))
            _write(own[column], value)
    # The stated size may now be too small, and is optional.
    etree.strip_elements(root, "{*}dimension")


def _cells(row: Element, number: int) -> dict[int, Element]:
    row.attrib.pop("spans", None)
    cells, column = {}, -1
    for cell in row.iterfind("{*}c"):
        cells[column := xl_cell_to_rowcol(cell.get("r"))[1] if cell.get("r") else column + 1] = cell
        cell.set("r", xl_rowcol_to_cell(number - 1, column))
    return cells


def _child(parent: Element, tag: str, place: int = 0, **attributes: str) -> Element:
    child = parent.makeelement(etree.QName(etree.QName(parent).namespace, tag), attributes)
    parent.insert(place, child)
    return child


def _write(cell: Element, value: str) -> None:
    """As text, never a formula, in the cell's own style."""
    if cell.find("{*}f") is not None:
        raise NreError(f"The cell {cell.get('r')} holds a formula. Change it in your spreadsheet.")
    if len(value.encode("utf-16-le")) > 2 * XLSX_CELL_LIMIT:
        raise NreError(f"A workbook's cell holds {XLSX_CELL_LIMIT:,} characters at most. Use a .csv file.")
    del cell[:]
    cell.attrib.pop("t", None)
    if value:
        cell.set("t", "inlineStr")
        text = _child(_child(cell, "is"), "t")
        text.text = escape_xml(value)
        text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
