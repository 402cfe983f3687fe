"""Rule files: tab-separated text, CSV or a workbook."""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from nre.data import grids
from nre.data.cells import unguard_formula
from nre.data.columns import LABEL, find_header, fold
from nre.data.grids import Line
from nre.data.output import atomic_file, write_rows
from nre.data.source import Source, StrPath, open_source
from nre.errors import NreError
from nre.parser.rules import Rule, RuleOptions, RuleRow, make_rules

_RULE_NAMES = {
    *("rule", "rules", "regex", "regexp", "pattern", "expression", "positive", "positivenegative"),
    *("规则", "規則", "正则", "表达式", "正则表达式"),
}
_VETO_NAMES = {"negative", "veto", "排除", "否定"}
_LABEL_NAMES = LABEL.usual | LABEL.possible | {"name", "type", "intent", "类型", "名称"}
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_CUT_REPEAT = re.compile(r".*\{\d*\n\d*\}.*", re.DOTALL)


def read_rules(path: StrPath, encoding: str | None = None, options: RuleOptions | None = None) -> list[Rule]:
    """The parsed rules. One error reports every broken line."""
    rows = read_rule_rows(path, encoding)
    faults = {line: fault for line, label, source, _ in rows if (fault := _layout_fault(label, source))}
    problems = [f"{path}:{line}: {fault}" for line, fault in faults.items()]
    try:
        rules = make_rules([row for row in rows if row[0] not in faults], str(path), options)
    except NreError as error:
        problems.append(str(error))
    if problems:
        raise NreError("\n".join(problems))
    return rules


def _layout_fault(label: str, source: str) -> str | None:
    if not source:
        return f"no rule after the label {label!r}. Put a tab between the two, or # before a comment."
    if re.search(r"@@|\.[*+{]", label):
        return f"the label {label!r} looks like a rule. The label comes first, or under the header `label`."
    return None


def read_rule_rows(path: StrPath, encoding: str | None = None) -> list[RuleRow]:
    """Each rule's line, label, source and notes, not yet parsed. A missing label or source is empty."""
    with open_source(path, encoding) as source:
        if encoding and source.detect_encoding() == "utf-8":
            source.encoding = "utf-8"  # The option was meant for the texts.
        lines = [line for line in _lines(source) if not _is_comment(line[1])]
    index = _header_index(lines[: grids.HEAD_ROWS])
    label_at, rule_at, veto_at = 0, 1, None
    if index is not None:
        header, lines = [fold(cell) for cell in lines[index][1]], lines[index + 1 :]
        rule_at = next(at for at, name in enumerate(header) if name in _RULE_NAMES)
        label_at = header.index((LABEL.candidates(header) or [x for x in header if x in _LABEL_NAMES])[0])
        veto_at = next((at for at, name in enumerate(header) if name in _VETO_NAMES), None)
    elif lines:
        label_at = min(next(at for at, cell in enumerate(cells) if cell.strip()) for _, cells in lines)
        rule_at = label_at + 1
    if not lines:
        raise NreError(f"{source.name} has no rules. Each line needs a label, a tab and a rule.")
    rows = []
    for line, cells in lines:
        by_position: dict[int | None, str] = dict(enumerate(cells))
        label, rule, veto = (by_position.pop(at, "") for at in (label_at, rule_at, veto_at))
        notes = tuple(note for note in by_position.values() if note.strip())
        rows.append((line, label.strip(), f"{rule}@@{veto}" if veto else rule, notes))
    return rows


def _is_comment(cells: list[str]) -> bool:
    text = "".join(cells).strip()
    return not text or (text.startswith("#") and _header_index([(1, cells[1:])]) is None)


def _header_index(head: list[Line]) -> int | None:
    index = find_header(head, _RULE_NAMES)
    # `sports<TAB>rules` is a rule, so a header must name the label's column too.
    names = set() if index is None else {fold(cell) for cell in head[index][1]}
    return index if names & _LABEL_NAMES else None


def _lines(source: Source) -> list[Line]:
    if source.binary_format() == ".xlsx":
        return list(grids.workbook_lines(source, lambda head: _header_index(head) is not None))
    if source.binary_format():
        raise NreError(f"{source.name}: rules are read from tab-separated text, CSV or XLSX, not Parquet.")
    if source.suffix == ".csv":
        return _csv_lines(source)
    lines = [(number, line.rstrip("\r\n").split("\t")) for number, line in enumerate(source.lines(), 1)]
    if all(len(cells) == 1 for _, cells in lines) and any(
        _header_index(head) is not None for head in grids.csv_heads(source).values()
    ):
        return _csv_lines(source)
    return list(grids.csv_lines(source, "\t")) if _has_spreadsheet_quotes(lines, source.name) else lines


def _csv_lines(source: Source) -> list[Line]:
    heads = {
        mark: [x for x in head if not _is_comment(x[1])] for mark, head in grids.csv_heads(source).items()
    }

    def fitness(mark: str) -> tuple[bool, int, int]:
        # Rules are full of commas and bars, so the delimiter is the mark that ends the label.
        labels = [cells[0] for _, cells in heads[mark] if len(cells) > 1]
        return _header_index(heads[mark]) is not None, len(labels), -len("".join(labels))

    delimiter = max(heads, key=fitness)
    index = _header_index(heads[delimiter])
    spaced = index is not None and grids.is_spaced(heads[delimiter][index][1])
    lines = list(grids.csv_lines(source, delimiter, spaced=spaced))
    for line, cells in lines:
        if delimiter == "," and any(map(_CUT_REPEAT.fullmatch, map("\n".join, pairwise(cells)))):
            raise NreError(
                f"{source.name}:{line}: the comma in {{m,n}} splits the rule. Put the rule in quotes."
            )
    return [(line, [unguard_formula(cell) for cell in cells]) for line, cells in lines]


def _has_spreadsheet_quotes(lines: list[Line], name: str) -> bool:
    """Whether quotes were put around cells on saving. Otherwise they are part of the rules."""
    rows = [(line, cells) for line, cells in lines if len(cells) > 1 and not _is_comment(cells)]
    if rows and all(_QUOTED.fullmatch(cells[0]) for _, cells in rows):
        return True
    # A spreadsheet quotes just the cells with a quote in them; Excel those with a comma too.
    quoted = [(line, cell) for line, cells in rows for cell in cells if '"' in cell]
    if not quoted or not all(_QUOTED.fullmatch(cell) and re.search('[,"]', cell[1:-1]) for _, cell in quoted):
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


def write_rules(path: StrPath, rules: Iterable[Rule]) -> None:
    """Write a rule file that reads back as the same rules, in the format that its extension names."""
    rules = list(rules)
    if Path(path).suffix.lower() in (".csv", ".xlsx"):
        rows = (
            {"label": x.label, "rule": x.source, **{f"note {n}": note for n, note in enumerate(x.notes, 1)}}
            for x in rules
        )
        write_rows(path, rows)
        return
    with atomic_file(path) as file:
        for rule in rules:
            if re.search(r"[\t\r\n]", rule.label + rule.source):
                raise NreError(
                    f"The rule on line {rule.line} holds a tab or a line break. Write .csv or .xlsx."
                )
            source = f"\\{rule.source}" if _QUOTED.fullmatch(rule.source) else rule.source
            notes = (" ".join(note.split()) for note in rule.notes)
            file.write("\t".join([rule.label, source, *notes]).encode() + b"\n")
