"""How often the modules fire on paraphrases, opposites and negations of rules that they never saw."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from nre.data.arguments import as_rules
from nre.data.rule_files import read_rules
from nre.data.texts import read_texts
from nre.encoder.pretrained import Pretrained, default_encoder
from nre.encoder.transformer import Depths
from nre.exact.matcher import Matcher
from nre.modules.soft import SoftMatcher, SoftMatches
from nre.text.markers import Markers
from nre.training.config import ModulesConfig
from nre.training.modules.fit import pretrained_modules

DATA = Path(__file__).parents[1] / "data"
EXAMPLES = {"en": "relations", "zh": "crime"}


def modules_for(language: str) -> SoftMatcher:
    """On the real encoder, pretrained on an example's texts."""
    folder = DATA / EXAMPLES[language]
    rules, texts = read_rules(folder / "rules.tsv"), read_texts(folder / "texts.csv")
    pretrained = Pretrained(default_encoder(texts), texts)
    depths = Depths(word_top=pretrained.layer_count * (language == "zh"))
    encoder, config = pretrained.encoder(Markers.discover(texts), depths).freeze(), ModulesConfig()
    settings = config.beside_student.settings
    return pretrained_modules(rules, (), encoder, texts, None, settings, config, np.random.default_rng(0))


def run_rule(soft: SoftMatcher, rule: str, text: str) -> SoftMatches:
    matcher = Matcher(as_rules([("label", rule)]))
    return soft.bind(matcher.rules, "PNA").match([text], matcher.run([text]), np.ones((1, 1), dtype=bool))


def firing_rates(soft: SoftMatcher, language: str) -> dict[str, float]:
    fired = defaultdict(list)
    with (DATA / "contrasts.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            if row["language"] == language:
                outcomes = run_rule(soft, row["rule"], row["text"]).outcomes.values()
                fired[row["kind"]].append(any(outcome.fires for outcome in outcomes))
    return {kind: float(np.mean(own)) for kind, own in fired.items()}


if __name__ == "__main__":
    for code in EXAMPLES:
        rates = firing_rates(modules_for(code), code)
        print(code, ", ".join(f"{kind} {rate:.0%}" for kind, rate in rates.items()))
