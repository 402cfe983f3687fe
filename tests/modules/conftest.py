"""Modules whose word vectors are known: all words are unrelated, but for a few pairs."""

import numpy as np
import pytest

from nre.data.arguments import as_rules
from nre.encoder.pretrained import Pretrained
from nre.encoder.transformer import Depths
from nre.encoder.word_vectors import WordVectors
from nre.exact.matcher import Matcher
from nre.modules.network import Modules
from nre.modules.soft import SoftMatcher
from nre.text.markers import Markers

WORDS = ["box", "water", "fire", "team", "storm", "the", "a", "letter", "book", "damage"]
ALIKE = {"bottle": "box", "oil": "water"}


class KnownVectors(WordVectors):
    def look_up(self, encoder, words):
        vectors = np.zeros((len(words), encoder.width), dtype=np.float32)
        for row, word in enumerate(words):
            if (known := ALIKE.get(word, word)) in WORDS:
                vectors[row, WORDS.index(known)] = 1
        return vectors


@pytest.fixture(scope="session")
def soft(tiny_encoder):
    encoder = Pretrained(tiny_encoder, []).encoder(Markers(("e1",)), Depths(1, 1)).freeze()
    return SoftMatcher(
        encoder, KnownVectors(encoder.width), Modules(encoder.width, encoder.markers.role_count, 0)
    )


@pytest.fixture(scope="session")
def match(soft):
    """The soft matches of some (label, rule) pairs in some texts."""

    def run(rules, texts, neural="PNA", soft=soft, candidates=True):
        matcher = Matcher(as_rules(rules))
        wanted = np.full((len(texts), len(matcher.labels)), candidates)
        return soft.bind(matcher.rules, neural).match(texts, matcher.run(texts), wanted)

    return run


@pytest.fixture(scope="session")
def found(match):
    """What one rule's leaves stand for in one text; None if it does not fire."""

    def run(rule, text, *args, **options):
        outcome = match([("label", rule)], [text], *args, **options).outcomes.get((0, 0))
        return [span.text for span in outcome.spans(text)] if outcome and outcome.fires else None

    return run
