"""The Neural Rule Engine paper's experiments: the modules alone, with no student, on all labels.

One engine is fitted for each data set, with every module neural. The mixes reuse its weights. Each row's
threshold is picked on the test split, to give the regex's precision.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from benchmarks.measures import macro_f1, precision_recall, ranked, shown, threshold_at
from benchmarks.rows import ALL, ROWS, Dataset, Row, command_line, fitted, read_dataset
from benchmarks.sequence_model import sequence_model_scores
from scipy.special import logit

from nre.data.rule_files import read_rules
from nre.exact.matcher import Matcher
from nre.model.engine import soft_rules
from nre.model.model import Model
from nre.model.soft_matching import match_softly, open_to_modules
from nre.model.teacher import Signals
from nre.modules.executor import Executor
from nre.review.comparison import align
from nre.student.views import encoder_scores
from nre.training.options import FitOptions
from nre.training.parser.stage import fit_parser
from nre.training.pipeline import prepare
from nre.training.stages import Stages

SETTINGS = {
    "semeval": ROWS["semeval-modules"],
    "cail": Row("cail", ALL, FitOptions(precision=0.94, student="none")),
}
MIXES = ["P", "N", "A", "S", "PN", "PA", "PNA", "PNAS"]


def engine_scores(
    model: Model, data: Dataset, options: FitOptions, mixes: Sequence[str]
) -> Iterator[tuple[str, np.ndarray]]:
    """The trees' truth values, as log-odds. The texts are encoded once for all rows."""
    network, texts = model.learned.network, data.test_texts
    assert network is not None
    encoded, sentences = network.encode(texts), None
    if network.reads_texts:
        sentences = encoder_scores(network, encoded, [[(0, len(text))] for text in texts])
    rules = {False: model.rules}
    if any("S" in mix for mix in mixes):
        stages = Stages(None, options.seed, None, progress=True)
        corpus, _ = prepare(data.matcher, data.train_texts, data.train, options, stages)
        rules[True] = soft_rules(model.rules, *fit_parser(corpus, options, stages))
    runs = [("pretrained only, PNA", "PNA", network.general, None)]
    for name, mix, modules, said in runs + [(f"fine-tuned, {x}", x, network.tuned, sentences) for x in mixes]:
        signals = Signals.of_rules(data.matcher, texts, single_label=model.single_label)
        executor = Executor(rules["S" in mix], modules, network.look_up, mix)
        match_softly(
            executor, network, encoded, signals, open_to_modules(said if "A" in mix else None, signals), said
        )
        # Of equal truths, an exact hit is the better.
        yield name, logit(signals.truths["soft"].astype(float).clip(0, 1 - 1e-6)) + 1e-3 * signals.hits


def table_for(name: str, data: Dataset, models: Path, mixes: Sequence[str]) -> str:
    row = SETTINGS[name]
    single_label, truth = row.options.single_label, data.table(data.test)
    model, regex = fitted(f"{name}-modules", row, data, 0, models), data.regex(single_label=single_label)
    results = {"regex": regex, "engine at its own threshold": data.table(model.predict(data.test_texts))}
    for method, logits in [
        ("sequence model", sequence_model_scores(data)),
        *engine_scores(model, data, row.options, mixes),
    ]:
        scores = ranked(logits, single_label=single_label)
        threshold = threshold_at(scores, truth, precision_recall(regex, truth)[0])
        results[method] = scores >= (threshold if threshold < np.inf else min(scores.max(), 0.5))
    cells = [
        [x, shown(given, truth), f"{macro_f1(given, truth, model.labels):.3f}"]
        for x, given in results.items()
    ]
    return align([[name, "P / R", "macro-F1"], *cells])


def unseen_rules(folder: Path, models: Path) -> str:
    """Fit on the paper's training rules, and predict with its test rules at the model's own threshold."""
    data = read_dataset(folder)
    seen, unseen = (
        replace(data, matcher=Matcher(read_rules(folder / "original" / f"rule_{x}.txt")))
        for x in ("train", "test")
    )
    model = fitted("semeval-unseen", SETTINGS["semeval"], seen, 0, models).with_rules(unseen.matcher.rules)
    truth, given = unseen.table(data.test), unseen.table(model.predict(data.test_texts))
    return (
        f"unseen rules: regex {shown(unseen.regex(single_label=True), truth)}, engine {shown(given, truth)}"
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = command_line(__doc__)
    parser.add_argument("--tables", nargs="+", choices=[*SETTINGS, "unseen"], default=[*SETTINGS, "unseen"])
    parser.add_argument("--mixes", nargs="+", default=MIXES, help="which modules are neural")
    parser.add_argument("--texts", type=int, help="use only the first so many test texts")
    options = parser.parse_args(arguments)
    for name in options.tables:
        if name == "unseen":
            print(unseen_rules(options.data / "semeval", options.models))
        else:
            data = read_dataset(options.data / name)
            print(
                table_for(name, replace(data, test=data.test[: options.texts]), options.models, options.mixes)
            )


if __name__ == "__main__":
    main()
