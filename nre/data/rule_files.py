"""Reading and writing rule files."""

import re
from collections.abc import Iterable
from pathlib import Path

from nre.data.output import atomic_file, write_rows
from nre.data.rule_books.book import read_rule_book
from nre.data.rule_books.tables import QUOTED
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
    needs_header = header != ["label", "rule"]  # Without one, notes could be taken for conditions.
    with atomic_file(path) as file:
        file.write(("\t".join(header) + "\n").encode() * needs_header)
        for rule, row in zip(rules, rows, strict=True):
            if re.search(r"[\t\r\n]", rule.label):
                raise NreError(f"The label on {rule.place} holds a tab or a line break. Write .csv or .xlsx.")
            cells = [row.get(name, "") for name in header]
            cells = [" ".join(x.split()) if re.search(r"[\t\r\n]", x) else x for x in cells]
            cells[1] = f"\\{cells[1]}" if QUOTED.fullmatch(cells[1]) else cells[1]
            file.write("\t".join(cells).rstrip("\t").encode() + b"\n")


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
