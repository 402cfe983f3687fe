"""Measure whether labelling the texts that `nre pick` chooses beats labelling random ones.

    python scripts/pick_benefit.py FOLDER [--pool 2000] [--count 200] [--seeds 5]

FOLDER holds rules.tsv, train.jsonl and test.jsonl. Each seed draws a pool of training texts and fits on it
without labels. Then `--count` texts, picked or random, get their true labels, and a new fit is scored on
the test texts. All fits are `--fast`. Recall at regex precision takes the best threshold on the test texts,
so it judges the scores alone; the other figures are at the fit's own threshold.
"""

import argparse
import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import precision_recall_curve

import nre
from nre.model.model import Model
from nre.records import LabelledText
from nre.review.comparison import align, compare
from nre.review.pick import pick

FIGURES = ["precision", "recall", "F1", "recall at regex precision", "estimated - real precision"]


def measure(model: Model, test: Sequence[LabelledText]) -> list[float]:
    texts, gold = [item.text for item in test], [item.labels for item in test]
    said = [[found.labels for found in judge.predict(texts)] for judge in (model.matcher, model)]
    result = compare(gold, model.labels, *said).overall
    assert result.model is not None
    truth = np.array([[label in labels for label in model.labels] for labels in gold])
    precisions, recalls, _ = precision_recall_curve(truth.ravel(), model.scores(texts).ravel())
    estimate = model.summary.estimate
    return [
        result.model.precision,
        result.model.recall,
        result.model.f1,
        recalls[precisions >= result.regex.precision].max(),
        estimate.precision - result.model.precision if estimate else np.nan,
    ]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pool", type=int, default=2000)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--encoder")
    args = parser.parse_args(argv)
    rules = nre.read_rules(args.folder / "rules.tsv")
    labels = [rule.label for rule in rules]
    train, test = (nre.read_labelled(args.folder / f"{name}.jsonl", labels) for name in ("train", "test"))

    results: dict[str, list[list[float]]] = {"random": [], "picked": []}
    for seed in range(args.seeds):
        gold = {item.text: item.labels for item in random.Random(seed).sample(train, args.pool)}
        fit = partial(nre.fit, rules, list(gold), fast=True, seed=seed, encoder=args.encoder)
        picks = pick(fit(), gold, args.count, seed=seed)
        # Both sheets share the random half, so that they differ only in what is under test.
        shared = [item.text for item in picks if item.random]
        others = random.Random(seed).sample(sorted(gold.keys() - set(shared)), args.count - len(shared))
        sheets = {
            "random": [LabelledText(text, gold[text]) for text in shared + others],
            "picked": [LabelledText(item.text, gold[item.text], item.random) for item in picks],
        }
        for name, sheet in sheets.items():
            results[name].append(measure(fit(sheet), test))
            print(f"seed {seed}, {name}:", *(f"{figure:.3f}" for figure in results[name][-1]), flush=True)

    tables = {name: np.array(rows) for name, rows in results.items()}
    tables["difference"] = tables["picked"] - tables["random"]
    rows = [
        [name, *(f"{x.mean():.3f} ± {x.std(ddof=1) / len(x) ** 0.5:.3f}" for x in table.T)]
        for name, table in tables.items()
    ]
    print(align([["mean ± standard error", *FIGURES], *rows]))


if __name__ == "__main__":
    main()
