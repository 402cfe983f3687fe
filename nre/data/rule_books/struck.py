"""Struck-through cells of an .xlsx workbook, which is how many owners switch a rule off."""

import re
from collections import defaultdict
from typing import IO

# For each sheet, by row and column from 1: whether all of the cell is struck, or only a part.
Struck = dict[str, dict[tuple[int, int], bool]]


def struck_cells(file: IO[bytes]) -> Struck:
    """The workbook library reads values only, so the fonts are looked up here."""
    import zipfile
    from xml.etree import ElementTree

    def part(name: str) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(book.read(name))
        except (KeyError, ElementTree.ParseError, zipfile.BadZipFile):  # The values were read without it.
            return ElementTree.Element("none")

    def is_struck(font: ElementTree.Element | None) -> bool:
        strike = None if font is None else font.find("{*}strike")
        return strike is not None and strike.get("val") not in ("0", "false")

    if not zipfile.is_zipfile(file):
        return {}
    found: Struck = defaultdict(dict)
    with zipfile.ZipFile(file) as book:
        sheet = part("xl/styles.xml")
        fonts = {str(at) for at, font in enumerate(sheet.iterfind("{*}fonts/{*}font")) if is_struck(font)}
        styles = {
            str(at) for at, x in enumerate(sheet.iterfind("{*}cellXfs/{*}xf")) if x.get("fontId") in fonts
        }
        texts = enumerate(part("xl/sharedStrings.xml"))
        strings = {str(at) for at, text in texts if any(map(is_struck, text.iterfind("{*}r/{*}rPr")))}
        targets = {link.get("Id"): link.get("Target", "") for link in part("xl/_rels/workbook.xml.rels")}
        for sheet in part("xl/workbook.xml").iterfind("{*}sheets/{*}sheet") if styles or strings else ():
            target = next((targets.get(x, "") for key, x in sheet.items() if key.endswith("}id")), "")
            for cell in part(f"xl/{target.removeprefix('/xl/')}").iterfind("{*}sheetData/{*}row/{*}c"):
                is_partly = cell.get("t") == "s" and cell.findtext("{*}v") in strings
                if (is_partly or cell.get("s") in styles) and (
                    at := re.fullmatch(r"([A-Z]+)(\d+)", cell.get("r", ""))
                ):
                    column = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(at[1][::-1]))
                    found[sheet.get("name", "")][int(at[2]), column] = not is_partly
    return found
