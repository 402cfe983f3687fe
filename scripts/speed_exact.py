"""Measure exact matching against a loop over precompiled `re` patterns, side by side.

    python scripts/speed_exact.py DATA_FOLDER [--texts 400000] [--small]

DATA_FOLDER holds `semeval/rules.tsv`, `semeval/train.jsonl` and `semeval/test.jsonl`. The sentences are
repeated to make up the number of texts; the matcher keeps no results from one text for another.
Times are CPU seconds, the best of seven rounds, so that other work on the machine matters little.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import accumulate, cycle, islice
from pathlib import Path

from nre.data.rule_files import read_rules
from nre.data.texts import BATCH_ROWS, read_texts
from nre.exact.matcher import Matcher
from nre.parser.rules import Rule, make_rule
from nre.parser.symbolic import split_rule

SAMPLE_CHARACTERS = 400_000

# The indices of the rules that fire on each text.
Engine = Callable[[Sequence[str]], list[list[int]]]


@dataclass(frozen=True)
class Comparison:
    """Seconds for each text. `ratio` says how many times faster the work is than its baseline."""

    work: str
    seconds: float
    baseline: str
    baseline_seconds: float

    @property
    def ratio(self) -> float:
        return self.baseline_seconds / self.seconds

    def __str__(self) -> str:
        return (
            f"{self.work}: {self.seconds * 1e6:.1f} µs a text; {self.baseline}: "
            f"{self.baseline_seconds * 1e6:.1f} µs; {self.ratio:.2f} times the speed"
        )


def re_loop(rules: Sequence[Rule]) -> Engine:
    parts = [split_rule(rule.source) for rule in rules]
    searches = [
        (index, re.compile(positive).search, re.compile(negative).search if negative else None)
        for index, (positive, negative) in enumerate(parts)
    ]
    return lambda texts: [
        [
            index
            for index, positive, negative in searches
            if positive(text) and not (negative and negative(text))
        ]
        for text in texts
    ]


def matcher(rules: Sequence[Rule]) -> Engine:
    run = Matcher(rules).run
    return lambda texts: [firings.fired for firings in run(texts)]


def hyperscan_scan(rules: Sequence[Rule]) -> Engine:
    import hyperscan

    parts = {
        2 * index + side: part.encode()
        for index, rule in enumerate(rules)
        for side, part in enumerate(split_rule(rule.source))
        if part
    }
    database = hyperscan.Database()
    database.compile(list(parts.values()), list(parts), len(parts), hyperscan.HS_FLAG_SINGLEMATCH)

    def fired(text: str) -> list[int]:
        found: set[int] = set()
        database.scan(text.encode(), lambda part, *_: found.add(part))
        return sorted(part // 2 for part in found if part % 2 == 0 and part + 1 not in found)

    return lambda texts: [fired(text) for text in texts]


def seconds_per_text(engine: Engine, texts: Sequence[str]) -> float:
    start = time.process_time()
    for offset in range(0, len(texts), BATCH_ROWS):
        engine(texts[offset : offset + BATCH_ROWS])
    return (time.process_time() - start) / len(texts)


def command_seconds_per_text(rules_file: Path, texts: Sequence[str]) -> float:
    """`nre match` from start to exit, JSON Lines in and out, with spans."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "texts.jsonl"), Path(folder, "matched.jsonl")
        source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts), "utf-8")
        before = os.times()
        subprocess.run([sys.executable, "-m", "nre", "match", rules_file, source, "-o", output], check=True)
        after = os.times()
    spent = after.children_user + after.children_system - before.children_user - before.children_system
    return spent / len(texts)


def more_rules(rules: Sequence[Rule], texts: Sequence[str], count: int) -> list[Rule]:
    """The rules, and copies in which one word gives way to a rare word of the texts, which seldom fire."""
    rng = random.Random(0)
    word = re.compile(r"(?<![\\<\w])[a-z]{2,}")
    rare = sorted(w for w, times in Counter(word.findall(" ".join(texts))).items() if times <= 2)
    grown = list(rules)
    while len(grown) < count:
        rule = rng.choice(rules)
        positive, negative = split_rule(rule.source)
        if words := list(word.finditer(positive)):
            old = rng.choice(words)
            source = f"{positive[: old.start()]}{rng.choice(rare)}{positive[old.end() :]}@@{negative}"
            grown.append(make_rule(len(grown) + 1, rule.label, source))
    return grown


def measure(data: Path, count: int = 400_000) -> list[Comparison]:
    """The `re` loop is timed over the distinct sentences, and every engine is checked against it."""
    rules_file = data / "semeval" / "rules.tsv"
    rules = read_rules(rules_file)
    distinct = [
        text for split in ("train", "test") for text in read_texts(data / "semeval" / f"{split}.jsonl")
    ]
    distinct = distinct[:count]
    texts = list(islice(cycle(distinct), count))
    loop, baseline = re_loop(rules), f"the re loop on {len(distinct):,} texts"
    expected = loop(distinct)
    engines = {"Matcher in memory": matcher(rules)}
    if find_spec("hyperscan"):
        engines["Hyperscan in memory"] = hyperscan_scan(rules)
    for name, engine in engines.items():
        if engine(distinct) != expected:
            raise SystemExit(f"{name} disagrees with re.")
    command = f"nre match, {len(rules)} rules, {count:,} texts, file to file"
    pairs = [(name, baseline) for name in (command, *engines)]

    grown = more_rules(rules, distinct, 5000)
    for size in (5000, 500):
        engine = matcher(grown[:size])
        engines[f"{size:,} rules, {sum(map(bool, engine(distinct))) / len(distinct):.1%} of texts hit"] = (
            engine
        )
    *_, many, few = engines

    jobs = {name: partial(seconds_per_text, engine, texts) for name, engine in engines.items()}
    jobs[baseline] = partial(seconds_per_text, loop, distinct)
    jobs[command] = partial(command_seconds_per_text, rules_file, texts)
    rounds = [{name: job() for name, job in jobs.items()} for _ in range(7)]
    best = {name: min(times[name] for times in rounds) for name in jobs}
    return [Comparison(work, best[work], other, best[other]) for work, other in [*pairs, (many, few)]]


def against_the_loop(work: str, rules: Sequence[Rule], texts: Sequence[str]) -> Comparison:
    loop, engine = re_loop(rules), matcher(rules)
    if engine(texts) != loop(texts):
        raise SystemExit(f"{work}: the matcher disagrees with re.")
    rounds = [(seconds_per_text(engine, texts), seconds_per_text(loop, texts)) for _ in range(3)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    return Comparison(f"{work}, in memory", ours, "the re loop", theirs)


def measure_small(data: Path) -> Iterator[Comparison]:
    """Each benchmark's own rules, and one rule of two long word lists, on the first training texts."""
    rng = random.Random(0)
    for folder in sorted(path.parent for path in data.glob("*/rules.tsv")):
        texts, rules = read_texts(folder / "train.jsonl"), read_rules(folder / "rules.tsv")
        sample = texts[: bisect(list(accumulate(map(len, texts))), SAMPLE_CHARACTERS)]
        yield against_the_loop(f"{folder.name}, {len(rules)} rules", rules, sample)
        if folder.name in ("cail", "semeval"):
            words = sorted(set(re.findall("[a-z]{4,}|[\u4e00-\u9fa5]{2,3}", " ".join(texts))))
            source = ".{0,30}".join(f"({'|'.join(rng.sample(words, 5000))})" for _ in range(2))
            rule = make_rule(1, "x", source)
            yield against_the_loop(f"{folder.name}, two lists of 5,000 words", [rule], sample[:300])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("--texts", type=int, default=400_000)
    parser.add_argument("--small", action="store_true", help="time small rule sets and word lists instead")
    args = parser.parse_args()
    print(*(measure_small(args.data) if args.small else measure(args.data, args.texts)), sep="\n")


if __name__ == "__main__":
    main()
