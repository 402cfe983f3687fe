"""What each table of a book is for: rules, named lists, an allow-list, exclusions or notes."""

import re
from collections.abc import Collection
from dataclasses import replace

from nre.data.rule_books.entries import Entry, read_entries
from nre.data.rule_books.headers import ALLOWS, RULES, meaning, title_meaning
from nre.data.rule_books.keywords import has_regex_syntax, is_word_list
from nre.data.rule_books.layout import Layout, Misread, find_layout, header_row
from nre.data.rule_books.tables import Table
from nre.parser.rules import EVERY_LABEL

_REMEDY = "Give it a header such as `label` and `rule`, hide it, or name the rule sheets with --sheet."
_LABELS_ALLOW_LIST = re.compile(r"(?i)(.+?)[-_. ]?(?:(?:white|allow)[-_ ]?list|[-_. ]allow|白名单)")


def read_part(
    table: Table, used: Collection[str], *, is_alone: bool, chosen: bool | None
) -> list[Entry] | None:
    """The table's entries, or None if it is left out. `used` are the names that the book refers to.

    `chosen` says whether `--sheet` names the table, and is None without that option.
    """
    title = (
        title_meaning(table.title)
        if table.title and not (is_alone and table.format == "sheet")
        else "unnamed"
    )
    if not is_alone and not chosen and (named := _definitions(table, used, title)) is not None:
        return named
    if not chosen and (table.hidden or (chosen is False and title not in ("allows", "bars"))):
        return None
    has_header, line = header_row(table) is not None, table.lines[0][0] if table.lines else 1
    if table.format == "sheet" and not is_alone and not chosen:
        if title == "notes" and not (has_header and _has_only_known_columns(table)):
            return None
        if not has_header and title != "allows":
            raise Misread(line, f"this sheet may hold rules, but has no header that is understood. {_REMEDY}")
    if title == "retired" and not chosen:
        remedy = "Hide it, or name the sheets to read with --sheet." if table.sheet else "Move or rename it."
        raise Misread(line, f"the name {table.title!r} says that these may not be rules in use. {remedy}")

    label = _title_label(table, title)
    layout = find_layout(table, needs_label=not label)
    if label and table.format == "list" and "/" in table.file:
        raise Misread(line, "the label could be this list's name or its folder's. Move the list up a level.")
    entries = list(read_entries(table, layout, label))
    mark = layout.mark or {"allows": "~", "bars": "!"}.get(title or "", "")
    for entry in entries:
        if entry.defined_name:
            _as_definition(entry, entry.defined_name)
        elif entry.label and entry.label[0] not in "!~":
            entry.label = mark + entry.label
        if title == "allows" and table.format == "document" and entry.pattern.kind == "regex":
            entry.pattern = entry.pattern._replace(kind="patterns")
    return entries


def _title_label(table: Table, title: str | None) -> str:
    """The label of the rows that have none of their own."""
    if title == "allows":
        return EVERY_LABEL
    if title in ("unnamed", "definitions", "bars") or table.format == "document":
        return ""
    index = header_row(table)
    if index is not None and {meaning(x) for x in table.lines[index][1]} & {"label", "category"}:
        return ""
    if index is None and any(len(cells) > 1 for _, cells in table.lines):
        return ""
    allowed = _LABELS_ALLOW_LIST.fullmatch(table.title)
    return f"~{allowed[1]}" if allowed else table.title.strip()


def _has_only_known_columns(table: Table) -> bool:
    """A sheet of examples has a column of texts beside the rules that they test."""
    header = table.lines[header_row(table) or 0][1]
    return all(meaning(cell) not in (None, "note") for cell in header if cell.strip())


def _definitions(table: Table, used: Collection[str], title: str | None) -> list[Entry] | None:
    """The table's named lists, if that is what it holds."""
    if not table.lines or title == "allows":
        return None
    index, (line, top) = header_row(table), table.lines[0]
    if table.title.strip() in used and title != "definitions":
        return _named(table, find_layout(table, needs_label=False), table.title.strip())
    if table.format == "sheet" and index is None and _names_head_columns(table, used):
        columns = [at for at, name in enumerate(top) if name.strip()]
        layouts = [Layout([*["note"] * at, "keywords"], _column(table, at)) for at in columns]
        return [x for at, y in zip(columns, layouts, strict=True) for x in _named(table, y, top[at].strip())]
    header = {meaning(cell) for cell in table.lines[index][1]} if index is not None else set()
    is_used = any(_bare(cell) in used for _, cells in table.lines for cell in cells[:3])
    has_labels = table.format != "document" and bool(header & {"label", "category"})
    if table.format == "list" or (title != "definitions" and (table.format != "sheet" or has_labels)):
        return None
    if not is_used and (title != "definitions" or has_labels):
        return None
    if index is not None and not header.isdisjoint(RULES + ALLOWS):
        return _named(table, find_layout(table, needs_label=True), "")
    # Any header is read as the definition of a name that no rule uses.
    rows = [(at, cells) for at, cells in table.lines if sum(map(bool, cells)) > 1]
    if rows and meaning(rows[0][1][0]) in ("name", "tag", "category") and _bare(rows[0][1][0]) not in used:
        header_cells = [rows[0][1][0], "rule", *rows[0][1][2:]]
        return _named(
            table,
            find_layout(
                replace(
                    table, lines=[(rows[0][0], header_cells), *table.lines[table.lines.index(rows[0]) + 1 :]]
                ),
                needs_label=True,
            ),
            "",
        )
    if any(sum(map(bool, cells)) > 2 for _, cells in rows):
        raise Misread(
            line, "the third column could hold words or notes. Add a header: `name`, `words`, `note`."
        )
    return _named(table, find_layout(replace(table, lines=rows), needs_label=True), "")


def _names_head_columns(table: Table, used: Collection[str]) -> bool:
    """Whether each column is a list, under its name."""
    top = [_bare(cell) for cell in table.lines[0][1] if cell.strip()]
    if any(name in used for name in top[1:]) or (len(top) == 1 and top[0] in used):
        return True
    firsts = [_bare(cells[0]) for _, cells in table.lines[1:]]
    seconds = [cell for _, cells in table.lines for cell in cells[1:2]]
    is_only_use = top[0] in used and firsts and not any(name in used for name in firsts)
    if is_only_use and not any(is_word_list(x) or has_regex_syntax(x) or "|" in x for x in seconds):
        raise Misread(table.lines[0][0], "the lists could run down or across. Add a header: `name`, `words`.")
    return False


def _column(table: Table, at: int) -> list[tuple[int, list[str]]]:
    return [
        (row, [*[""] * at, cells[at]])
        for row, cells in table.lines[1:]
        if "".join(cells[at : at + 1]).strip()
    ]


def _named(table: Table, layout: Layout, name: str) -> list[Entry]:
    entries = list(read_entries(table, layout, name))
    for entry in entries:
        _as_definition(entry, name or _bare(entry.label))
        # In a document, the items of a list are words unless they have regex syntax.
        if (
            table.format == "document"
            and entry.pattern.kind == "regex"
            and type(entry.pattern.text) is not str
        ):
            entry.pattern = entry.pattern._replace(kind="patterns")
    return entries


def _as_definition(entry: Entry, name: str) -> None:
    entry.label = f"{{{name}}}" if name else ""
    if entry.pattern.kind == "regex" and is_word_list(entry.pattern.text):
        entry.pattern = entry.pattern._replace(kind="keywords")
    if any(cell.text for cell in (*entry.vetoes, *entry.allows)) or "@@" in entry.pattern.text:
        entry.fault = (
            "a word list or sub-pattern cannot have an exclusion. Move it to the rules that use the name."
        )


def _bare(name: str) -> str:
    return name.strip().removeprefix("$").strip("{} ")
