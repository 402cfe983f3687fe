import copy
import json
import math
import random
import re
from dataclasses import replace

import numpy as np
import pytest
import torch

from nre.modules.book import Book, Entry, StandIn
from nre.modules.network import Modules
from nre.modules.settings import Settings
from nre.modules.similarity import FEATURES, RELATED, Similarity
from nre.modules.soft import SoftMatcher

WORDS = ["box", "water", "fire", "team"]


def random_pattern(rng):
    parts = [rng.choice([*WORDS, "(box|fire water)", "[0-9]+", "<a>"]) for _ in range(rng.randint(1, 4))]
    return "".join(part + rng.choice([".*", ".{0,7}", " ", "[^,]*"]) for part in parts[:-1]) + parts[-1]


def random_texts(rng, words, count):
    return [" ".join(rng.choices(words, k=rng.choice([0, 5, 12, 60]))) for _ in range(count)]


def with_random_layers(soft, states="embeddings"):
    modules, generator = copy.deepcopy(soft.modules), torch.Generator().manual_seed(0)
    for scorer in (modules.find, modules.ordered):
        scorer.queries.data.normal_(std=0.5, generator=generator)
    return replace(soft, modules=modules, settings=Settings(states=states, unproven_lift=1.0))


def test_with_symbolic_modules_the_executor_is_re(match):
    rng = random.Random(0)
    parts = [(random_pattern(rng), random_pattern(rng)) for _ in range(30)]
    texts = random_texts(rng, [*WORDS, ",", "12", "<a>"], 30)
    expected = [[bool(re.search(yes, x) and not re.search(no, x)) for yes, no in parts] for x in texts]
    rules = [(str(number), "@@".join(pair)) for number, pair in enumerate(parts)]
    assert match(rules, texts, "").truth.tolist() == expected and np.sum(expected) > 50


def test_finds_prior_equals_a_plain_loop(soft):
    rng, vocabulary = random.Random(1), [*WORDS, "bottle", "oil"]
    phrases = [rng.choices(WORDS, k=size) for size in (1, 2, 3, 2)]
    weights = list(FEATURES.values())
    similarity = Similarity(phrases, soft.encoder, soft.look_up, weights, levels=False)
    for _ in range(40):
        chosen, window = rng.randrange(4), rng.choices(range(6), k=rng.randint(1, 4))
        similar = RELATED * soft.look_up(phrases[chosen]) @ soft.look_up([vocabulary[x] for x in window]).T
        covered, used, size = similar.max(1), similar.max(0), len(similar)
        expected = [
            1,
            covered.min(),
            covered.mean(),
            used.mean(),
            abs(size - len(window)),
            1 / size,
            used.min(),
        ]
        pair = np.array([chosen]), np.array([(window * 5)[:5]]), np.array([len(window)])
        assert similarity.priors(similarity.compare(vocabulary), *pair)[0] == pytest.approx(
            np.dot(weights, expected), abs=1e-5
        )


@pytest.mark.parametrize(
    ("rule", "text", "needs"),
    [
        ("box.*fire", "bottle team fire", "P"),
        ("box.{0,5}fire", "box team fire", "A"),
        ("box.{0,5}fire", "bottle team fire", "PA"),
    ],
)
@pytest.mark.parametrize("neural", ["", "P", "N", "A", "PA"])
def test_each_letter_softens_its_own_module(found, rule, text, needs, neural):
    assert bool(found(rule, text, neural)) == (set(needs) <= set(neural))


def test_a_soft_veto_needs_its_letter_and_an_exact_one_is_certain(found, match):
    assert found("fire@@box", "fire bottle", "PA") and not found("fire@@box", "fire bottle", "PNA")
    assert not match([("label", "box@@fire.*team")], ["bottle fire team"]).outcomes


@pytest.mark.parametrize(
    ("rule", "text", "spans"),
    [
        ("box water", "team bottle oil team", ["bottle oil"]),
        ("毒品交易", "他们进行毒*品*交*易", ["毒*品*交*易"]),
        ("fire damage", "the FIRE-DAMAGE", ["FIRE-DAMAGE"]),
        ("fire damage", "the firedamage", ["firedamage"]),
        ("damage", "a d.a.m.a.g.e", ["d.a.m.a.g.e"]),
        ("毒品交易", "没收毒品，交易终止", None),
        ("fire damage", "a fire. Damage followed", None),
        ("team", "STEAMED", None),
        ("box 12", "bottle 13", None),
        ("box <a>", "bottle <b>", None),
        ("box.*water", "oil bottle", None),
        ("box", "\ud800 İ bottle", ["bottle"]),
    ],
)
def test_spellings_are_soft_and_clauses_digits_markers_and_order_are_not(found, rule, text, spans):
    assert found(rule, text) == spans


def test_a_negated_match_speaks_against_its_rule(match):
    said = match([("label", "box.*water")], ["never a bottle of oil", "a bottle of oil", "not a box of oil"])
    assert (said.contrary[:, 0] > 0.5).tolist() == (said.truth[:, 0] < 0.5).tolist() == [True, False, True]


def test_truth_is_the_product_of_the_modules_answers(match):
    outcome = match([("label", "box.*water")], ["bottle team oil"]).outcomes[0, 0]
    answers = [1 / (1 + math.exp(-part.question.prior)) for part in outcome.path.positive.parts()]
    assert len(answers) == 3 and 0.5 < outcome.truth == pytest.approx(math.prod(answers), abs=1e-5)


def test_the_one_rule_of_many_that_can_match_is_tried(match):
    rules = [("label", f"x{letter}.*water") for letter in "abcdefghijklmnop"] + [("label", "box.*water")]
    assert match(rules, ["bottle oil"]).outcomes[0, 0].rule == 16


@pytest.mark.parametrize("states", ["embeddings", "trunk", "top"])
def test_a_truth_depends_on_the_rule_and_its_own_text_alone(match, soft, states):
    soft, texts = (
        with_random_layers(soft, states),
        random_texts(random.Random(2), [*WORDS, "bottle", "oil"], 12),
    )
    together = match([("a", "box.*water"), ("b", "fire")], texts, soft=soft).truth[:, 0]
    apart = [match([("other", "box.*water")], [text], soft=soft).truth.item() for text in texts]
    assert together.tolist() == pytest.approx(apart, abs=1e-4)
    # The same words at the same distance, among other words.
    one, other = match([("a", "box.*water")], ["the bottle fire oil", "a bottle team oil"], soft=soft).truth[
        :, 0
    ]
    assert abs(one - other) > 1e-3


def test_a_closed_phrase_takes_the_books_stand_ins_and_survives_saving(found, soft):
    book = Book((StandIn("盗走", "窃得", 2.0, 30), StandIn("盗走", "拿走", -1.0, 20)), closed=("盗走",))
    soft = replace(soft, book=book, modules=Modules(soft.encoder.width, soft.encoder.markers.role_count, 2))
    document, arrays = soft.state()
    for own in (soft, SoftMatcher.from_state(json.loads(json.dumps(document)), arrays, soft.encoder)):
        assert [found("盗走", f"他{x}手机", soft=own) for x in ("窃得", "拿走", "偷走")] == [
            ["窃得"],
            None,
            None,
        ]


def test_the_owners_entries_are_binding(found, match, soft):
    struck = soft.with_phrases([Entry("box water", "Bottle", False)])
    assert not found("box water", "the bottle oil", soft=struck) and found(
        "box water", "box oil", soft=struck
    )
    assert found(
        "box water", "bottle oil", soft=struck.with_phrases([Entry("box water", "bottle oil", True)])
    )

    added = with_random_layers(soft).with_phrases([Entry("盜走", "顺走", True, "theft")])
    rules = [("theft", "盗走.{0,3}手机@@归还"), ("other", "盗走")]
    texts = ["顺走了手机", "顺走了桌子上的一部手机", "没有顺走手机", "顺走手机后归还"]
    said = match(rules, texts, soft=added, candidates=False)
    assert said.accepted.tolist() == [[True, False]] + [[False, False]] * 3 and said.truth[0, 0] == 1


def test_an_entry_that_fits_no_rule_is_reported(match, soft, caplog):
    match(
        [("a", "box")],
        ["box"],
        soft=soft.with_phrases([Entry("box", "oil", True, "b"), Entry("box", "oil", True)]),
    )
    assert "the phrase 'box', so 1 of" in caplog.text


@pytest.mark.parametrize("rule", [r"\d+", "^$|x*", "[,.]"])
def test_a_rule_without_words_is_its_regex(match, rule):
    texts = ["", "12, box"]
    assert (match([("a", rule)], texts).truth[:, 0] > 0.5).tolist() == [
        bool(re.search(rule, x)) for x in texts
    ]
