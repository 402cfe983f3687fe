"""The owner's rule file, edited one row at a time."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from nre.data.editing.user_file import UserFile, edit_cells
from nre.data.grids import NO_DELIMITER
from nre.data.rule_books.book import RuleBook, read_rule_book
from nre.data.rule_books.entries import RuleEntry
from nre.data.rule_books.headers import ALLOWS, RULES, VETOES
from nre.data.source import open_source, suffix_of
from nre.data.tables import Placement
from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.parser.rules import Rule, RuleOptions, split_label
from nre.parser.translation import split_typed
from nre.service.access import Refusal

# A new row takes its other cells, such as `enabled` and `priority`, from the row that it is modelled on.
_OWN_CELLS = (*RULES, *VETOES, *ALLOWS, "id", "note", "role")


@dataclass(frozen=True)
class Draft:
    """A rule as the editor shows it. `label` has its `!` or `~`."""

    label: str
    pattern: str
    exclusion: str = ""


class RuleListing:
    """The file as it was read. A broken row is among the `entries`, but has no rule."""

    def __init__(self, typed: RuleBook) -> None:
        self.typed, self.entries = typed, typed.entries
        self.rules = {entry.line: found for entry, found in typed.outcomes() if isinstance(found, Rule)}

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(list(self.rules.values()))

    def draft_of(self, entry: RuleEntry) -> Draft:
        text = str(entry.pattern.text)
        if entry.vetoes or entry.pattern.kind == "plain" or "@@" not in text:
            return Draft(entry.label, text, str(entry.vetoes[0].text) if entry.vetoes else "")
        return Draft(entry.label, *split_typed(text, self.typed.options))

    def find(self, line: int, seen: Draft) -> RuleEntry:
        """The row that a page has shown, even if rows were added above it since."""
        same = [entry for entry in self.entries if entry.label == seen.label and self.draft_of(entry) == seen]
        if not same:
            raise Refusal(409, "This rule has been changed or deleted elsewhere. Reload the page to see it.")
        return min(same, key=lambda entry: abs(entry.line - line))

    def applied(self, draft: Draft, entry: RuleEntry | None) -> RuleEntry:
        """`entry` as the draft has it. A new one goes to the end of its label's table."""
        label = draft.label.strip()
        if entry is None:
            model = self.neighbour(label)
            line = max(x.line for x in self.entries if x.table is model.table) + 1
            vetoes = tuple(cell._replace(text="") for cell in model.vetoes)
            entry = replace(model, line=line, id=None, notes=(), allows=(), vetoes=vetoes)
        entry = replace(entry, label=label)
        if entry.vetoes or entry.pattern.kind == "plain":
            edited = entry.edited(draft.pattern, draft.exclusion if entry.vetoes or draft.exclusion else None)
        else:
            edited = entry.edited(f"{draft.pattern}@@{draft.exclusion}" if draft.exclusion else draft.pattern)
        return replace(edited, fault=None)

    def neighbour(self, label: str) -> RuleEntry:
        """The row that a new rule is modelled on: the last sound one, of the same label if possible."""

        def fitness(entry: RuleEntry) -> tuple[bool, ...]:
            role, own = split_label(entry.label)
            has_room = entry.label == label or (role == "gives" and bool(entry.layout.columns("label")))
            return has_room, entry.line in self.rules, own == split_label(label)[1]

        return max(reversed(self.entries), key=fitness)


class RuleFile:
    def __init__(self, path: Path, encoding: str | None, options: RuleOptions) -> None:
        self.path, self._encoding = path, encoding
        self._file = UserFile(path, lambda file: RuleListing(read_rule_book(file, encoding, options)))

    def book(self) -> RuleListing:
        return self._file.load()[1]

    def can_edit(self, entry: RuleEntry) -> bool:
        """YAML, JSON and old workbooks can only be read."""
        name = entry.table.file or self.path
        return entry.table.format != "document" and Path(name).suffix.lower() not in (
            ".xls",
            ".xlsb",
            ".ods",
            ".gz",
        )

    def save(self, was: tuple[int, Draft] | None, draft: Draft | None) -> Rule | None:
        """Changes the row that `was` shown, deletes it if there is no draft, or adds one if nothing was."""
        stamp, book = self._file.load()
        old = book.find(*was) if was else None
        new = book.applied(draft, old) if draft else None
        entry, rule = old or new, book.typed.parse(new) if new else None
        if entry is None or not self.can_edit(entry):
            raise NreError(f"{self.path.name} cannot be edited here. Change the file itself.")
        file = self.path / entry.table.file if entry.table.file else self.path
        cells = _cells(new, old, book) if new else None
        changes, added = ({entry.row: cells}, []) if old else ({}, [cells or {}])
        # Only the CSV reader takes the apostrophe off again.
        guards = entry.table.quoted and (entry.table.delimiter != "\t" or suffix_of(file) == ".csv")
        edited = edit_cells(file.read_bytes(), self._layout(file, entry), changes, added, guards=guards)

        meant = [x for line, x in book.rules.items() if not old or line != old.line]
        meant += [rule] if rule and new and new.enabled else []
        rows = len(book.entries) + bool(new) - bool(old)

        def is_right(found: RuleListing) -> bool:
            same_rules = Counter(map(_meaning, found.rules.values())) == Counter(map(_meaning, meant))
            return same_rules and len(found.entries) == rows

        self._file.replace(stamp, edited, is_right, part=entry.table.file)
        saved = [x for x in self.book().rules.values() if rule and _meaning(x) == _meaning(rule)]
        return min(saved, key=lambda x: abs(x.line - entry.line), default=rule)

    def _layout(self, file: Path, entry: RuleEntry) -> Placement:
        table = entry.table
        if table.format == "sheet":
            return Placement(sheet=table.sheet)
        with open_source(file, self._encoding) as source:
            detected = source.detect_encoding()
            encoding = detected if detected == "utf-8" else source.encoding or detected
        return Placement(
            None, tuple(entry.layout.header), None, table.delimiter or NO_DELIMITER, table.quoted, encoding
        )


def _meaning(rule: Rule) -> tuple[object, ...]:
    return rule.marked_label, rule.source, rule.allow, rule.priority, rule.id


def _cells(new: RuleEntry, old: RuleEntry | None, book: RuleListing) -> dict[int, str]:
    """The cells to write, by column from 0."""
    cells = {}
    if old is None:
        row, roles = dict(new.layout.rows)[new.row], new.layout.roles
        cells = {
            at: cell
            for at, (role, cell) in enumerate(zip(roles, row, strict=False))
            if role not in _OWN_CELLS
        }
    before = (old.pattern, *old.vetoes) if old else ()
    for cell in (new.pattern, *new.vetoes):
        if cell.text and not cell.column:
            raise NreError("This table has no column for exclusions. Add one to the file.")
        if cell.column and cell not in before:
            cells[cell.column - 1] = cell.text
    if columns := new.layout.columns("label"):
        cells |= {columns[0]: new.label} if old is None or new.label != old.label else {}
    elif new.label != (old or book.neighbour(new.label)).label:
        raise NreError("Here a label is the name of a sheet or file. Add or rename one to get another label.")
    return cells
