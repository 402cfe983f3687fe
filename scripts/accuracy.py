"""Precision and recall on the test splits, at the models' own thresholds.

Both are micro-averaged over (text, label) pairs. Labels that no rule names are not scored.
"""

from collections.abc import Sequence

import numpy as np
from benchmarks.measures import precision_recall, shown
from benchmarks.rows import ALL, ROWS, command_line, fitted, read_dataset

from nre.review.comparison import align


def main(arguments: Sequence[str] | None = None) -> None:
    parser = command_line(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--draws", nargs="+", type=int, default=[0, 1], help="which draws of labels")
    options = parser.parse_args(arguments)
    table = [["row", "regex P / R", "each draw", "mean P / R"]]
    for name in options.rows:
        row = ROWS[name]
        data = read_dataset(options.data / row.dataset)
        scored = row.columns(data)
        truth = data.table(data.test)[:, scored]
        regex = data.regex(single_label=row.options.single_label)[:, scored]
        # With no labels or all of them, there is nothing to draw.
        draws = options.draws if 0 < row.labels < ALL else [0]
        models = (fitted(name, row, data, draw, options.models) for draw in draws)
        given = [data.table(model.predict(data.test_texts))[:, scored] for model in models]
        mean = "{:.3f} / {:.3f}".format(*np.mean([precision_recall(own, truth) for own in given], axis=0))
        table.append([name, shown(regex, truth), ", ".join(shown(own, truth) for own in given), mean])
    print(align(table))


if __name__ == "__main__":
    main()
