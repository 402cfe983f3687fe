import math
import random
import re
import zlib

import numpy as np
import pytest

from nre.data.arguments import as_rules
from nre.modules.executor import Executor, Modules
from nre.modules.find import FEATURES, RELATED, compare
from nre.modules.phrases import Phrase
from nre.modules.reading import read
from nre.text.words import word_spans, words_of

WORDS = ["ka", "lo", "mu", "ne"]
ALIKE = {"qi": "ka", "vu": "lo"}


def look_up(words):
    """Unrelated unit vectors, but for the words in ALIKE."""
    seeds = [zlib.crc32(ALIKE.get(word, word).encode()) for word in words]
    vectors = np.array([np.random.default_rng(x).normal(size=256) for x in seeds], np.float32).reshape(
        -1, 256
    )
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def reading_of(text):
    return read(text, word_spans(text), look_up(words_of(text)))


def outcome(rule, text, neural="PNA"):
    executor = Executor(as_rules([("label", rule)]), Modules(256), look_up, neural)
    return executor.run(executor.tagger(reading_of(text)), [0])[0]


def random_pattern(rng):
    parts = [rng.choice([*WORDS, "(ka|mu lo)", "[0-9]+", "<a>"]) for _ in range(rng.randint(1, 4))]
    return "".join(part + rng.choice([".*", ".{0,5}", " ", "[^,]*"]) for part in parts[:-1]) + parts[-1]


def test_with_symbolic_modules_the_executor_is_re():
    rng, fired = random.Random(0), 0
    for _ in range(400):
        positive, negative = random_pattern(rng), random_pattern(rng)
        text = " ".join(rng.choices([*WORDS, ",", "12", "<a>"], k=rng.choice([0, 5, 12, 60])))
        expected = bool(re.search(positive, text) and not re.search(negative, text))
        found = outcome(f"{positive}@@{negative}", text, "")
        assert (found.truth, found.fires) == (expected, expected), (positive, negative, text)
        fired += expected
    assert fired > 30


def test_find_features_equal_a_plain_loop():
    rng = random.Random(1)
    reading = reading_of("ka lo mu, ne 7 qi lo lo ne mu ka")
    phrases = [tuple(rng.choices(WORDS, k=size)) for size in (1, 2, 3, 2)]
    features = compare([Phrase(words, look_up(words)) for words in phrases], reading)
    for row, words in enumerate(phrases):
        for window in range(len(reading.firsts)):
            said = reading.text[slice(*reading.window_span(window))]
            assert re.fullmatch("[a-z ]+", said)
            similar = np.minimum(look_up(words) @ look_up(said.split()).T, RELATED)
            expected = {
                "weakest_word": similar.max(1).min(),
                "mean_word": similar.max(1).mean(),
                "window_used": similar.max(0).mean(),
                "length_difference": abs(len(words) - len(said.split())),
            }
            found = dict(zip(FEATURES, features[:, row, window], strict=True))
            assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("rule", "text", "needs"),
    [("ka.*mu", "qi ne mu", "P"), ("ka.{0,3}mu", "ka ne mu", "A"), ("ka.{0,3}mu", "qi ne mu", "PA")],
)
@pytest.mark.parametrize("neural", ["", "P", "N", "A", "PA"])
def test_each_letter_softens_its_own_module(rule, text, needs, neural):
    assert outcome(rule, text, neural).fires == (set(needs) <= set(neural))


def test_a_soft_veto_needs_its_letter_and_an_exact_one_is_certain():
    assert outcome("mu@@ka", "mu qi", "PA").fires
    assert not outcome("mu@@ka", "mu qi", "PNA").fires
    assert outcome("mu@@ka.*ne", "mu ka ne").truth == 0


def test_a_phrase_matches_a_span_of_another_length():
    spans = outcome("ka lo", "ne qi mu vu ne").spans("ne qi mu vu ne")
    assert [(span.text, span.pattern) for span in spans] == [("qi mu vu", "ka lo")]


@pytest.mark.parametrize(("rule", "text"), [("ka 12", "qi 13"), ("ka <a>", "qi <b>"), ("ka.*lo", "vu qi")])
def test_digits_markers_and_order_stay_exact(rule, text):
    assert not outcome(rule, text).fires


def test_truth_is_the_product_of_the_modules_answers():
    found = outcome("ka.*lo", "qi ne vu")
    assert 0.5 < found.truth == pytest.approx(math.prod(part.own_truth for part in found.positive.parts()))


def test_the_shortlist_keeps_the_rule_that_matches():
    rules = as_rules([("label", f"x{letter}.*lo") for letter in "abcdefghijklmnop"] + [("label", "ka.*lo")])
    executor = Executor(rules, Modules(256), look_up, "PNA")
    assert executor.shortlist(executor.tagger(reading_of("qi vu")), "label")[0] == 16
