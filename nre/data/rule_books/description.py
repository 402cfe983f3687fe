"""How a rule book was read, in a line for each of its tables."""

from collections import Counter, defaultdict

from nre.data.rule_books.book import RuleBook
from nre.data.rule_books.entries import RuleEntry
from nre.data.rule_books.tables import RuleTable
from nre.parser.rules import RuleLocation, split_label


def describe(book: RuleBook) -> list[str]:
    """How the book was read. A plain file of labels and rules needs no words."""
    lines = []
    tables: dict[RuleTable, list[RuleEntry]] = defaultdict(list)
    for entry in [*book.entries, *book.named]:
        tables[entry.table].append(entry)
    lists = [x for table, x in tables.items() if table.format == "list" and x[0].label[0] not in "!~{"]
    if lists:
        words = _count(sum(map(len, lists)), "word")
        lines.append(f"{book.path}: {words} in {_count(len(lists), 'list')}, each named for its label.")
    for table, entries in tables.items():
        kinds = Counter(_kind(entry) for entry in entries)
        if names := {entry.defined_name for entry in entries} - {None}:
            kinds["named list"] = len(names)
        columns = entries[0].layout.describe()
        if entries in lists or (len(tables) == 1 and not columns and set(kinds) == {"rule"}):
            continue
        counts = ", ".join(_count(count, kind) for kind, count in kinds.items())
        if not entries[0].layout.columns("label") and not names:
            counts += f" for {entries[0].label}"
        lines.append(f"{_name(book, table)}: {counts}{f' ({columns})' if columns else ''}.")
    if book.left_out:
        names_left = ", ".join(table.sheet or table.file for table in book.left_out)
        lines.append(f"{book.path}: not read, as hidden, notes or not chosen: {names_left}.")
    return lines


def _kind(entry: RuleEntry) -> str:
    if not entry.enabled and not entry.pattern.text:
        return "heading"
    if entry.defined_name or not entry.enabled:
        return "named list" if entry.defined_name else "disabled rule"
    return {"gives": "rule", "bars": "!label rule", "allows": "allow-list row"}[split_label(entry.label)[0]]


def _count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _name(book: RuleBook, table: RuleTable) -> str:
    return RuleLocation(table.file, table.sheet or table.section).within(book.path).removesuffix(":0")
