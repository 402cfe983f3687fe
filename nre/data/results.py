"""Input rows joined with their predictions, as JSON Lines."""

from collections.abc import Callable, Generator, Iterable, Sequence
from itertools import compress, count

from nre.data.cells import Row, to_json_lines
from nre.data.text_finder import COMPOSED
from nre.data.texts import TextRows
from nre.errors import NreError
from nre.records import Prediction

Predict = Callable[[list[str]], Sequence[Prediction]]


def predict_batch(predict: Predict, batch: TextRows) -> Sequence[Prediction]:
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


def result_lines(
    predict: Predict, batches: Iterable[TextRows], *, for_sheet: bool, model_id: str | None = None
) -> Generator[bytes, None, None]:
    """One chunk a batch, whose rows are used up.

    A JSON record always has `text`; a sheet has it unless a column of the input holds the same.
    """
    for batch in batches:
        adds_text = batch.text_column == COMPOSED if for_sheet else batch.text_column != "text"
        taken = {"labels", "evidence", *["text"] * adds_text, *["model_id"] * bool(model_id)}
        records = [row if taken.isdisjoint(row) else _renamed(row, taken) for row in batch.rows]
        if adds_text:
            records = [{"text": text, **record} for text, record in zip(batch.texts, records, strict=True)]
        yield to_json_lines(with_results(records, predict_batch(predict, batch), model_id))


def with_results(records: list[Row], predictions: Sequence[Prediction], model_id: str | None) -> list[Row]:
    """The output records, for `to_json`: the same `records`, each with our fields added."""
    for record, prediction in zip(records, predictions, strict=True):
        record["labels"], record["evidence"] = prediction.labels, prediction.evidence
        if model_id:
            record["model_id"] = model_id
    return records


def _renamed(row: Row, taken: set[str]) -> Row:
    """The input's own `labels` becomes `input_labels`."""
    renamed = {}
    for name, value in row.items():
        if name in taken:
            while name in row:
                name = f"input_{name}"
        renamed[name] = value
    return renamed
