"""A rule book: its entries as typed, the names that it defines, and how it was read."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

from nre.data.rule_books.entries import RuleEntry
from nre.data.rule_books.files import read_tables
from nre.data.rule_books.keywords import Cell, pieces
from nre.data.rule_books.layout import Misread
from nre.data.rule_books.parts import read_part
from nre.data.rule_books.tables import RuleTable
from nre.data.source import StrPath
from nre.errors import NreError
from nre.parser.errors import RuleSyntaxError
from nre.parser.named_lists import Piece, names_in
from nre.parser.regex.reader import read_pattern
from nre.parser.rules import EVERY_LABEL, Rule, RuleLocation, RuleOptions, split_label
from nre.parser.symbolic import join_rule, parse_rule
from nre.parser.translation import anchored, python_part, split_typed, with_dialect_advice

# The lines of each further sheet or file count on from the next multiple of this.
LINES_PER_PART = 10_000


@dataclass
class RuleBook:
    """`entries` are the rules, disabled and broken ones too. `named` are the rows that define names."""

    path: str
    options: RuleOptions
    entries: list[RuleEntry]
    named: list[RuleEntry]
    left_out: list[RuleTable]
    definitions: dict[str, list[Piece]] = field(default_factory=dict)

    def rules(self) -> list[Rule]:
        """The rules in use. One error reports every broken row."""
        rules, problems = [], []
        for entry, outcome in self.outcomes():
            if isinstance(outcome, Rule):
                rules.append(outcome)
            else:
                problems.append(f"{entry.origin.within(self.path)}: {outcome}")
        if problems:
            raise NreError("\n".join(problems))
        if not any(rule.role == "gives" for rule in rules):
            raise NreError(f"{self.path} has no rules in use. Each line needs a label, a tab and a rule.")
        return rules

    def outcomes(self) -> Iterator[tuple[RuleEntry, Rule | NreError]]:
        """Each entry in use with its rule, and each broken row with its error."""
        yield from ((entry, NreError(entry.fault)) for entry in self.named if entry.fault)
        labels = {EVERY_LABEL, *(entry.label for entry in self.entries)}
        for entry in self.entries:
            role, label = split_label(entry.label)
            try:
                if role != "gives" and entry.enabled and label not in labels and not self.options.sheet:
                    raise NreError(f"{entry.label} restricts a label that no rule gives. Check its spelling.")
                if entry.enabled:
                    yield entry, self.parse(entry)
            except RuleSyntaxError as error:
                yield entry, with_dialect_advice(error, self.options)
            except NreError as error:
                yield entry, error

    def parse(self, entry: RuleEntry) -> Rule:
        """One entry of this book, or an edited one, with the book's names and options worked in."""
        if fault := _fault(entry):
            raise NreError(fault)
        options, cell, after = self.options, entry.pattern, ""
        if cell.kind == "python":
            options = RuleOptions()
        if entry.ignore_case is not None:
            options = replace(options, ignore_case=entry.ignore_case)
        if entry.whole_words is not None:
            options = replace(options, whole_words=entry.whole_words)
        if cell.kind != "plain" and "@@" in cell.text:
            before, after = split_typed(cell.text, options)
            cell = cell._replace(text=before)

        def part(*cells: Cell) -> str:
            found = [piece for x in cells if x.text for piece in pieces(x, literal=options.literal)]
            return python_part(found, options, {} if cell.kind == "python" else self.definitions)

        positive = anchored(part(cell), *entry.edges)
        if not positive and cell.text:
            raise NreError("the cell lists no keyword. Fill it, or delete the row.")
        negative, allow = part(cell._replace(text=after), *entry.vetoes), part(*entry.allows)
        read_pattern(allow)  # Its errors belong to this row.
        is_as_typed = (positive, negative) == (cell.text, after) and cell.kind != "plain"
        source = str(entry.pattern.text) if is_as_typed else join_rule(positive, negative)
        role, label = split_label(entry.label)
        program, allow = parse_rule(source), join_rule(allow, "")
        return Rule(
            label,
            source,
            entry.line,
            program,
            entry.notes,
            entry.id,
            self.options,
            role,
            entry.priority,
            allow,
            entry.origin,
        )


def read_rule_book(
    path: StrPath, encoding: str | None = None, options: RuleOptions | None = None
) -> RuleBook:
    """Raises only if a whole table cannot be read for sure. A broken row's error comes from `parse`."""
    options, tables = options or RuleOptions(), read_tables(path, encoding)
    used = {name for table in tables for _, cells in table.lines for cell in cells for name in names_in(cell)}
    wanted = {table.sheet for table in tables} & set(options.sheet) - {""}
    shown = sum(not table.hidden for table in tables)
    entries, left_out, problems = [], [], []
    for table in tables:
        chosen = table.sheet in wanted if wanted and table.sheet else None
        is_alone = shown == 1 and not table.hidden and not table.file and not table.section
        try:
            found = read_part(table, used, is_alone=is_alone, chosen=chosen)
        except Misread as error:
            problems.append(
                f"{RuleLocation(table.file, table.sheet, error.args[0] or 1).within(path)}: {error.args[1]}"
            )
            continue
        entries += found or []
        left_out += [table] * (found is None)
    if problems:
        raise NreError("\n".join(problems))
    rules = [entry for entry in entries if not entry.defined_name]
    if not rules:
        raise NreError(f"{path} has no rules. Each line needs a label, a tab and a rule.")
    _number(rules)
    book = RuleBook(str(path), options, rules, [entry for entry in entries if entry.defined_name], left_out)
    _define(book)
    return book


def _number(entries: list[RuleEntry]) -> None:
    """No two entries share a line. Where two share a row, as in compact JSON, they are counted instead."""
    start = 0
    for _, part in groupby(entries, lambda entry: (entry.table.file, entry.table.sheet)):
        group = list(part)
        rows_are_distinct = len({entry.row for entry in group}) == len(group)
        for count, entry in enumerate(group, 1):
            entry.line = start + (entry.row if rows_are_distinct else count)
        start = (max(entry.line for entry in group) // LINES_PER_PART + 1) * LINES_PER_PART


def _define(book: RuleBook) -> None:
    definitions: dict[str, list[Piece]] = defaultdict(list)
    owners: dict[str, RuleEntry] = {}
    for entry in book.named:
        name = entry.defined_name or ""
        entry.fault = _fault(entry) if entry.enabled else None
        if owners.setdefault(name, entry).table is not entry.table:
            entry.fault = f"{name} is also defined at {owners[name].origin.within(book.path)}. Keep one."
        try:
            if entry.enabled:
                definitions[name] += pieces(entry.pattern, literal=book.options.literal)
        except RuleSyntaxError as error:
            entry.fault = str(error)
    book.definitions = {name: found for name, found in definitions.items() if found}
    cells = (cell for x in book.entries + book.named for cell in (x.pattern, *x.vetoes, *x.allows))
    used = {name for cell in cells for name in names_in(cell.text)} if owners else set()
    if unused := "|".join(re.escape(name) for name in owners if name not in used):
        other_style = re.compile(rf"[<\[｛#@$%]({unused})(?![A-Za-z0-9_])(?:[>\]｝#@%]|(?<=[a-zA-Z0-9])|$)")
        for entry in book.entries:
            if found := other_style.search(entry.pattern.text):
                entry.fault = f"{found[0]} seems to mean the list {found[1]}. Write {{{found[1]}}}."


def _fault(entry: RuleEntry) -> str | None:
    if entry.fault:
        return entry.fault
    if not entry.label:
        return "the rule has no label. Start the line with a label and a tab."
    if not entry.pattern.text.replace("@@", "", 1):
        is_text = entry.table.delimiter == "\t"
        remedy = "Put a tab between the two, or # before a comment." if is_text else "Add one, or delete it."
        return f"no rule after the label {entry.label!r}. {remedy}"
    if re.search(r"@@|\.[*+{]|\\[bdsw]", entry.label):
        return (
            f"the label {entry.label!r} looks like a rule. Put the label first, or head its column `label`."
        )
    return None
