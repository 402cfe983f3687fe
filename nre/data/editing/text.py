"""Cell edits in CSV, TSV and JSON Lines. Every other line stays byte for byte."""

import codecs
import csv
import io
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice

from nre.data.cells import JSON_DECODER, Row, to_json
from nre.data.tables import Placement
from nre.errors import NreError

Cells = Mapping[int, str]

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def edit_delimited(
    content: bytes, layout: Placement, changes: Mapping[int, Cells | None], added: Sequence[Cells]
) -> bytes:
    """`changes` are by line and then by column, from 0. None removes a row."""
    delimiter = layout.delimiter or "\t"

    def record(old: list[str], cells: Cells) -> str:
        width = max(len(old), len(layout.columns), max(cells, default=0) + 1)
        values = [cells.get(at, old[at] if at < len(old) else "") for at in range(width)]
        if layout.quoted:
            csv.writer(out := io.StringIO(), delimiter=delimiter).writerow(values)
            return out.getvalue().removesuffix("\r\n")
        if any(mark in value for value in values for mark in (delimiter, "\r", "\n")):
            raise NreError("This file has no quotes, so a cell cannot hold a tab or a line break.")
        return delimiter.join(values)

    def change(lines: list[str]) -> list[str]:
        for line in sorted(changes, reverse=True):
            reader = csv.reader(
                islice(lines, line - 1, None),
                delimiter=delimiter,
                quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
            )
            old, cells = next(reader), changes[line]
            end = line - 1 + reader.line_num
            lines[line - 1 : end] = [] if cells is None else [record(old, cells) + _ending(lines[end - 1])]
        return list(map(partial(record, []), added))

    return _edit_lines(content, layout.encoding, change)


def edit_json_lines(content: bytes, changes: Mapping[int, Row], added: Sequence[Row]) -> bytes:
    def change(lines: list[str]) -> list[str]:
        for line, fields in changes.items():
            old = lines[line - 1]
            lines[line - 1] = to_json(JSON_DECODER.decode(old) | fields).decode() + _ending(old)
        return [to_json(row).decode() for row in added]

    return _edit_lines(content, None, change)


def _edit_lines(content: bytes, encoding: str | None, change: Callable[[list[str]], list[str]]) -> bytes:
    """`change` edits the lines in place, and returns those to append."""
    mark = next(filter(content.startswith, _MARKS), b"")
    encoding = _MARKS.get(mark) or encoding or "utf-8"
    lines = io.StringIO(content[len(mark) :].decode(encoding), newline="").readlines()
    ending = "".join(map(_ending, lines[:1])) or "\n"
    added = change(lines)
    if added and lines and not _ending(lines[-1]):
        lines.append(ending)
    text = "".join(lines + [line + ending for line in added])
    try:
        return mark + text.encode(encoding)
    except UnicodeEncodeError:  # The old code page lacks a new character. Excel knows UTF-8 by its mark.
        return text.encode("utf-8-sig")


def _ending(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
