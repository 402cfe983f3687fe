"""Precision and recall on the test splits, at the models' own thresholds."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from benchmarks.measures import precision_recall, ranked, recall_at, shown
from benchmarks.rows import ALL, ROWS, command_line, fitted, read_dataset
from scipy.special import expit

from nre.review.comparison import align
from nre.training.calibration import calibration_error

# For a data set and its regex's precision and recall: numbers of labels, and the recall that each gives.
Curves = dict[tuple[str, tuple[float, float]], list[tuple[int, float]]]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = command_line(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--draws", nargs="+", type=int, default=[0, 1, 2], help="which draws of labels")
    parser.add_argument(
        "--plot", type=Path, help="draw recall against the number of labels (needs matplotlib)"
    )
    options = parser.parse_args(arguments)
    curves: Curves = defaultdict(list)
    table = [["row", "regex P / R", "each draw", "mean P / R", "calibration error", "student", "teacher"]]
    for name in options.rows:
        row = ROWS[name]
        data, single_label = read_dataset(options.data / row.dataset), row.options.single_label
        scored = row.columns(data)
        truth, regex = data.table(data.test)[:, scored], data.regex(single_label=single_label)[:, scored]
        figures = []
        for draw in options.draws if 0 < row.labels < ALL else [0]:
            batches = list(fitted(name, row, data, draw, options.models).verdicts(data.test_texts))
            given, student, teacher = (
                np.concatenate([getattr(batch, part) for batch in batches])
                for part in ("given", "student", "logits")
            )
            at_regex_precision = [
                recall_at(
                    ranked(x, single_label=single_label)[:, scored], truth, precision_recall(regex, truth)[0]
                )
                for x in (student, teacher)
            ]
            error = calibration_error(expit(teacher[:, scored]), truth)
            figures.append([*precision_recall(given[:, scored], truth), error, *at_regex_precision])
        precision, recall, *others = np.mean(figures, axis=0)
        if row.options.student == "auto" and not row.options.fast:
            point = min(row.labels, len(data.train)), others[-1]
            curves[row.dataset, precision_recall(regex, truth)].append(point)
        draws = ", ".join(f"{own[0]:.3f} / {own[1]:.3f}" for own in figures)
        table.append(
            [
                name,
                shown(regex, truth),
                draws,
                f"{precision:.3f} / {recall:.3f}",
                *(f"{x:.3f}" for x in others),
            ]
        )
    print(align(table))
    print("student, teacher: recall at the regex's precision, with the threshold picked on the test split")
    if options.plot:
        plot(curves, options.plot)


def plot(curves: Curves, file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for (name, (precision, recall)), points in curves.items():
        if len(points) > 1:
            (line,) = axes.plot(
                *zip(*points, strict=True), marker="o", label=f"{name}, precision {precision:.3f}"
            )
            axes.axhline(recall, color=line.get_color(), linestyle=":", label=f"{name}, regex")
    axes.set_xscale("symlog", linthresh=100)
    axes.set(
        xlabel="labelled texts", ylabel="recall at the regex's precision", xlim=(-10, 12_000), ylim=(0, 1)
    )
    axes.legend(loc="lower right", ncols=2, fontsize=8)
    figure.savefig(file, dpi=110)


if __name__ == "__main__":
    main()
