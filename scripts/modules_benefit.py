"""What soft matches add beside the student: recall with and without them, at the model's own precision.

The student's training does not depend on the modules, so one fit serves both. Both thresholds are picked on
the test split.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from benchmarks.measures import precision_recall, recall_at
from benchmarks.rows import ALL, ROWS, command_line, fitted, read_dataset

from nre.model.model import Model
from nre.review.comparison import align

FEW_LABELS = [name for name, row in ROWS.items() if 0 < row.labels < ALL]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = command_line(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=FEW_LABELS)
    options = parser.parse_args(arguments)
    table = [["row", "precision", "student and hits", "with the modules"]]
    for name in options.rows:
        row = ROWS[name]
        data = read_dataset(options.data / row.dataset)
        model, scored = fitted(name, row, data, 0, options.models), row.columns(data)
        bare = Model(model.rules, replace(model.learned, soft=None), model.summary)
        without, whole = (list(x.verdicts(data.test_texts)) for x in (bare, model))
        truth = data.table(data.test)[:, scored]
        precision = precision_recall(np.concatenate([x.given for x in whole])[:, scored], truth)[0]
        scores = (np.concatenate([x.standings for x in own])[:, scored] for own in (without, whole))
        table.append([name, f"{precision:.3f}", *(f"{recall_at(x, truth, precision):.3f}" for x in scores)])
    print(align(table))


if __name__ == "__main__":
    main()
