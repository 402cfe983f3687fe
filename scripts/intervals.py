"""How often the 90% intervals that a fit prints hold the figure of the test split.

Each draw is a `--fast` fit at the default precision, on a new subset of the training texts with new labels.
All of the rules' labels are scored, as in the fit's summary. The test figure has a sampling error of its own,
which counts against the intervals.
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.measures import precision_recall
from benchmarks.rows import ROWS, Dataset, Row, read_dataset

from nre.model.model import Model
from nre.review.comparison import align
from nre.training.options import FitOptions

SETS = {row.dataset: row.options.single_label for row in ROWS.values()}
# A figure of the test split, and the interval that the fit printed for it.
Outcome = tuple[float, tuple[float, float]]


def outcomes(model: Model, data: Dataset) -> list[Outcome]:
    """Of precision and of recall. There are none if the fit gave no estimate."""
    if (estimate := model.summary.estimate) is None:
        return []
    precision, recall = precision_recall(data.table(model.predict(data.test_texts)), data.table(data.test))
    return [(precision, estimate.precision_interval), (recall, estimate.recall_interval)]


def tally(fits: Sequence[list[Outcome]]) -> list[str]:
    estimated = [fit for fit in fits if fit]
    held = [sum(low <= real <= high for real, (low, high) in (fit[x] for fit in estimated)) for x in (0, 1)]
    return [*(f"{count} of {len(estimated)}" for count in held), str(len(fits) - len(estimated))]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="holds a folder for each data set")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--draws", type=int, default=4, help="fits for each set")
    parser.add_argument("--texts", type=int, default=1000, help="training texts for each fit")
    parser.add_argument("--labels", type=int, default=200, help="how many of them are labelled")
    options = parser.parse_args(arguments)
    fits: dict[str, list[list[Outcome]]] = {name: [] for name in options.sets}
    for name in options.sets:
        data = read_dataset(options.data / name)
        for draw in range(options.draws):
            train = random.Random(draw).sample(data.train, min(options.texts, len(data.train)))
            row = Row(name, options.labels, FitOptions(single_label=SETS[name], fast=True, seed=draw))
            fits[name].append(outcomes(row.fit(replace(data, train=train), draw), data))
            cells = (f"{real:.3f} ({low:.3f}-{high:.3f})" for real, (low, high) in fits[name][-1])
            print(f"{name}, draw {draw}:", ", ".join(cells) or "no estimate", flush=True)
    fits["all"] = [fit for own in fits.values() for fit in own]
    rows = [[name, *tally(own)] for name, own in fits.items()]
    print(align([["set", "precision held", "recall held", "no estimate"], *rows]))


if __name__ == "__main__":
    main()
