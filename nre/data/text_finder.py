"""Which part of a row is its text: one column, several joined, or one with its entities marked."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from nre.data import entities
from nre.data.cells import Row, cell_text, flat
from nre.data.columns import ENTITY, LABEL, TEXT, fold, text_column
from nre.data.own_output import is_output
from nre.errors import NreError

log = logging.getLogger(__name__)

COMPOSED = ""


@dataclass(frozen=True)
class TextFinder:
    columns: Sequence[str]
    pair: entities.Pair | None = None

    @property
    def column(self) -> str:
        """The column that holds the text as it is, or `COMPOSED`."""
        return self.columns[0] if len(self.columns) == 1 and self.pair is None else COMPOSED

    def text(self, row: Row, place: str) -> str:
        values = [_value(row, column, place) for column in self.columns]
        if self.pair and len(values) == 1 and isinstance(values[0], list):
            return entities.mark(values[0], row, self.pair, place)
        for column, value in zip(self.columns, values, strict=True):
            if isinstance(value, list):
                raise NreError(
                    f"{place}: {column!r} holds a list, not a text. Name the text with --text-column."
                )
        text = "\n".join(filter(None, map(cell_text, values)))
        return entities.mark(text, row, self.pair, place) if self.pair and text else text


def _value(row: Row, column: str, place: str) -> Any:
    if column not in row:
        row = {fold(name): value for name, value in reversed(flat(row).items())}
        if fold(column) not in row:
            raise NreError(f"{place}: this record has no {column!r}. Give it one, empty or null if need be.")
        column = fold(column)
    return None if row[column] != row[column] else row[column]


def find_text(
    sample: Sequence[tuple[int, Row]],
    origin: str,
    text_columns: Sequence[str],
    entity_columns: Sequence[str] | None,
    label_column: str | None,
) -> TextFinder:
    """Settle how a table is read, from its first rows and the options."""
    first, rows = sample[0][1], [flat(row) for _, row in sample]
    names = list(rows[0])
    is_ours = "text" in first and ("picked" in first or is_output(rows))
    if is_ours and (len(text_columns) != 1 or not TEXT.candidates(names, text_columns[0])):
        return TextFinder(["text"])  # The options were meant for the file that these texts came from.
    chosen = [TEXT.only(TEXT.candidates(names, name), names, name, origin) for name in text_columns]
    apart = LABEL.candidates(names, label_column) if label_column else []
    pair = entities.usual_pair(first) if entity_columns is None else _pair(first, entity_columns, origin)
    if pair is None:
        return TextFinder(chosen or [text_column(rows, origin, apart)])

    # TACRED's offsets count tokens even where there is a text as well.
    tokens = [name for name in entities.TOKENS if isinstance(first.get(name), list)][:1]
    if not chosen and (pair[0] == "subj" or not TEXT.candidates(list(first))):
        chosen = tokens
    beside = [name for name in names if name in pair or name.startswith((f"{pair[0]}.", f"{pair[1]}."))]
    finder = TextFinder(chosen or [text_column(rows, origin, apart + beside)], pair)
    if entity_columns is None and not entities.has_offsets(first, pair):
        marked = sum(entities.is_marked(finder.text(row, f"{origin}:{line}")) for line, row in sample)
        if 2 * marked <= len(sample):
            return TextFinder(chosen or [text_column(rows, origin, apart)])
    if entities.is_marked(cell_text(rows[0][finder.columns[0]])):
        return replace(finder, pair=None)
    log.warning("%s: %r and %r are marked in the text as <e1> and <e2>.", origin, *pair)
    return finder


def _pair(first: Row, chosen: Sequence[str], origin: str) -> entities.Pair | None:
    """A file whose texts are marked already needs no such columns."""
    if not chosen or any(entities.is_marked(cell_text(value)) for value in first.values()):
        return None
    if len(chosen) != 2:
        raise NreError(f"A relation has two entity columns, not {len(chosen)}.")
    stems = list(dict.fromkeys(name.removesuffix("_start") for name in first))
    head, tail = (ENTITY.only(ENTITY.candidates(stems, x), stems, x, origin) for x in chosen)
    return head, tail
