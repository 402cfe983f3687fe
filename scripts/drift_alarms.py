"""How often the drift alarm sounds on each data set's test split, and on other data sets' texts.

    python scripts/drift_alarms.py DATA [--models FOLDER ...]

DATA holds one folder a data set, with rules.tsv, train.jsonl and test.jsonl. Each model folder is given as
DATASET=FOLDER. Without models, each data set's regexes stand in, with a profile of its training texts.
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import nre
from nre.data.results import Predict
from nre.data.texts import read_texts
from nre.exact.matcher import Matcher
from nre.model.drift import Drift, DriftWatch, Profile
from nre.records import Prediction

SIZES = (20, 50, 200)
FOREIGN_TEXTS = 300


def drift_of(profile: Profile | None, pairs: Sequence[tuple[str, Prediction]]) -> Drift:
    watch = DriftWatch(profile)
    for start in range(0, len(pairs), 512):
        watch.add(*zip(*pairs[start : start + 512], strict=True))
    return watch.drift()


def alarms(profile: Profile | None, predict: Predict, texts: list[str], draws: int) -> str:
    """The share of random batches of each size that raise the alarm, then the measures of all the texts."""
    pairs, rng = list(zip(texts, predict(texts), strict=True)), random.Random(0)
    shares = [
        sum(drift_of(profile, rng.sample(pairs, size)).drifted for _ in range(draws)) / draws
        for size in SIZES
    ]
    whole = drift_of(profile, pairs)
    measures = [f"{x.name} {x.fit:.2f}>{x.now:.2f}{'!' * x.drifted}" for x in whole.measures]
    return f"{' '.join(f'{share:4.0%}' for share in shares)} {whole.drifted!s:5}  {'  '.join(measures)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", nargs="+", default=[], metavar="DATASET=FOLDER")
    parser.add_argument("--others", nargs="*", metavar="DATASET", help="the other sources (default: all)")
    parser.add_argument("--draws", type=int, default=200, help="random batches of each size")
    args = parser.parse_args()
    tests = {file.parent.name: read_texts(file) for file in sorted(args.data.glob("*/test.jsonl"))}
    print(f"{'fit':9} {'texts':9} {' '.join(f'{size:4}' for size in SIZES)} all")
    for name, folder in [given.split("=", 1) for given in args.models] or [(name, "") for name in tests]:
        predict: Predict
        if folder:
            model = nre.load(folder)
            predict, profile = model.predict, model.origin.profile
        else:
            predict = Matcher(nre.read_rules(args.data / name / "rules.tsv")).predict
            profile = Profile.of(read_texts(args.data / name / "train.jsonl"), predict)
        for source in dict.fromkeys([name, *(tests if args.others is None else args.others)]):
            texts = tests[source] if source == name else random.Random(0).sample(tests[source], FOREIGN_TEXTS)
            print(f"{name:9} {source:9} {alarms(profile, predict, texts, args.draws)}", flush=True)


if __name__ == "__main__":
    main()
