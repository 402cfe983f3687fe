"""Reading and writing rule files."""

import re
from collections.abc import Iterable
from pathlib import Path

from nre.data.output import atomic_file, write_rows
from nre.data.rule_books.book import read_rule_book
from nre.data.rule_books.layout import Misread, find_layout
from nre.data.rule_books.tables import QUOTED, RuleTable
from nre.data.source import StrPath
from nre.errors import NreError
from nre.parser.render import to_regex
from nre.parser.rules import Rule, RuleOptions
from nre.parser.symbolic import parse_rule


def read_rules(path: StrPath, encoding: str | None = None, options: RuleOptions | None = None) -> list[Rule]:
    """The rules of a file or a folder, with `!label` and `~label` lines. One error names every broken row."""
    return read_rule_book(path, encoding, options).rules()


def write_rules(path: StrPath, rules: Iterable[Rule]) -> None:
    """Write a rule file that reads back as the same rules, in the format that its extension names.

    Rules that were read with options go under the header `python regex`, to which no option applies again.
    """
    rules, suffix = list(rules), Path(path).suffix.lower()
    if suffix in (".yaml", ".yml", ".json", ".jsonl", ".xls", ".ods"):
        raise NreError(f"Cannot write rules as {suffix}. Write .tsv, .csv or .xlsx.")
    is_plain = all(rule.options == RuleOptions() and rule.typed == rule.source for rule in rules)
    rows = [_row(rule, "rule" if is_plain else "python regex") for rule in rules]
    header = [name for name in max(rows, key=len, default={}) if any(row.get(name) for row in rows)]
    if suffix in (".csv", ".xlsx"):
        write_rows(path, ({name: row.get(name, "") for name in header} for row in rows))
        return
    if odd := next((rule for rule in rules if re.search(r"^#|[\t\r\n]", rule.label)), None):
        raise NreError(f"The label on {odd.place} starts with #, or holds a tab or a line break. Rename it.")
    lines = [_cells(row, header) for row in rows]
    if not all(re.fullmatch(r"label|rule|note \d+", name) for name in header) or _is_ambiguous(lines):
        lines.insert(0, header)
    with atomic_file(path) as file:
        file.writelines("\t".join(cells).rstrip("\t").encode() + b"\n" for cells in lines)


def _cells(row: dict[str, str], header: list[str]) -> list[str]:
    label, source, *others = (row.get(name, "") for name in header)
    return [
        label,
        f"\\{source}" if QUOTED.fullmatch(source) else source,
        *(" ".join(x.split()) for x in others),
    ]


def _is_ambiguous(lines: list[list[str]]) -> bool:
    """Whether notes could be taken for conditions, or a rule for a header."""
    try:
        return bool(
            find_layout(RuleTable(list(enumerate(lines, 1)), "text", delimiter="\t"), needs_label=True).header
        )
    except Misread:
        return True


def _row(rule: Rule, rule_header: str) -> dict[str, str]:
    return {
        "label": rule.marked_label,
        rule_header: _on_one_line(rule.source),
        "id": rule.id or "",
        "priority": "" if rule.priority is None else f"{rule.priority:.12g}",
        "allow regex": _on_one_line(rule.allow),
        **{f"note {number}": note for number, note in enumerate(rule.notes, 1)},
    }


def _on_one_line(source: str) -> str:
    """A line break in a cell would part two alternatives."""
    return to_regex(parse_rule(source)) if re.search(r"[\t\r\n]", source) else source
