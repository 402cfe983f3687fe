"""Measure the neural rule parser: agreement with the symbolic parser, and what its rewrites do on test texts.

    python scripts/parser_accuracy.py DATA_FOLDER [--sets semeval cail] [--seed 0] [--parsers FOLDER]

DATA_FOLDER holds `rules.tsv`, `train.jsonl` and `test.jsonl` in a folder for each set. If there are
`original/rule_*.txt` files, agreement is reported for each of them.
"""

import argparse
import random
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from nre.data.rule_files import read_rules
from nre.data.texts import read_labelled, read_texts
from nre.exact.matcher import Matcher
from nre.parser.rules import Rule
from nre.parser.seq2seq.parser import NeuralParser
from nre.parser.symbolic import parse_rule
from nre.records import LabelledText
from nre.training.parser.rule_samples import generate_rules
from nre.training.parser_finetuning import finetune_parser
from nre.training.parser_pretraining import DEFAULT_STEPS, generate_training_rules, pretrain_parser


def agreement(parser: NeuralParser, sources: Sequence[str]) -> str:
    same = sum(parser.parse(source) == parse_rule(source) for source in sources)
    return f"{same} of {len(sources)} ({same / len(sources):.1%})"


def precision_and_recall(rules: Sequence[Rule], labelled: Sequence[LabelledText]) -> tuple[float, float]:
    """Micro-averaged over the rules' labels. Data with one label a text is matched with one label a text."""
    matcher = Matcher(rules)
    single_label = all(len(item.labels) <= 1 for item in labelled)
    predictions = matcher.predict([item.text for item in labelled], single_label=single_label)
    true = [set(item.labels).intersection(matcher.labels) for item in labelled]
    right = sum(
        len(labels.intersection(given.labels)) for labels, given in zip(true, predictions, strict=True)
    )
    return right / max(sum(len(given.labels) for given in predictions), 1), right / max(
        sum(map(len, true)), 1
    )


def report_agreement(folder: Path, options: argparse.Namespace) -> NeuralParser:
    texts = read_texts(folder / "train.jsonl")
    saved = options.parsers and options.parsers / f"{folder.name}.npz"
    if saved and saved.exists():
        parser = NeuralParser.from_arrays(np.load(saved))
    else:
        started = time.process_time()
        parser = pretrain_parser(texts, seed=options.seed, steps=options.steps)
        print(f"{folder.name}: pretrained in {time.process_time() - started:.0f} CPU seconds", flush=True)
        if saved:
            np.savez(saved, allow_pickle=False, **parser.to_arrays())
    seen = set(generate_training_rules(texts, seed=options.seed, steps=options.steps))
    generated = generate_rules(read_texts(folder / "test.jsonl"), options.generated, seed=options.seed + 1000)
    print(
        f"  held-out generated rules: {agreement(parser, [rule for rule in generated if rule not in seen])}"
    )
    for path in sorted(folder.glob("original/rule_*.txt")) or [folder / "rules.tsv"]:
        print(f"  {path.name}: {agreement(parser, [rule.source for rule in read_rules(path)])}", flush=True)
    return parser


def report_rewrites(parser: NeuralParser, folder: Path, options: argparse.Namespace) -> None:
    """The precision asked for is the rules' own on the labelled training texts."""
    rules = read_rules(folder / "rules.tsv")
    labels = [rule.label for rule in rules]
    train, test = (read_labelled(folder / f"{split}.jsonl", labels) for split in ("train", "test"))
    print("  rules as written: precision {:.3f}, recall {:.3f}".format(*precision_and_recall(rules, test)))
    for count in options.labels:
        labelled = random.Random(options.seed).sample(train, min(count, len(train)))
        asked, started = precision_and_recall(rules, labelled)[0], time.process_time()
        rewrites = finetune_parser(parser, rules, labelled, precision=asked, seed=options.seed)
        seconds, after = time.process_time() - started, {rewrite.line: rewrite.after for rewrite in rewrites}
        rewritten = [rule.with_source(after.get(rule.line, rule.source)) for rule in rules]
        precision, recall = precision_and_recall(rewritten, test)
        print(
            f"  {len(labelled)} labels, asking {asked:.3f}: {len(rewrites)} rewrites"
            f" in {seconds:.0f} CPU seconds, precision {precision:.3f}, recall {recall:.3f}"
        )
        for rewrite in sorted(rewrites, key=lambda rewrite: -rewrite.right)[: options.show]:
            print(rewrite, flush=True)

    seen, unseen = rules[::2], rules[1::2]
    asked = precision_and_recall(seen, train)[0]
    finetune_parser(parser, seen, train, precision=asked, seed=options.seed)
    improved = [rule.with_source(parser.improve(rule.source)) for rule in unseen]
    edits = [(old.source, new.source) for old, new in zip(unseen, improved, strict=True) if old != new]
    figures = (figure for own in (unseen, improved) for figure in precision_and_recall(own, test))
    print(
        f"  tuned on every other rule, it edits {len(edits)} of the other {len(unseen)}, unchecked:", end=" "
    )
    print("{:.3f} / {:.3f} to {:.3f} / {:.3f}".format(*figures), *edits[: options.show], sep="\n    ")


def main(arguments: Sequence[str] | None = None) -> None:
    command = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    command.add_argument("data", type=Path)
    command.add_argument("--sets", nargs="+", default=["semeval", "cail"])
    command.add_argument("--seed", type=int, default=0)
    command.add_argument("--steps", type=int, default=DEFAULT_STEPS, help="pretraining steps")
    command.add_argument("--generated", type=int, default=1000, help="how many rules to generate for testing")
    command.add_argument(
        "--labels", type=int, nargs="*", default=[500, 8000], help="labelled texts to tune on"
    )
    command.add_argument("--show", type=int, default=3, help="how many rewrites to print")
    command.add_argument("--parsers", type=Path, help="keep the pretrained parsers here, and reuse them")
    options = command.parse_args(arguments)
    if options.parsers:
        options.parsers.mkdir(parents=True, exist_ok=True)
    for name in options.sets:
        parser = report_agreement(options.data / name, options)
        report_rewrites(parser, options.data / name, options)


if __name__ == "__main__":
    main()
