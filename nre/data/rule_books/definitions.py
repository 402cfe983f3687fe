"""Tables that define word lists and sub-patterns. They are known by their titles, or by the rules' use."""

from collections.abc import Collection
from dataclasses import replace

from nre.data.rule_books.entries import RuleEntry, read_entries
from nre.data.rule_books.headers import meaning
from nre.data.rule_books.keywords import Item, has_regex_syntax, is_word_list
from nre.data.rule_books.layout import ColumnRoles, Misread, find_layout, header_row
from nre.data.rule_books.tables import RuleTable

_ADD_HEADER = "Add a header, such as `name`, `words` and `note`."


def read_definitions(table: RuleTable, used: Collection[str], title: str | None) -> list[RuleEntry] | None:
    """The table's named lists, if that is what it holds."""
    if not table.lines or title == "allows":
        return None
    index, name = header_row(table), table.title.strip()
    if name in used and (title != "definitions" or table.format == "list"):
        return _named(table, find_layout(table, needs_label=False), name)
    if table.sheet and index is None and _names_head_columns(table, used):
        return _a_list_a_column(table)
    header = set() if index is None else {meaning(cell) for cell in table.lines[index][1]}
    has_labels = table.format != "document" and not header.isdisjoint({"label", "category"})
    is_used = any(_bare(cell) in used for _, cells in table.lines for cell in cells[:3])
    is_titled, is_part = title == "definitions", bool(table.sheet or table.section)
    is_sure = (is_titled and is_used) if has_labels else (is_titled or (is_part and is_used))
    if table.format == "list" or not is_sure:
        return None
    return _named(table, find_layout(_with_header(table, used) if index is None else table, needs_label=True))


def as_definition(entry: RuleEntry, name: str) -> None:
    entry.label = f"{{{name}}}" if name else ""
    text, kind, _ = entry.pattern
    if kind == "regex" and (isinstance(text, Item) or is_word_list(text)):
        entry.pattern = entry.pattern._replace(kind="patterns" if isinstance(text, Item) else "keywords")
    if any(cell.text for cell in (*entry.vetoes, *entry.allows)) or "@@" in text:
        entry.fault = "a word list or sub-pattern cannot have an exclusion. Move it to the rules."


def _with_header(table: RuleTable, used: Collection[str]) -> RuleTable:
    """After a column of names comes what they stand for, whatever its header is."""
    rows = [(line, cells) for line, cells in table.lines if sum(map(bool, cells)) > 1]
    line, top = rows[0] if rows else table.lines[0]
    if meaning(top[0]) in ("name", "tag", "category") and _bare(top[0]) not in used:
        below = [row for row in table.lines if row[0] > line]
        return replace(table, lines=[(line, [top[0], "rule", *top[2:]]), *below])
    if any(sum(map(bool, cells)) > 2 for _, cells in rows):
        raise Misread(line, f"the third column could hold words or notes. {_ADD_HEADER}")
    # A header that is not known defines a name that no rule uses.
    return replace(table, lines=[row for row in table.lines if row[0] >= line])


def _names_head_columns(table: RuleTable, used: Collection[str]) -> bool:
    top = [_bare(cell) for cell in table.lines[0][1] if cell.strip()]
    if any(name in used for name in top[1:] or top):
        return True
    firsts = [_bare(cells[0]) for _, cells in table.lines[1:]]
    seconds = [cell for _, cells in table.lines for cell in cells[1:2]]
    is_only_use = top[0] in used and firsts and not any(name in used for name in firsts)
    if is_only_use and not any(is_word_list(x) or has_regex_syntax(x) or "|" in x for x in seconds):
        raise Misread(table.lines[0][0], f"the lists could run down or across. {_ADD_HEADER}")
    return False


def _a_list_a_column(table: RuleTable) -> list[RuleEntry]:
    entries = []
    for at, name in enumerate(table.lines[0][1]):
        rows = [(line, cells[: at + 1]) for line, cells in table.lines[1:] if "".join(cells[at:][:1]).strip()]
        if name.strip():
            entries += _named(table, ColumnRoles([*["note"] * at, "keywords"], rows), _bare(name))
    return entries


def _named(table: RuleTable, layout: ColumnRoles, name: str = "") -> list[RuleEntry]:
    entries = list(read_entries(table, layout, name))
    for entry in entries:
        as_definition(entry, name or _bare(entry.label))
    return entries


def _bare(name: str) -> str:
    return name.strip().removeprefix("$").strip("{} ")
