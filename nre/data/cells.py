"""Values as they travel between files: JSON numbers as typed, and cells that stay text."""

import json
import re
from collections.abc import Iterable
from itertools import count
from typing import Any

import orjson

Row = dict[str, Any]

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_HARMLESS = re.compile(r"-|-\d+(\.\d+)?")
_CONTINUED = re.compile(r"(.*) \(continued \d+\)", re.DOTALL)
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
XLSX_CELL_LIMIT = 32_767


class Number(str):
    """A JSON number as it was typed, so that a 30-digit ID or `1.10` comes out as it went in."""

    __slots__ = ()


# pandas writes NaN for an empty cell.
JSON_DECODER = json.JSONDecoder(
    parse_int=Number,
    parse_float=Number,
    parse_constant=lambda name: None if name == "NaN" else Number(name),
    strict=False,
)


def _unusual(value: object) -> object:
    if isinstance(value, Number):
        return orjson.Fragment(value.encode())
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def to_json(value: object) -> bytes:
    return orjson.dumps(value, _unusual, orjson.OPT_PASSTHROUGH_SUBCLASS)


def to_json_lines(values: Iterable[object]) -> bytes:
    options, lines = orjson.OPT_PASSTHROUGH_SUBCLASS | orjson.OPT_APPEND_NEWLINE, bytearray()
    # Each result holds kilobytes of spare room, so a list of them for `join` would be slow.
    for value in values:
        lines += orjson.dumps(value, _unusual, options)
    return bytes(lines)


def cell_text(value: object) -> str:
    """What a sheet shows for a value: lists and objects as JSON, nothing for null."""
    if value is None:
        return ""
    if isinstance(value, bytes):
        return str(_unusual(value))
    return to_json(value).decode() if isinstance(value, (list, dict, bool)) else str(value)


def flat(row: Row) -> Row:
    """The row with the fields of its objects under dotted names, such as `meta.accusation`."""
    fields = {}
    for name, value in row.items():
        if isinstance(value, dict):
            fields.update({f"{name}.{inner}": item for inner, item in flat(value).items()})
        else:
            fields[name] = value
    return fields


def guard_formula(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running a CSV cell as a formula."""
    is_formula = cell[:1] in "'=+-@\t\r" and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def unguard_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def escape_xml(cell: str) -> str:
    """A workbook's `_x000D_` spelling of the characters that XML cannot hold."""
    return _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", cell)


def split_long_cells(row: dict[str, str]) -> dict[str, str]:
    """Move what a workbook's cell cannot hold into further columns."""
    if max(map(len, row.values()), default=0) <= XLSX_CELL_LIMIT // len("_x000D_"):
        return row
    parts = {}
    for name, rest in row.items():
        for number in count(1):
            size = XLSX_CELL_LIMIT
            while len(escape_xml(rest[:size]).encode("utf-16-le")) > 2 * XLSX_CELL_LIMIT:
                size //= 2
            parts[name if number == 1 else f"{name} (continued {number})"] = rest[:size]
            if not (rest := rest[size:]):
                break
    return parts


def join_long_cells(row: dict[str, str]) -> dict[str, str]:
    whole: dict[str, str] = {}
    for name, cell in row.items():
        if (continued := _CONTINUED.fullmatch(name)) and continued[1] in whole:
            whole[continued[1]] += cell
        else:
            whole[name] = cell
    return whole
