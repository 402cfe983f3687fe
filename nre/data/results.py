"""Input rows joined with their predictions, as JSON Lines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, count

from nre.data.cells import Row, to_json_lines
from nre.data.texts import Batch
from nre.errors import NreError
from nre.records import Prediction

Predict = Callable[[list[str]], Sequence[Prediction]]


def predict_batch(predict: Predict, batch: Batch) -> Sequence[Prediction]:
    """An empty text gets no label, and a failing row is named by its file and line."""
    filled = list(compress(count(), batch.texts))
    try:
        found = predict(list(filter(None, batch.texts))) if filled else []
    except NreError as error:
        if (row := getattr(error, "row", None)) is None:
            raise
        raise NreError(f"{batch.origin}:{batch.lines[filled[row]]}: {error}") from None
    if len(filled) == len(batch.texts):
        return found
    by_index = dict(zip(filled, found, strict=True))
    return [by_index.get(index, Prediction([], [])) for index in range(len(batch.texts))]


def result_lines(predict: Predict, batches: Iterable[Batch], *, for_sheet: bool) -> Iterator[bytes]:
    """One chunk a batch, whose rows are used up.

    A JSON record always has `text`; a sheet has the text once, under its own header.
    """
    for batch in batches:
        adds_text = not for_sheet and batch.text_column != "text"
        taken = {"labels", "evidence", "text"} if adds_text else {"labels", "evidence"}
        records = [row if taken.isdisjoint(row) else _renamed(row, taken) for row in batch.rows]
        if adds_text:
            records = [{"text": text, **record} for text, record in zip(batch.texts, records, strict=True)]
        for record, prediction in zip(records, predict_batch(predict, batch), strict=True):
            record["labels"], record["evidence"] = prediction.labels, prediction.evidence
        yield to_json_lines(records)


def _renamed(row: Row, taken: set[str]) -> Row:
    """The input's own `labels` becomes `input_labels`."""
    renamed = {}
    for name, value in row.items():
        if name in taken:
            while name in row:
                name = f"input_{name}"
        renamed[name] = value
    return renamed
