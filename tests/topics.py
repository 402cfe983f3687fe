"""Generated texts about three topics. A rule knows one of each topic's verbs; the rest must be learned."""

import random
from dataclasses import replace

import numpy as np

from nre.data.arguments import as_rules
from nre.records import LabelledText
from nre.training.config import CorpusConfig, TrainConfig
from nre.training.options import FitOptions
from nre.training.pipeline import fit_model

VERBS = {
    "theft": ["stole", "pinched", "swiped"],
    "fraud": ["cheated", "duped", "conned"],
    "assault": ["punched", "kicked", "slapped"],
    None: ["watched", "visited", "thanked"],
}
NOUNS = {
    "theft": ["wallet", "bicycle", "purse", "laptop", "necklace"],
    "fraud": ["invoice", "lottery", "transfer", "deposit", "scheme"],
    "assault": ["bruise", "fracture", "brawl", "wound", "stitches"],
    None: ["garden", "concert", "recipe", "holiday", "museum"],
}
SETTING = "near the old station on a quiet evening while people were walking home after work in town"
FILLER = SETTING.split()
RULES = [(label, verbs[0]) for label, verbs in VERBS.items() if label]


def draw(count, seed=0, noise=0.15):
    """Texts with their labels. With the chance `noise`, a telling word is another topic's."""
    rng, topics = random.Random(seed), list(VERBS)
    items = []
    for topic in rng.choices(topics, [1, 1, 1, 2], k=count):
        verb, *nouns = (rng.choice(topics) if rng.random() < x else topic for x in (noise / 3, noise, noise))
        words = [*rng.sample(FILLER, 3), rng.choice(VERBS[verb]), *(rng.choice(NOUNS[x]) for x in nouns)]
        items.append(LabelledText(" ".join(words + rng.sample(FILLER, 5)), (topic,) if topic else ()))
    return items


def fit(items, labelled=(), rules=RULES, *, pinned=(), config=None, **options):
    """Every text counts as long, so that no encoder is needed."""
    config = replace(config or TrainConfig(), corpus=CorpusConfig(long_text_tokens=2))
    texts = [getattr(item, "text", item) for item in items]
    return fit_model(
        as_rules(rules), texts, labelled, FitOptions(fast=True, **options), pinned=pinned, config=config
    )


def measure(model, items):
    """Precision and recall."""
    said = model.predict([item.text for item in items])
    right = sum(len({*ours.labels} & {*item.labels}) for ours, item in zip(said, items, strict=True))
    return np.array(
        [right / max(sum(len(x.labels) for x in said), 1), right / sum(len(x.labels) for x in items)]
    )
