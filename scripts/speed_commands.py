"""Measure each command, and the Python calls, on a small and a large input.

    python scripts/speed_commands.py MODEL RULES LABELLED [--rows 20 2000] [--only NAME ...]

The labelled texts are repeated, each with its own number, to make up the rows. Times are CPU seconds of
a whole process on one thread. A fit is measured only if it is named. Needs Linux.
"""

import argparse
import tempfile
from itertools import cycle, islice
from pathlib import Path

from speed_streaming import measure_python

import nre
from nre.data.output import write_rows


def jobs(model: Path, rules: Path, texts: Path, text: str, out: Path) -> dict[str, list[object]]:
    """Python's arguments for each job."""
    commands: dict[str, list[object]] = {
        "parse": [nre.read_rules(rules)[0].source],
        "lint": [rules, texts],
        "match": [rules, texts, "-o", out / "matched.jsonl"],
        "predict": [model, texts, "-o", out / "predicted.jsonl"],
        "explain": [model, text],
        "eval": [model, texts],
        "diff": [rules, model, texts],
        "pick": [model, texts, "-n", 10, "-o", out / "picked.csv"],
        "report": [model, texts, "-o", out / "report.html"],
        "suggest": [model, texts],
        "phrases": [model, texts],
        "fit": [rules, texts, "-o", out / "model"],
    }
    read = f"nre.read_texts({str(texts)!r})"
    calls = {
        "nre.match": f"nre.match({str(rules)!r}, {read})",
        "Model.predict": f"nre.load({str(model)!r}).predict({read})",
        "nre.fit": f"nre.fit({str(rules)!r}, {read})",
    }
    found: dict[str, list[object]] = {name: ["-m", "nre", name, *rest] for name, rest in commands.items()}
    found["fit-fast"] = [*found["fit"], "--fast"]
    return found | {name: ["-c", f"import nre; {call}"] for name, call in calls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("model", "rules", "labelled"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[20, 2000])
    parser.add_argument("--only", nargs="+")
    args = parser.parse_args()
    items = nre.read_labelled(args.labelled, [rule.label for rule in nre.read_rules(args.rules)])
    for count in args.rows:
        with tempfile.TemporaryDirectory() as scratch:
            texts, numbered = Path(scratch, "texts.jsonl"), enumerate(islice(cycle(items), count))
            write_rows(texts, ({"text": f"{x.text} {n}", "labels": list(x.labels)} for n, x in numbered))
            for name, job in jobs(args.model, args.rules, texts, items[0].text, Path(scratch)).items():
                if name in args.only if args.only else "fit" not in name:
                    seconds, megabytes = measure_python(*job)
                    print(f"{name}, {count:,} rows: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
