"""A file of labelled texts, written one answer at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from nre.data.cells import Row, cell_text, flat
from nre.data.columns import LABEL, TEXT, fold
from nre.data.editing.records import edit_records, new_table
from nre.data.editing.user_file import UserFile, is_editable
from nre.data.formats import read_tables
from nre.data.labels import NO_LABEL, normalise_labels
from nre.data.source import open_source
from nre.data.tables import Placement
from nre.data.texts import Reading, label_column, read_batches
from nre.errors import NreError
from nre.records import LabelledText
from nre.review.pick import Pick

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class Place:
    """A table of the file. `text_column` is empty where the text is put together from several."""

    layout: Placement | None
    text_column: str
    label_column: str

    @property
    def takes_picked(self) -> bool:
        """A table with `picked` is read as ours: under a header, with quotes, and its text as it is."""
        layout = self.layout
        return bool(self.text_column) and (layout is None or (layout.quoted and bool(layout.header_line)))


@dataclass(frozen=True)
class Line:
    """`pick.labels` is None while the row is blank. `is_picked` says that `nre pick` or the page chose it."""

    place: Place
    number: int
    pick: Pick
    is_picked: bool


@dataclass(frozen=True)
class Contents:
    """New rows go to `end`, which a file that has no table yet lacks."""

    lines: list[Line]
    end: Place | None

    @cached_property
    def labelled(self) -> list[LabelledText]:
        picks = (line.pick for line in self.lines)
        return [LabelledText(x.text, x.labels, x.random) for x in picks if x.labels is not None]

    @cached_property
    def by_text(self) -> dict[str, Line]:
        """Of a text's rows, the first labelled one, or else the first."""
        labelled_first = sorted(self.lines, key=lambda line: line.pick.labels is None)
        return {line.pick.text: line for line in reversed(labelled_first)}

    def labels_of(self, text: str) -> tuple[str, ...] | None:
        return self.by_text[text].pick.labels if text in self.by_text else None


class LabelFile:
    """`source_row` gives the row of TEXTS that a text came from, and the ID columns of that row."""

    def __init__(
        self,
        path: Path,
        reading: Reading,
        labels: Callable[[], list[str]],
        source_row: Callable[[str], tuple[Row, Row]],
    ) -> None:
        self.path, self._reading, self._labels, self._source_row = path, reading, labels, source_row
        if path.suffix.lower() not in SUFFIXES or path.is_dir():
            raise self._not_editable()
        self._file, self._read_for = UserFile(path, self._read), labels()

    def contents(self) -> Contents:
        return self._load()[1]

    def write(self, picks: Sequence[Pick]) -> None:
        """A text that has a row is changed there, and any other is added. Labels of None blank a row."""
        content, old = self._load()
        if old.end is None:
            chosen = self._reading.get("label_column")
            place = Place(None, "text", chosen if chosen and not chosen.isdecimal() else "labels")
            rows = [self._source_row(x.text)[1] | self._new_row(place, x) for x in picks]
            edited = new_table(
                self.path, rows, choices={place.label_column: [*self._labels(), NO_LABEL]}, wrap=["text"]
            )
        else:
            edited = self._edited(content or b"", old, picks)
        meant = self._meant(old, picks)
        self._file.replace(content, edited, lambda new: _said(new.lines) == meant)

    def _load(self) -> tuple[bytes | None, Contents]:
        if (labels := self._labels()) != self._read_for:  # Labels are read in the rules' spelling.
            self._file, self._read_for = UserFile(self.path, self._read), labels
        content, contents = self._file.load()
        if content and contents.end and contents.end.layout and not is_editable(content, contents.end.layout):
            raise self._not_editable()
        return content, contents

    def _not_editable(self) -> NreError:
        return NreError(
            f"Labels are written to a .csv, .tsv, .xlsx or .jsonl file, and {self.path} is none. "
            "`nre pick RULES TEXTS --labels FILE -o labels.csv` copies its labels to one."
        )

    def _read(self, path: Path) -> Contents:
        if not path.exists() or not path.stat().st_size:
            return Contents([], None)
        batches, chosen = list(read_batches(path, **self._reading)), self._reading.get("label_column")
        if not batches:
            return Contents([], self._bare_header(path))
        origins = dict.fromkeys(batch.origin for batch in batches)
        columns = {
            x: label_column([batch for batch in batches if batch.origin == x], chosen) for x in origins
        }
        rows = [
            (place, *numbered)
            for batch in batches
            for place in [Place(batch.layout, batch.text_column, columns[batch.origin])]
            for numbered in zip(batch.lines, batch.rows, batch.texts, strict=True)
        ]
        cells = (flat(row).get(place.label_column) for place, _, row, _ in rows)
        truths = normalise_labels(cells, self._labels(), origin=str(path))
        lines = []
        for (place, number, row, text), labels in zip(rows, truths, strict=True):
            picked = fold(cell_text(row.get("picked")))
            lines.append(Line(place, number, Pick(text, picked != "hard", labels), bool(picked)))
        return Contents(lines, lines[-1].place)

    def _bare_header(self, path: Path) -> Place | None:
        with open_source(path, self._reading.get("encoding")) as source:
            tables = list(read_tables(source, [], self._reading.get("sheet") or []))
        layout = tables[-1].layout if tables else None
        if layout is None or layout.header_line is None:
            return None
        labels = LABEL.candidates(layout.columns, self._reading.get("label_column"))
        return Place(layout, [*TEXT.candidates(layout.columns), "text"][0], [*labels, "labels"][0])

    def _edited(self, content: bytes, old: Contents, picks: Sequence[Pick]) -> bytes:
        assert old.end is not None
        changes: dict[Place, dict[int, Row]] = {old.end: {}}
        for pick in picks:
            if line := old.by_text.get(pick.text):
                row: Row = {line.place.label_column: _cell(pick)} if pick.labels != line.pick.labels else {}
                if pick.random != line.pick.random:
                    row["picked"] = pick.to_dict()["picked"]
                changes.setdefault(line.place, {})[line.number] = row
        added = [self._new_row(old.end, pick) for pick in picks if pick.text not in old.by_text]
        for place, rows in changes.items():
            rows = {number: row for number, row in rows.items() if row}
            content = edit_records(content, place.layout, rows, added if place == old.end else [])
        return content

    def _new_row(self, place: Place, pick: Pick) -> Row:
        """It repeats the input's cells in the columns that the two files share."""
        source, ids = self._source_row(pick.text)
        if place.layout:
            row = {name: value for name, value in source.items() if name in place.layout.columns}
        else:
            row = dict(ids if place.text_column else source)
        row |= {place.text_column: pick.text} if place.text_column else {}
        row[place.label_column] = _cell(pick)
        return row | {"picked": pick.to_dict()["picked"]} if place.takes_picked else row

    @staticmethod
    def _meant(old: Contents, picks: Sequence[Pick]) -> list[Pick]:
        by_line = {id(old.by_text[pick.text]): pick for pick in picks if pick.text in old.by_text}
        kept = [by_line.get(id(line), line.pick) for line in old.lines]
        return kept + [pick for pick in picks if pick.text not in old.by_text]


def _said(lines: Sequence[Line]) -> list[Pick]:
    return [line.pick for line in lines]


def _cell(pick: Pick) -> list[str] | None:
    return None if pick.labels is None else list(pick.labels)
