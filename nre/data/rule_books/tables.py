"""Text files and workbooks as tables of cells, before anything is known about their columns."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import PurePath

from nre.data import grids
from nre.data.cells import unguard_formula
from nre.data.grids import Line
from nre.data.rule_books.headers import header_index, is_header
from nre.data.rule_books.struck import struck_cells
from nre.data.source import Source
from nre.data.workbooks import read_sheets
from nre.errors import NreError

QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_CUT_REPEAT = re.compile(r".*\{\d*\n\d*\}.*", re.DOTALL)


@dataclass(eq=False)
class RuleTable:
    """`file` is set within a folder. `format` is `text`, `sheet`, `list` (a word a line) or `document`.

    Text is cut at `delimiter`, and is `quoted` if its quotes are CSV's. A document's `section` is its key.
    """

    lines: list[Line]
    format: str
    file: str = ""
    sheet: str = ""
    section: str = ""
    hidden: bool = False
    delimiter: str = ""
    quoted: bool = False
    struck: dict[tuple[int, int], bool] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.section if self.format == "document" else self.sheet or PurePath(self.file).stem


def is_comment(cells: list[str]) -> bool:
    text = "".join(cells).strip()
    return not text or (text.startswith("#") and not is_header(cells))


def sheet_tables(source: Source) -> list[RuleTable]:
    sheets = read_sheets(source)
    tables = [RuleTable(list(x.lines()), "sheet", sheet=x.name, hidden=x.hidden) for x in sheets]
    struck = struck_cells(source.file)
    for table in tables:
        table.struck = struck.get(table.sheet, {})
    return [table for table in tables if table.lines]


def text_table(source: Source) -> RuleTable:
    if source.suffix == ".csv":
        return _csv_table(source)
    lines = [(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(source.lines(), 1)]
    if all(len(cells) == 1 for _, cells in lines) and any(
        header_index([x for x in head if len(x[1]) > 1]) is not None
        for head in grids.csv_heads(source).values()
    ):
        return _csv_table(source)
    if _has_spreadsheet_quotes(lines, source.name):
        return RuleTable(list(grids.csv_lines(source, "\t")), "text", delimiter="\t", quoted=True)
    return RuleTable([line for line in lines if "".join(line[1]).strip()], "text", delimiter="\t")


def _csv_table(source: Source) -> RuleTable:
    heads = {
        mark: [x for x in head if not is_comment(x[1])] for mark, head in grids.csv_heads(source).items()
    }

    def fitness(mark: str) -> tuple[bool, bool, int, int]:
        # Rules are full of commas and bars, so the delimiter is the mark that ends the label.
        rows = [line for line in heads[mark] if len(line[1]) > 1]
        is_one_column = bool(heads[mark]) and len(heads[mark][0][1]) == 1 and mark == "\t"
        lone_header = is_one_column and re.fullmatch(r"\w+", heads[mark][0][1][0]) is not None
        has_header = header_index(rows[:1], needs_label=False) is not None or header_index(rows) is not None
        lone_header = lone_header and is_header(heads[mark][0][1], needs_label=False)
        return has_header, lone_header, len(rows), -sum(len(cells[0]) for _, cells in rows)

    delimiter = max(heads, key=fitness)
    index = header_index(heads[delimiter])
    spaced = index is not None and grids.is_spaced(heads[delimiter][index][1])
    lines = list(grids.csv_lines(source, delimiter, spaced=spaced))
    for line, cells in lines:
        if delimiter == "," and any(map(_CUT_REPEAT.fullmatch, map("\n".join, pairwise(cells)))):
            raise NreError(
                f"{source.name}:{line}: the comma in {{m,n}} splits the rule. Put the rule in quotes."
            )
    lines = [(line, [unguard_formula(cell) for cell in cells]) for line, cells in lines if cells != [""]]
    return RuleTable(lines, "text", delimiter=delimiter, quoted=True)


def _has_spreadsheet_quotes(lines: list[Line], name: str) -> bool:
    """Whether quotes were put around cells on saving. Otherwise they are part of the rules."""
    rows = [(line, cells) for line, cells in lines if len(cells) > 1 and not is_comment(cells)]
    if rows and all(QUOTED.fullmatch(cells[0]) for _, cells in rows):
        return True
    # A spreadsheet quotes just the cells with a quote in them; Excel those with a comma too.
    quoted = [(line, cell) for line, cells in rows for cell in cells if '"' in cell]
    if not quoted or not all(QUOTED.fullmatch(cell) and re.search('[,"]', cell[1:-1]) for _, cell in quoted):
        return False
    if any('""' in cell[1:-1] for _, cell in quoted):
        return True
    if any("," in cell and '"' not in cell for _, cells in rows for cell in cells):
        return False
    if len(quoted) > 1:
        return True
    raise NreError(
        f"{name}:{quoted[0][0]}: the quotes around {quoted[0][1]} could be Excel's or part of the rule. "
        "Remove them if they are Excel's; otherwise write the first as \\\"."
    )
