"""The rows of a table as entries: rules as they were typed, broken and disabled ones too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from nre.data.rule_books import settings
from nre.data.rule_books.headers import ALLOWS, RULES, TICKS, VETOES, yes_or_no
from nre.data.rule_books.keywords import Cell, Kind, has_regex_syntax, is_chinese_list, is_word_list
from nre.data.rule_books.layout import ColumnRoles
from nre.data.rule_books.tables import RuleTable
from nre.parser.rules import RuleLocation

_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|REF!|NAME\?|VALUE!|DIV/0!|NULL!|NUM!)")
_SWITCHES = ("enabled", "disabled", "ignore_case", "match_case", "whole_words", "is_regex")
_NOTHING = ("-", "/", "—", "无", "N/A", "n/a", "NULL", "NaN", "nan")
_EDGES = {"equals": (True, True), "exact": (True, True), "starts": (True, False), "ends": (False, True)}


@dataclass(slots=True)
class RuleEntry:
    """`label` has its mark, and `{name}` defines a name. `fault` says why the row cannot be read.

    `ignore_case` and `whole_words` overrule the book's options. `edges` ties a match to the text's ends.
    """

    table: RuleTable
    layout: ColumnRoles = field(repr=False)
    row: int
    label: str
    pattern: Cell
    vetoes: tuple[Cell, ...] = ()
    allows: tuple[Cell, ...] = ()
    line: int = 0
    id: str | None = None
    notes: tuple[str, ...] = ()
    priority: float | None = None
    enabled: bool = True
    ignore_case: bool | None = None
    whole_words: bool | None = None
    edges: tuple[bool, bool] = (False, False)
    fault: str | None = None

    @property
    def origin(self) -> RuleLocation:
        veto = self.vetoes[0] if self.vetoes else Cell("")
        typed = self.pattern.column, str(self.pattern.text), veto.column, str(veto.text)
        return RuleLocation(self.table.file, self.table.sheet, self.row, *typed)

    @property
    def defined_name(self) -> str | None:
        found = re.fullmatch(r"\$?\{+(.+?)\}+", self.label)
        return found[1].strip() if found else None

    def edited(self, pattern: str, veto: str | None = None) -> "RuleEntry":
        """The entry with other text in its rule's cell, and in its first exclusion's."""
        vetoes = self.vetoes
        if veto is not None:
            vetoes = ((vetoes[0] if vetoes else Cell(""))._replace(text=veto), *vetoes[1:])
        fault = self.fault if self.pattern.text else None
        return replace(self, pattern=self.pattern._replace(text=pattern), vetoes=vetoes, fault=fault)


def read_entries(table: RuleTable, layout: ColumnRoles, default_label: str) -> Iterator[RuleEntry]:
    reader, label = _Rows(table, layout), default_label
    for row, cells in layout.rows:
        cells = [*cells, *[""] * (len(layout.roles) - len(cells))]
        if reader.label_at is not None:
            label = cells[reader.label_at].strip() or (label if reader.carries_labels else default_label)
        yield reader.entry(row, label, cells)


class _Rows:
    def __init__(self, table: RuleTable, layout: ColumnRoles) -> None:
        self.table, self.layout = table, layout
        self.label_at = next(iter(layout.columns("label")), None)
        self.rules, self.vetoes, self.allows = (layout.columns(*x) for x in (RULES, VETOES, ALLOWS))
        self.others = [
            x for x in range(len(layout.roles)) if layout.roles[x] not in (*RULES, *VETOES, *ALLOWS, "label")
        ]
        # Cells that were merged lose all but their first label when the sheet is saved as text.
        labels = [] if self.label_at is None else ["".join(x[self.label_at :][:1]) for _, x in layout.rows]
        is_repeated = any(above.strip() and above == below for above, below in pairwise(labels))
        self.carries_labels = bool(layout.header) and table.format != "document" and not is_repeated
        listed = [
            x for at in layout.columns("keywords", "veto_words", "allow_words") for x in layout.values(at)
        ]
        is_regex = table.format != "list" and bool(layout.columns("rule", "python"))
        self.lists: Kind = "patterns" if is_regex or any(map(has_regex_syntax, listed)) else "keywords"
        self.seen = {at: set(layout.values(at)) for at in layout.columns("enabled", "method")}

    def cell(self, cells: list[str], at: int, follows: Kind = "regex") -> Cell:
        role, text = self.layout.roles[at], cells[at]
        kinds: dict[str, Kind] = {"rule": "regex", "python": "python", "plain": "plain", "veto": follows}
        kinds["allow"] = "python" if follows == "python" else "regex"
        text = text if text.strip() or role == "rule" else ""
        if role not in RULES and text.strip() in _NOTHING and self.table.format != "document":
            text = ""
        kind = kinds.get(role, self.lists)
        if kind == "regex" and self.lists_words(at, text):
            kind = "keywords"
        return Cell(text, kind, 0 if self.table.format == "document" else at + 1)

    def lists_words(self, at: int, text: str) -> bool:
        """Under a header that does not say which it holds, a cell may list words in place of a regex."""
        if self.layout.roles[at] == "veto" and is_chinese_list(text):
            return True
        is_open = self.layout.header and re.fullmatch(r"(?i)\s*(in|ex)clu\w+\s*", self.layout.header[at])
        return bool(is_open) and is_word_list(text)

    def entry(self, row: int, label: str, cells: list[str]) -> RuleEntry:
        filled = [at for at in self.rules if cells[at].strip()]
        entry = RuleEntry(self.table, self.layout, row, label, self.cell(cells, (filled or self.rules)[0]))
        for at in self.others:
            if not self.apply(entry, at, cells[at]):
                header = self.layout.header[at].strip()
                value = repr(cells[at]) if cells[at].strip() else "an empty cell"
                entry.fault = f"{value} under {header!r} is not understood. {_choices(self.layout.roles[at])}"
        follows = entry.pattern.kind
        entry.vetoes = tuple(self.cell(cells, at, follows) for at in self.vetoes)
        entry.allows = tuple(self.cell(cells, at, follows) for at in self.allows)
        if self.table.format == "sheet" and self.layout.header and not filled and sum(map(bool, cells)) == 1:
            entry.enabled = any(x.text for x in (*entry.vetoes, *entry.allows))  # Else it is a heading.
        elif self.table.struck.get((row, entry.pattern.column)):
            entry.enabled = False
        elif any(
            x.text and (row, x.column) in self.table.struck
            for x in (entry.pattern, *entry.vetoes, *entry.allows)
        ):
            entry.fault = "some text is struck through. Delete it, or strike the whole rule to disable it."
        elif len(filled) > 1:
            names = " and ".join(repr(self.layout.header[at]) for at in filled)
            entry.fault = f"{names} could mean both or either. Write one rule, or head one `note`."
        elif error := next(
            (x for at, x in enumerate(cells) if at not in self.others and _SPREADSHEET_ERROR.fullmatch(x)),
            None,
        ):
            entry.fault = f"a cell shows the error {error}. Type its text again, after an apostrophe."
        return entry

    def apply(self, entry: RuleEntry, at: int, cell: str) -> bool:
        """Set what one cell says. False if it is not understood."""
        role = self.layout.roles[at]
        if not cell.strip():
            if role == "enabled" and self.table.format != "document":
                # An empty cell is off beside ticks, and on beside `no`. Beside `yes` it could be either.
                entry.enabled = not all(value[0] in TICKS for value in self.seen[at])
                return not entry.enabled or False in map(yes_or_no, self.seen[at])
        elif role in _SWITCHES:
            return self.switch(entry, at, yes_or_no(cell))
        elif role == "id":
            entry.id = entry.id or cell.strip()
        elif role == "priority":
            entry.priority = settings.priority(cell, self.layout.header[at])
            return entry.priority is not None or cell.strip() in _NOTHING
        elif role == "role":
            entry.label = (settings.role_mark(cell) or "") + entry.label
        elif role == "flags":
            entry.ignore_case = bool(
                re.fullmatch(r"(?i)g?ig?|(re\.|pattern\.)?(i|ignorecase|case_insensitive)", cell.strip())
            )
            return entry.ignore_case
        elif role == "method":
            return self.method(entry, at, settings.method(cell))
        else:
            entry.notes += (cell,)
        return True

    def switch(self, entry: RuleEntry, at: int, is_on: bool | None) -> bool:
        role = self.layout.roles[at]
        if is_on is None:
            return False
        if role in ("enabled", "disabled"):
            is_reversed = re.search(r"(?i)0\W*(正常|启用|有效|enabled|active)", self.layout.header[at])
            entry.enabled &= is_on == ((role == "enabled") != bool(is_reversed))
        elif role == "whole_words":
            entry.whole_words = is_on
        elif role == "is_regex":
            return self.method(entry, at, "regex" if is_on else "contains")
        else:
            entry.ignore_case = is_on == (role == "ignore_case")
        return True

    def method(self, entry: RuleEntry, at: int, method: str | None) -> bool:
        # Beside `contains`, `exact` is the whole text. Alone it could as well mean plain text.
        if method is None or (method == "exact" and "contains" not in map(settings.method, self.seen[at])):
            return False
        is_list = entry.pattern.kind in ("keywords", "patterns") or bool(
            re.search("[、，|]", entry.pattern.text)
        )
        kind: Kind = "regex" if method == "regex" else "words" if is_list else "plain"
        entry.pattern = entry.pattern._replace(kind=kind)
        entry.edges = _EDGES.get(method, (False, False))
        entry.whole_words = True if method == "word" else entry.whole_words
        return True


def _choices(role: str) -> str:
    others = {
        "priority": "Write a number; 1 is the highest.",
        "method": "Write regex, contains, word, equals, starts with or ends with.",
        "flags": "Write i here, and other flags in the rule, as in (?s).",
    }
    return others.get(role, "Write yes or no.")
