"""The sheet of the owner's decisions on phrases, written one decision at a time."""

from dataclasses import dataclass
from pathlib import Path

from nre.data.cells import cell_text, unguard_formula
from nre.data.editing.records import edit_records, new_table
from nre.data.editing.user_file import UserFile
from nre.data.formats import read_tables
from nre.data.source import open_source
from nre.data.tables import Placement
from nre.errors import NreError
from nre.modules.book import Entry, key_of
from nre.modules.sheet import KEEP, read_phrases
from nre.review.phrases import KEEP_WORDS


@dataclass(frozen=True)
class PhraseSheet:
    """`rows` has each line's cells under their folded headers. `entries` are what `--phrases` reads."""

    layout: Placement | None
    rows: dict[int, dict[str, str]]
    entries: list[Entry]


def is_about(entry: Entry, label: str | None, phrase: str, stand_in: str) -> bool:
    """An entry without a label is about every label."""
    is_same = (key_of(entry.phrase), key_of(entry.stand_in)) == (key_of(phrase), key_of(stand_in))
    return is_same and entry.label in (None, label)


def decision(entries: list[Entry], label: str | None, phrase: str, stand_in: str) -> bool | None:
    return next((x.keep for x in reversed(entries) if is_about(x, label, phrase, stand_in)), None)


class PhraseFile:
    def __init__(self, path: Path, encoding: str | None) -> None:
        if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
            raise NreError(f"Phrases are written to a .csv, .tsv or .xlsx file, and {path} is none.")
        self.path, self._encoding, self._file = path, encoding, UserFile(path, self._read)

    def entries(self) -> list[Entry]:
        return self._file.load()[1].entries

    def decide(self, label: str | None, phrase: str, stand_in: str, keep: bool | None) -> None:
        """None leaves the entry to the model."""
        content, sheet = self._file.load()
        row = {"label": label, "phrase": phrase, "stand-in": stand_in, "keep": KEEP_WORDS[keep]}
        if content and sheet.layout and sheet.layout.header_line:
            headers = {key_of(name): name for name in sheet.layout.columns}
            changes = {
                line: {headers.get("keep", "keep"): row["keep"]}
                for line, cells in sheet.rows.items()
                if is_about(_entry(cells), label, phrase, stand_in)
            }
            added = [] if changes else [{headers.get(key_of(name), name): cell for name, cell in row.items()}]
            edited = edit_records(content, sheet.layout, changes, added)
        else:
            edited = new_table(self.path, [row], choices={"keep": list(KEEP_WORDS.values())})
        self._file.replace(
            content, edited, lambda new: decision(new.entries, label, phrase, stand_in) is keep
        )

    def _read(self, path: Path) -> PhraseSheet:
        layout, rows = None, {}
        if path.exists():
            with open_source(path, self._encoding) as source:
                for table in read_tables(source, ["phrase"], ()):
                    layout = table.layout
                    for line, row in table.rows:
                        rows[line] = {key_of(x): unguard_formula(cell_text(row[x])).strip() for x in row}
        # The reader refuses a sheet that decides nothing.
        decides = any(
            KEEP.get(x.get("keep", "").lower(), True) is not None and any(x.values()) for x in rows.values()
        )
        return PhraseSheet(layout, rows, read_phrases(path, self._encoding) if decides else [])


def _entry(cells: dict[str, str]) -> Entry:
    return Entry(cells.get("phrase", ""), cells.get("standin", ""), True, cells.get("label") or None)
