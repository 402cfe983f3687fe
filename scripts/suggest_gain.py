"""Measure what the file from `nre suggest` gains on a test set, under Python's `re` alone.

    python scripts/suggest_gain.py MODEL FOLDER [--labels 500] [--draw 0] [--correlates]

FOLDER holds train.jsonl and test.jsonl. Suggestions see the training texts, and the true labels of a random
draw of them, which should be the draw that MODEL was fitted with.
"""

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from nre.data.texts import read_labelled
from nre.model.model import Model
from nre.parser.rules import Rule
from nre.parser.symbolic import split_rule
from nre.review.metrics import micro_counts
from nre.review.suggest.suggest import suggest


def by_re(rules: Sequence[Rule], texts: Sequence[str], *, single_label: bool) -> list[list[str]]:
    votes: list[Counter[str]] = [Counter() for _ in texts]
    for rule in rules:
        positive, negative = map(re.compile, split_rule(rule.source))
        for text, own in zip(texts, votes, strict=True):
            if positive.search(text) and not (negative.pattern and negative.search(text)):
                own[rule.label] += 1
    return [[label for label, _ in own.most_common(1 if single_label else None)] for own in votes]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labels", type=int, default=500)
    parser.add_argument("--draw", type=int, default=0)
    parser.add_argument("--correlates", action="store_true")
    args = parser.parse_args(argv)
    model = Model.load(args.model)
    train, test = (read_labelled(args.folder / f"{name}.jsonl", model.labels) for name in ("train", "test"))

    start = time.perf_counter()
    advice = suggest(
        model,
        [item.text for item in train],
        random.Random(args.draw).sample(train, args.labels),
        with_correlates=args.correlates,
    )
    kinds = Counter(suggestion.edit.kind for suggestion in advice.suggestions)
    print(f"{dict(kinds)} in {time.perf_counter() - start:.0f} s")
    for name, rules in (("before", model.rules), ("after", advice.rules)):
        said = by_re(rules, [item.text for item in test], single_label=model.single_label)
        counts = micro_counts(said, [item.labels for item in test], model.labels)
        print(f"{name}: {len(rules)} rules, precision {counts.precision:.3f}, recall {counts.recall:.3f}")


if __name__ == "__main__":
    main()
