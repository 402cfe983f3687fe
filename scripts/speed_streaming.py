"""Measure the command's start-up time, and its rate and peak memory as the input grows.

    python scripts/speed_streaming.py RULES|MODEL TEXTS [--rows 100 100000 1000000]

A rule file is run with `match` and a model with `predict`. The texts are repeated to make up the rows.
Times are CPU seconds, so that other work on the machine matters little. Needs Linux.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from nre.data.output import write_rows
from nre.data.texts import read_texts

# A child's peak memory counts that of the process which started it, so a small one starts it.
LAUNCHER = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def measure_python(*arguments: object) -> tuple[float, float]:
    """CPU seconds and peak megabytes of one run of Python, on one thread."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    status, seconds, megabytes = map(float, done.stdout.split())
    # 1 is a finding, such as lint's, unless it comes with a traceback.
    if status not in (0, 1) or "Traceback" in done.stderr:
        raise SystemExit(f"Failed: {' '.join(command[3:])}\n{done.stderr}")
    return seconds, megabytes


def measure(*arguments: object) -> tuple[float, float]:
    return measure_python("-m", "nre", *arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("subject", type=Path)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 100_000, 1_000_000])
    args = parser.parse_args()
    command = "predict" if args.subject.is_dir() else "match"
    texts = read_texts(args.texts)
    print(f"nre --help: {statistics.median(measure('--help')[0] for _ in range(5)):.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        given, output = Path(scratch, "texts.jsonl"), Path(scratch, "out.jsonl")
        for rows in args.rows:
            write_rows(given, ({"text": text} for text in islice(cycle(texts), rows)))
            seconds, megabytes = measure(command, args.subject, given, "-o", output)
            print(f"{command}, {rows:,} rows: {seconds:.2f} s, {rows / seconds:,.0f}/s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
