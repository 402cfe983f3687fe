"""Edits by column name, in a table or in JSON Lines."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nre.data.cells import Row, cell_text
from nre.data.editing.text import Cells, edit_json_lines
from nre.data.editing.user_file import edit_cells
from nre.data.labels import NO_LABEL
from nre.data.output import write_rows
from nre.data.tables import Placement


def new_table(path: Path, rows: Sequence[Row], **look: Any) -> bytes:
    """What `write_rows` would put at `path`."""
    with tempfile.TemporaryDirectory() as folder:
        write_rows(file := Path(folder, path.name), rows, **look)
        return file.read_bytes()


def edit_records(
    content: bytes, layout: Placement | None, changes: Mapping[int, Row], added: Sequence[Row]
) -> bytes:
    """JSON Lines have no `layout`. A table gets the columns that it lacks, after its own."""
    if layout is None:
        return edit_json_lines(content, changes, added)
    names = [*layout.columns, *(name for row in [*changes.values(), *added] for name in row)]
    columns = {name: at for at, name in enumerate(dict.fromkeys(names))}

    def cells(row: Row) -> Cells:
        return {columns[name]: _cell(value) for name, value in row.items()}

    by_line = {line: cells(row) for line, row in changes.items()}
    if further := {at: name for name, at in columns.items() if name not in layout.columns}:
        assert layout.header_line is not None
        by_line[layout.header_line] = further
    return edit_cells(content, layout, by_line, list(map(cells, added)))


def _cell(value: Any) -> str:
    return "; ".join(map(cell_text, value)) or NO_LABEL if isinstance(value, list) else cell_text(value)
