"""What each table of a book is for: rules, named lists, an allow-list, exclusions or notes."""

import re
from collections.abc import Collection

from nre.data.columns import TEXT, fold
from nre.data.rule_books.definitions import as_definition, read_definitions
from nre.data.rule_books.entries import RuleEntry, read_entries
from nre.data.rule_books.headers import header_index, meaning, title_meaning
from nre.data.rule_books.layout import Misread, find_layout, header_row
from nre.data.rule_books.tables import RuleTable
from nre.parser.rules import EVERY_LABEL

_REMEDY = "Give it a header such as `label` and `rule`, hide it, or name the rule sheets with --sheet."
_LABELS_ALLOW_LIST = re.compile(r"(?i)(.+?)[-_. ]?(?:(?:white|allow)[-_ ]?list|[-_. ]allow|白名单)")


def read_part(
    table: RuleTable, used: Collection[str], *, is_alone: bool, chosen: bool | None
) -> list[RuleEntry] | None:
    """The table's entries, or None if it is left out. `used` are the names that the book refers to.

    `chosen` says whether `--sheet` names the table, and is None without that option.
    """
    title = None if is_alone else title_meaning(table.title)
    if table.format == "list" and fold(table.title) in ("negative", "neg"):
        title = None  # Beside `positive`, this is a label.
    if not is_alone and not chosen and (named := read_definitions(table, used, title)) is not None:
        return named
    if not chosen and (table.hidden or (chosen is False and title not in ("allows", "bars"))):
        return None
    line, is_open = table.lines[0][0] if table.lines else 1, table.sheet and not is_alone and not chosen
    if is_open and title == "notes" and _is_about_rules(table):
        return None
    if is_open and header_row(table) is None and title != "allows":
        raise Misread(line, f"this sheet may hold rules, but has no header that is understood. {_REMEDY}")
    if (title == "retired" and not chosen) or (title == "notes" and is_open):
        remedy = "Hide it, or name the sheets to read with --sheet." if table.sheet else "Move or rename it."
        raise Misread(line, f"the name {table.title!r} says that these may not be rules in use. {remedy}")
    if title == "bars" and table.format == "list":
        raise Misread(line, "name this list `!LABEL` to forbid a label, or `allowlist` to cancel hits.")

    label = "" if is_alone else _title_label(table, title)
    layout = find_layout(table, needs_label=not label)
    if label and table.format == "list" and "/" in table.file:
        raise Misread(line, "the label could be this list's name or its folder's. Move the list up a level.")
    entries = list(read_entries(table, layout, label))
    if not layout.header or table.format == "document":
        _check_order(entries)
    mark = layout.mark or {"allows": "~", "bars": "!"}.get(title or "", "")
    for entry in entries:
        if entry.defined_name:
            as_definition(entry, entry.defined_name)
        elif entry.label and entry.label[0] not in "!~":
            entry.label = mark + entry.label
        if title == "allows" and table.format == "document" and entry.pattern.kind == "regex":
            entry.pattern = entry.pattern._replace(kind="patterns")
    return entries


def _check_order(entries: list[RuleEntry]) -> None:
    labels, patterns = {entry.label for entry in entries}, {entry.pattern.text for entry in entries}
    is_swapped = len(labels) == len(entries) >= max(4, 2 * len(patterns))
    if is_swapped and all(re.fullmatch(r"[\w ]+", pattern) for pattern in patterns):
        cause = "the rules repeat and the labels never do, as if swapped. Name them `label` and `rule`."
        raise Misread(entries[0].row, cause)


def _title_label(table: RuleTable, title: str | None) -> str:
    """The label of the rows that have none of their own."""
    if title == "allows":
        return EVERY_LABEL
    if table.format == "document" or (title in ("unnamed", "bars") and table.format != "list"):
        return ""
    index = header_row(table)
    if index is not None and {meaning(x) for x in table.lines[index][1]} & {"label", "category"}:
        return ""
    if index is None and any(len(cells) > 1 for _, cells in table.lines):
        return ""
    allowed = _LABELS_ALLOW_LIST.fullmatch(table.title)
    return f"~{allowed[1]}" if allowed else table.title.strip()


def _is_about_rules(table: RuleTable) -> bool:
    """Whether a sheet of notes is sure to hold no rules. Examples have texts, and changes have dates."""
    if (index := header_index(table.lines)) is None:
        return True
    header = table.lines[index][1]
    return bool(TEXT.candidates(header)) or any(
        re.search("(?i)date|日期|时间|例句|example", x) for x in header
    )
