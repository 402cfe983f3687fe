"""Which column of a table holds what. A column that could change the meaning is understood or refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from nre.data.grids import Line
from nre.data.rule_books import headers
from nre.data.rule_books.headers import ALLOWS, LABELS, RULES, VETOES, is_header, meaning, yes_or_no
from nre.data.rule_books.keywords import has_regex_syntax
from nre.data.rule_books.settings import is_method, role_mark
from nre.data.rule_books.tables import RuleTable, is_comment

_AS_NOTE = "If it is only a note, start its header with `note` or `备注`."
_KNOWN = "label, rule, keywords, exclude, allow, id, priority or enabled"
_ADD_HEADER = f"Add a header row that names each column as {_KNOWN}, or as note."
_WORDS = {
    "veto": "exclusion",
    "veto_words": "excluded words",
    "allow_words": "allow",
    "python": "Python regex",
}


class Misread(Exception):
    """The table cannot be read for sure. The arguments are a row and the cause with its remedy."""


@dataclass
class ColumnRoles:
    """`roles` has a meaning for each column, and `header` is empty if the table has none."""

    roles: list[str]
    rows: list[Line]
    header: list[str] = field(default_factory=list)
    mark: str = ""

    def columns(self, *roles: str) -> list[int]:
        return [at for at, role in enumerate(self.roles) if role in roles]

    def values(self, column: int) -> list[str]:
        return _values(self.rows, column)

    def describe(self) -> str:
        names = [" ".join(name.split()) for name in self.header]
        return ", ".join(
            f"{name} = {_WORDS.get(role, role.replace('_', ' '))}"
            for at, (name, role) in enumerate(zip(names, self.roles, strict=False))
            if name and self.values(at)
        )


def header_row(table: RuleTable) -> int | None:
    if table.format in ("document", "list"):
        return 0 if table.format == "document" else None
    lines = table.lines
    index = headers.header_index(lines, needs_label=table.delimiter == "\t" and not _may_lack_label(table))
    if index is None or table.format == "sheet" or not lines[index][1][0].startswith("#"):
        return index
    # A header that was commented out still names the columns, if it stands above the rules.
    return index if all(is_comment(cells) for _, cells in lines[:index]) else None


def _may_lack_label(table: RuleTable) -> bool:
    """Whether the first row of tab-separated text could be no rule."""
    cells = next((cells for _, cells in table.lines if not is_comment(cells)), [])
    return len(cells) == 1 or any(re.fullmatch("关键[词字]|正则(表达式)?", cell.strip()) for cell in cells)


def find_layout(table: RuleTable, *, needs_label: bool) -> ColumnRoles:
    """`needs_label` is false where the table's title can stand for the label."""
    index = header_row(table)
    if index is None:
        return _without_header(table, needs_label)
    (line, header), rows = table.lines[index], table.lines[index + 1 :]
    if table.format != "document":
        # The header may have two rows: groups and columns, or two languages.
        if rows and _is_all_header(rows[0][1]):
            header = [below or above for above, below in zip(*_padded([header, rows[0][1]]), strict=True)]
        _check_titles(table.lines[:index], line, header)
        rows = [x for x in rows if not _is_skipped(x, header)]
    width = max(len(cells) for _, cells in [(line, header), *rows])
    if table.delimiter == "," and (longer := next((x for x, y in rows if any(y[len(header) :])), None)):
        raise Misread(longer, "the row has more cells than the header. Put a rule with a comma in quotes.")
    header = [*header, *[""] * (width - len(header))]
    roles = [_role(name, _values(rows, at), line, at) for at, name in enumerate(header)]
    layout = ColumnRoles(roles, rows, header)
    _choose_label(layout, line, needs_label)
    rest = dict.fromkeys(("", *LABELS[1:]), "note") | {"row_number": "note" if "id" in roles else "id"}
    roles[:] = [rest.get(role, role) for role in roles]
    if len(layout.columns("priority")) > 1:
        raise Misread(line, f"{_named(layout, layout.columns('priority'))} both rank the rules. {_AS_NOTE}")
    if not layout.columns(*RULES):  # A table of exclusions or allowed words alone.
        layout.mark = "!" if layout.columns(*VETOES) else "~"
        own = VETOES if layout.mark == "!" else ALLOWS
        roles[:] = [("rule", "keywords")[own.index(role)] if role in own else role for role in roles]
    return layout


def _is_all_header(cells: list[str]) -> bool:
    return is_header(cells) and all(meaning(cell) for cell in cells if cell.strip())


def _check_titles(above: Sequence[Line], line: int, header: list[str]) -> None:
    rows = [(at, sum(map(bool, cells))) for at, cells in above if not is_comment(cells)]
    is_set_apart = len(rows) <= 5 and rows and rows[-1][0] < line - 1
    if not is_set_apart and any(count >= max(sum(map(bool, header)), 2) for _, count in rows):
        raise Misread(line, "this header has rows above it that could be rules. Move it to the top.")


def _is_skipped(line: Line, header: list[str]) -> bool:
    number, cells = line
    if is_header(cells):
        if all(meaning(a) == meaning(b) for a, b in zip(cells, header, strict=False) if a.strip()):
            return True
        if _is_all_header(cells):
            raise Misread(
                number, "a second header, unlike the first, starts here. Give each table its own sheet."
            )
    if re.match(r"#[^\s#]", cells[0]) and any(cells[1:]):
        if meaning(header[0]) in RULES:
            raise Misread(number, r"this could be a comment or a rule. Put a space after #, or write \#.")
        if meaning(header[0]) in ("id", "row_number") and cells[0][1:].isdecimal():
            return False
    return is_comment(cells)


def _role(name: str, values: list[str], line: int, at: int) -> str:
    """A column's meaning; empty if it has none, and nothing speaks for one."""
    role = meaning(name) or ""
    if not values:
        return role if role in (*RULES, *VETOES, *ALLOWS, "label") else "note"
    if role in ("", "name", "tag", "method"):
        if all(map(is_method, values)):
            return "method"
        if all(role_mark(value) is not None for value in values) and any(map(role_mark, values)):
            return "role"
    if role == "rule" and {x.casefold() for x in values} <= {"true", "false", "yes", "no", "是", "否"}:
        return "is_regex" if re.search("(?i)regex|正则", name) else role
    if not role and (headers.hints_at_a_condition(name) or (_doubt(values) and name.strip() != "#")):
        column = f"the column {name.strip()!r}" if name.strip() else f"column {at + 1}, which has no header,"
        raise Misread(line, f"{column} may change what the rules mean. Head it {_KNOWN}. {_AS_NOTE}")
    return role


def _doubt(values: list[str]) -> str | None:
    """What a column of supposed notes looks like instead."""
    answers = set(map(yes_or_no, values))
    if False in answers and None not in answers:
        return "switches"
    if 2 * sum(has_regex_syntax(value) or bool(re.fullmatch(r"\S+\|\S+", value)) for value in values) > len(
        values
    ):
        return "patterns"
    return None


def _choose_label(layout: ColumnRoles, line: int, needs_label: bool) -> None:
    roles = layout.roles
    filled = [[x for x in layout.columns(role) if layout.values(x)] for role in LABELS]
    unknown = [at for at in layout.columns("") if any(map(str.isalpha, "".join(layout.values(at))))]
    found = next(filter(None, filled), []) or (unknown if needs_label else [])
    if len(found) > 1 or (unknown and not found):
        raise Misread(
            line, f"the label could be in {_named(layout, found or unknown)}. Head its column `label`."
        )
    if needs_label and not found and layout.rows:
        raise Misread(line, "no column holds the label. Add one, headed `label`.")
    roles[:] = [
        "label" if [at] == found else "note" if role == "label" else role for at, role in enumerate(roles)
    ]


def _without_header(table: RuleTable, needs_label: bool) -> ColumnRoles:
    rows = [line for line in table.lines if not is_comment(line[1])]
    if not rows:
        return ColumnRoles([], rows)
    filled = [at for at in range(max(len(cells) for _, cells in rows)) if _values(rows, at)]
    first, line = filled[0], rows[0][0]
    if len(filled) == 1 and not needs_label:
        return ColumnRoles([*["note"] * first, "keywords"], rows)
    labels, extra = _values(rows, first), [at for at in filled if at > first + 1]
    if _could_be_header(rows, first):
        raise Misread(line, f"this looks like a header, but names no column of rules. Use {_KNOWN}.")
    is_full = bool(extra) and len(_values(rows, extra[0])) == len(rows)
    if is_full and len(set(labels)) == len(rows) and all(re.fullmatch(r"[A-Za-z_-]*\d+", x) for x in labels):
        raise Misread(line, f"the first column could hold numbers for the rules, or labels. {_ADD_HEADER}")
    for at in extra:
        values = _values(rows, at)
        is_rank = len(values) == len(rows) and all(re.fullmatch(r"\d\d?", value) for value in values)
        if kind := _doubt(values) or (is_rank and "priorities"):
            raise Misread(line, f"column {at + 1} seems to hold {kind}, not notes. {_ADD_HEADER}")
        cut = [x for x, cells in rows if cells[at : at + 1] > [""] and (cells[at][0] == " " or not is_full)]
        if table.delimiter == "," and (cut or len(rows) == 1):
            raise Misread(
                [*cut, line][0], f"a comma may have cut this rule. Put it in quotes. Or: {_ADD_HEADER}"
            )
    # In tab-separated text, one column of notes is the usual form.
    could_be_words = len(extra) > 1 or (is_full and table.delimiter != "\t")
    if could_be_words and _are_plain_words([value for at in filled[1:] for value in _values(rows, at)]):
        raise Misread(line, f"the further columns could hold keywords, or notes. {_ADD_HEADER}")
    return ColumnRoles([*["note"] * first, "label", "rule", *["note"] * (filled[-1] - first - 1)], rows)


def _could_be_header(rows: list[Line], first: int) -> bool:
    top = [cell.strip() for cell in rows[0][1][first:]]
    if len(rows) == 1 or _values(rows, first).count(top[0]) > 1 or re.search(r"[^\w ]", "".join(top)):
        return False
    is_labels = re.compile("(?i)labels?|category|标签|类别|分类|罪名").fullmatch
    return any(map(is_labels, top)) or (len(top) > 2 and meaning(top[0]) in ("id", "row_number"))


def _are_plain_words(values: list[str]) -> bool:
    """As keywords are, and as few notes are: short, and never repeated."""
    is_plain = all(re.fullmatch("[a-z]+|[\u3400-\u9fff]{1,6}", value) for value in values)
    return is_plain and len(set(values)) == len(values) > 1


def _values(rows: Sequence[Line], column: int) -> list[str]:
    return [value for _, cells in rows if column < len(cells) and (value := cells[column].strip())]


def _padded(rows: list[list[str]]) -> list[list[str]]:
    return [[*row, *[""] * (max(map(len, rows)) - len(row))] for row in rows]


def _named(layout: ColumnRoles, columns: list[int]) -> str:
    return " or ".join(repr(layout.header[at]) for at in columns)
