"""Knowing a file that `match` or `predict` wrote, whose labels are never the truth."""

import re
from collections.abc import Sequence
from itertools import pairwise

from nre.data.cells import JSON_DECODER, Row, cell_text
from nre.data.columns import LABEL, fold
from nre.errors import NreError

_EVIDENCE = re.compile(r"\[(\]|\{.*\bkind\W+(exact|soft|learned)\b)", re.DOTALL)


def is_output(rows: Sequence[Row], column: str = "evidence") -> bool:
    """A user's own column may be called `evidence` too, so its content decides."""
    cells = [cell for row in rows if (cell := cell_text(row.get(column)))]
    return 2 * sum(bool(_EVIDENCE.match(cell)) for cell in cells) > len(cells)


def truth_column(rows: Sequence[Row], text_column: str, chosen: str | None, origin: str) -> str:
    """The column of true labels. Our `labels` is one only when it has been corrected and is asked for."""
    every = list({name: None for row in rows for name in row})
    columns = [name for name in every if name != text_column]
    predicted = {"labels"} if "labels" in columns and is_output(rows) else set()
    # An output that was the input of another command keeps its two columns together, under new names.
    predicted |= {
        name
        for name, following in pairwise(columns)
        if name.endswith("_labels") and following.endswith("_evidence") and is_output(rows, following)
    }
    if chosen is not None:
        column = LABEL.only(LABEL.candidates(every, chosen), every, chosen, origin)
        if column in predicted and (column != "labels" or not any(map(_is_corrected, rows))):
            raise NreError(
                f"{origin}: {column!r} holds nre's own predictions, which cannot be the truth. "
                "Name the true labels' column or, if you have checked every row, rename this one."
            )
        return column
    found = LABEL.candidates([name for name in columns if name not in predicted])
    if "labels" in predicted and any(map(_is_corrected, rows)):
        raise NreError(
            f"{origin}: 'labels' holds nre's own predictions, some of them edited. If you have checked "
            "every row, give --label-column labels. Otherwise give it the true labels' column."
        )
    if predicted and not found:
        raise NreError(
            f"{origin}: 'labels' holds nre's own predictions, and no other column is clearly the true "
            "labels. Name it with --label-column."
        )
    return LABEL.only(found, columns, None, origin)


def _is_corrected(row: Row) -> bool:
    """Whether `labels` says something else than the evidence beside it."""
    labels = row.get("labels")
    try:
        given = [item["label"] for item in JSON_DECODER.decode(cell_text(row.get("evidence")) or "[]")]
    except (ValueError, TypeError, KeyError):
        return False
    said = "".join(map(cell_text, labels)) if isinstance(labels, list) else cell_text(labels)
    return fold(said) != fold("".join(given))
