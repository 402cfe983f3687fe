"""The Neural Rule Engine paper's experiments, and rules and labels that a fit never saw.

mixes: one engine is fitted with no student, on all labels, with every module neural. The mixes reuse its
weights. Each row's threshold is picked on the test split, to give the regex's precision.
unseen: models with a student and 500 labels, at their own thresholds.
nonsense: engines with no student, under rules whose words are replaced.
"""

import random
import string
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from benchmarks.measures import macro_f1, precision_recall, ranked, shown, threshold_at
from benchmarks.rows import ALL, ROWS, Dataset, Row, command_line, fitted, read_dataset
from benchmarks.sequence_model import sequence_model_scores

from nre.exact.matcher import Matcher
from nre.model.engine import soft_rules
from nre.model.model import Model
from nre.parser.render import to_regex
from nre.parser.rules import Rule
from nre.parser.tree import AndOrdered, Find, Node, Or, Program
from nre.review.comparison import align
from nre.student.arrays import logit
from nre.text.words import HAN, word_spans
from nre.training.config import ModulesConfig
from nre.training.modules.fit import pretrained_modules
from nre.training.options import FitOptions
from nre.training.parser_finetuning import finetune_parser
from nre.training.parser_pretraining import pretrain_parser

ALONE = {
    "semeval": ROWS["semeval-modules"],
    "cail": Row("cail", ALL, FitOptions(precision=0.94, student="none")),
}
SEQUENCE = "sequence"
MIXES = [SEQUENCE, "P", "N", "A", "S", "PN", "PA", "PNA", "PNAS"]


def engine_scores(model: Model, data: Dataset, mixes: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
    """The trees' truths, as log-odds. The texts are encoded once for all rows."""
    soft, texts, config = model.learned.soft, data.test_texts, ModulesConfig()
    assert soft is not None
    firings, trunk = data.matcher.run(texts), list(zip(*soft.read(texts, None), strict=True))
    rules = {False: model.rules}
    if any("S" in mix for mix in mixes):
        parser = pretrain_parser(data.train_texts, seed=0)
        asked = precision_recall(data.regex(single_label=model.single_label), data.table(data.test))[0]
        rules[True] = soft_rules(
            model.rules, parser, finetune_parser(parser, model.rules, data.train, precision=asked, seed=0)
        )
    settings, rng = config.beside_student.settings, np.random.default_rng(0)
    pretrained = pretrained_modules(
        model.rules, (), soft.encoder, data.train_texts, None, settings, config, rng
    )
    hits = data.regex(single_label=False)
    for name, mix, own in [
        ("pretrained only, PNA", "PNA", pretrained),
        *((f"fine-tuned, {x}", x, soft) for x in mixes),
    ]:
        truth = own.bind(rules["S" in mix], mix).match(texts, firings, np.ones_like(hits), trunk).truth
        # Of equal truths, an exact hit is the better.
        yield (
            name,
            np.where(truth > 0, logit(truth.astype(float).clip(1e-9, 1 - 1e-6)) + 1e-3 * hits, -np.inf),
        )


def mixes_table(name: str, data: Dataset, models: Path, mixes: Sequence[str]) -> list[list[str]]:
    model, truth = fitted(f"{name}-modules", ALONE[name], data, 0, models), data.table(data.test)
    regex = data.regex(single_label=model.single_label)
    results = {"regex": regex, "engine at its own threshold": data.table(model.predict(data.test_texts))}
    baseline = [("sequence model", sequence_model_scores(data))] if SEQUENCE in mixes else []
    for method, logits in [*baseline, *engine_scores(model, data, [x for x in mixes if x != SEQUENCE])]:
        scores = ranked(logits, single_label=model.single_label)
        threshold = threshold_at(scores, truth, precision_recall(regex, truth)[0])
        results[method] = scores >= (threshold if threshold < np.inf else min(scores.max(), 0.5))
    cells = [
        [x, shown(given, truth), f"{macro_f1(given, truth, model.labels):.3f}"]
        for x, given in results.items()
    ]
    return [[name, "P / R", "macro-F1"], *cells]


def under(model: Model, rules: Sequence[Rule], data: Dataset, mark: str = "") -> list[str]:
    """The regexes' and the model's figures under these rules, with `mark` added to each label's name."""
    data = replace(data, matcher=Matcher(rules))
    predictions = model.with_rules([replace(x, label=x.label + mark) for x in rules]).predict(data.test_texts)
    given = np.array([[label + mark in x.labels for label in data.matcher.labels] for x in predictions])
    truth = data.table(data.test)
    return [shown(data.regex(single_label=model.single_label), truth), shown(given, truth)]


def unseen_table(name: str, data: Dataset, models: Path, _: Sequence[str]) -> list[list[str]]:
    row, rules, labels = ROWS[f"{name}-500"], data.matcher.rules, data.matcher.labels
    seen, unseen = ([rule for rule in rules if rule.label in labels[half::2]] for half in (0, 1))
    whole = fitted(f"{name}-500", row, data, 0, models)
    train = [replace(x, labels=tuple(set(x.labels).intersection(labels[::2]))) for x in data.train]
    half = fitted(f"{name}-half", row, replace(data, matcher=Matcher(seen), train=train), 0, models)
    return [
        [name, "regex", "model"],
        ["the fitted rules, labels renamed", *under(whole, rules, data, " (new)")],
        ["unseen rules of unseen labels", *under(half, unseen, data, " (new)")],
    ]


def reworded(rules: Sequence[Rule], new_word: Callable[[str], str]) -> list[Rule]:
    def changed(node: Node) -> Node:
        if isinstance(node, AndOrdered | Or):
            return replace(node, left=changed(node.left), right=changed(node.right))
        if not isinstance(node, Find) or not node.can_go_soft:
            return node
        phrase = node.phrase
        for start, end in reversed(word_spans(phrase)):
            phrase = phrase[:start] + new_word(phrase[start:end]) + phrase[end:]
        return replace(node, phrase=phrase)

    return [rule.with_source(to_regex(Program(changed(rule.program.positive)))) for rule in rules]


def nonsense_table(name: str, data: Dataset, models: Path, _: Sequence[str]) -> list[list[str]]:
    rng, characters = random.Random(0), [chr(code) for code in range(0x4E00, 0x9FA6)]

    @cache
    def nonsense(word: str) -> str:
        return "".join(
            rng.choices(characters, k=2) if HAN.match(word) else rng.choices(string.ascii_lowercase, k=6)
        )

    rules = reworded(data.matcher.rules, nonsense)
    own = fitted(f"{name}-nonsense", ALONE[name], replace(data, matcher=Matcher(rules)), 0, models)
    real = fitted(f"{name}-modules", ALONE[name], data, 0, models)
    return [
        [name, "regex", "model"],
        ["fitted on nonsense rules", *under(own, rules, data)],
        ["fitted on the real rules, given nonsense ones", *under(real, rules, data)],
    ]


TABLES = {"mixes": mixes_table, "unseen": unseen_table, "nonsense": nonsense_table}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = command_line(__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--sets", nargs="+", choices=ALONE, default=list(ALONE))
    parser.add_argument("--mixes", nargs="+", default=MIXES, help="which modules are neural, or the baseline")
    parser.add_argument("--texts", type=int, help="use only the first so many test texts")
    options = parser.parse_args(arguments)
    for table in options.tables:
        for name in options.sets:
            data = read_dataset(options.data / name)
            data = replace(data, test=data.test[: options.texts])
            print(align(TABLES[table](name, data, options.models, options.mixes)), flush=True)


if __name__ == "__main__":
    main()
