"""CSV files as numbered rows of text cells. Empty rows are left out."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from nre.data.source import Source
from nre.errors import NreError

Line = tuple[int, list[str]]

HEAD_ROWS = 30
DELIMITERS = "\t,;|"
NO_DELIMITER = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

csv.field_size_limit(2**31 - 1)


def csv_lines(
    source: Source,
    delimiter: str,
    *,
    quoted: bool = True,
    spaced: bool = False,
    strict: bool = True,
    follow: bool = False,
) -> Iterator[Line]:
    reader = csv.reader(
        source.lines(follow=follow),
        delimiter=delimiter,
        strict=strict,
        skipinitialspace=spaced,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for cells in reader:
            is_hint = line == 1 and _EXCEL_HINT.fullmatch(delimiter.join(cells))
            # A lone `""` is how an empty text is saved in a table of one column.
            if not is_hint and (cells == [""] or "".join(cells).strip()):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise NreError(
            f"{source.name}:{line}: a quoted cell does not end where it should. "
            'Put the whole cell in quotes, and double each quote inside it ("").'
        ) from None


def csv_heads(source: Source) -> dict[str, list[Line]]:
    """The first rows as each delimiter would split them."""
    return {mark: list(islice(csv_lines(source, mark, strict=False), HEAD_ROWS)) for mark in DELIMITERS}


def regularity(head: list[Line]) -> int:
    """How many rows share the commonest width above one."""
    widths = [len(cells) for _, cells in head if len(cells) > 1]
    return max(map(widths.count, widths), default=0)


def is_well_quoted(source: Source, delimiter: str) -> bool:
    """False for a tab-separated file whose quotes are simply part of its texts."""
    try:
        # Two stray quotes, rows apart, would make one cell of all the whole rows between them.
        return not any(
            0 < cell.count("\t") == cell.count("\n") * (len(cells) - 1)
            for cells in csv.reader(source.lines(), delimiter=delimiter, strict=True)
            for cell in cells
        )
    except csv.Error:
        return False


def is_spaced(header: list[str]) -> bool:
    """Whether the table was typed with a space after each delimiter."""
    return len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
