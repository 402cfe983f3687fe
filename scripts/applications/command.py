"""What the two scripts share: options and the report over seeds."""

import argparse
import json
import statistics
import sys
from collections.abc import Callable, Sequence

from applications.vectors import ENCODER
from nre.errors import NreError

# model -> measure -> value; None where the test data has no case to measure
Scores = dict[str, dict[str, float | None]]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def common_options(description: str | None, *, epochs: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=positive, default=1, metavar="N", help="run seeds 0 to N-1")
    parser.add_argument("--epochs", type=positive, default=epochs, metavar="N", help=f"default {epochs}")
    parser.add_argument("--encoder", default=ENCODER, metavar="NAME", help="source of the word vectors")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def summarise(runs: Sequence[Scores]) -> Scores:
    """Each measure's mean over the runs, and its standard deviation under `<measure>_sd`."""
    summary: Scores = {model: {} for model in runs[0]}
    for model, measures in runs[0].items():
        for measure in measures:
            values = [value for run in runs if (value := run[model][measure]) is not None]
            summary[model][measure] = statistics.fmean(values) if values else None
            summary[model][f"{measure}_sd"] = statistics.stdev(values) if len(values) > 1 else None
    return summary


def report(prepare: Callable[[], Callable[[int], Scores]], options: argparse.Namespace) -> int:
    """Run the experiment that `prepare` sets up once for each seed, print it and return the exit status."""
    runs = []
    try:
        run_seed = prepare()
        for seed in range(options.seeds):
            runs.append(run_seed(seed))
            print(f"seed {seed}: {json.dumps(runs[-1])}", file=sys.stderr)
    except NreError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    summary = summarise(runs)
    if options.json:
        print(json.dumps(summary))
        return 0
    for model, values in summary.items():
        cells = (f"{name} {_cell(values[name], values[f'{name}_sd'])}" for name in runs[0][model])
        print(f"{model:8}", *cells, sep="  ")
    return 0


def _cell(mean: float | None, deviation: float | None) -> str:
    if mean is None:
        return "n/a"
    return f"{mean:.4f}" if deviation is None else f"{mean:.4f} ± {deviation:.4f}"
