"""Input rows joined with their predictions, as JSON Lines."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from nre.data.cells import Row, to_json
from nre.data.texts import Batch
from nre.errors import NreError
from nre.records import Prediction

Predict = Callable[[list[str]], Sequence[Prediction]]


def predict_batch(predict: Predict, batch: Batch) -> Sequence[Prediction]:
    """An empty text gets no label, and a failing row is named by its file and line."""
    filled = [index for index, text in enumerate(batch.texts) if text]
    try:
        found = predict([batch.texts[index] for index in filled]) if filled else []
    except NreError as error:
        if (row := getattr(error, "row", None)) is None:
            raise
        raise NreError(f"{batch.origin}:{batch.lines[filled[row]]}: {error}") from None
    if len(filled) == len(batch.texts):
        return found
    by_index = dict(zip(filled, found, strict=True))
    return [by_index.get(index, Prediction([], [])) for index in range(len(batch.texts))]


def result_lines(predict: Predict, batches: Iterable[Batch], *, for_sheet: bool) -> Iterator[bytes]:
    """One chunk a batch. A JSON record always has `text`; a sheet has the text once, under its own header."""
    for batch in batches:
        adds_text = not for_sheet and batch.text_column != "text"
        taken = {"labels", "evidence", "text"} if adds_text else {"labels", "evidence"}
        lines = []
        for row, text, prediction in zip(batch.rows, batch.texts, predict_batch(predict, batch), strict=True):
            record = row if taken.isdisjoint(row) else _renamed(row, taken)
            if adds_text:
                record = {"text": text, **record}
            lines.append(to_json({**record, **prediction.to_dict()}))
        yield b"\n".join(lines) + b"\n"


def _renamed(row: Row, taken: set[str]) -> Row:
    """The input's own `labels` becomes `input_labels`."""
    renamed = {}
    for name, value in row.items():
        if name in taken:
            while name in row:
                name = f"input_{name}"
        renamed[name] = value
    return renamed
