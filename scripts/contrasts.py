"""How often the pretrained modules fire on paraphrases, opposites and negations of a rule."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from nre.data.arguments import as_rules
from nre.data.rule_files import read_rules
from nre.data.texts import read_texts
from nre.exact.matcher import Matcher
from nre.modules.executor import Executor, Outcome
from nre.student.network import Network
from nre.training.modules.stages import pretrain
from nre.training.options import FitOptions
from nre.training.pipeline import prepare
from nre.training.stages import Stages
from nre.training.workspace import Workspace

DATA = Path(__file__).parents[1] / "data"
EXAMPLES = {"en": "relations", "zh": "crime"}


def pretrained_network(example: str) -> Network:
    """The real encoder, with modules pretrained on an example's texts."""
    matcher, texts = (
        Matcher(read_rules(DATA / example / "rules.tsv")),
        read_texts(DATA / example / "texts.csv"),
    )
    stages, options = Stages(None, 0, None, progress=False), FitOptions()
    corpus, network = prepare(matcher, texts, [], options, stages)
    stages.run(
        "Pretraining the modules", lambda rng: pretrain(Workspace(corpus, network, options, stages), rng)
    )
    return network


def run_rule(network: Network, rule: str, text: str) -> Outcome:
    executor = Executor(as_rules([("label", rule)]), network.general, network.look_up, "PNA")
    (reading,) = network.readings(network.encode([text]))
    return executor.run(executor.tagger(reading), [0])[0]


def firing_rates(network: Network, language: str) -> dict[str, float]:
    fired = defaultdict(list)
    with (DATA / "contrasts.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["language"] == language:
                fired[row["kind"]].append(run_rule(network, row["rule"], row["text"]).fires)
    return {kind: float(np.mean(own)) for kind, own in fired.items()}


if __name__ == "__main__":
    for code, name in EXAMPLES.items():
        rates = firing_rates(pretrained_network(name), code)
        print(code, ", ".join(f"{kind} {rate:.0%}" for kind, rate in rates.items()))
