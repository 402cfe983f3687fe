import random
from itertools import product
from string import ascii_lowercase

import pytest

import nre
from nre.model.drift import DriftWatch, Profile, Vocabulary

RULES = [("cat", r"\bcat\b"), ("dog", r"\bdog\b")]
WORDS = ["".join(letters) for letters in product(ascii_lowercase, "aeiou", "xyz")]


def texts(count, seed, *, words=WORDS[:100], length=12, hits=0.4, cats=0.8):
    rng = random.Random(seed)
    made = [rng.choices(words, k=rng.randint(length // 2, length * 2)) for _ in range(count)]
    pets = [["cat" if rng.random() < cats else "dog"] * (rng.random() < hits) for _ in made]
    return [" ".join(own + pet) for own, pet in zip(made, pets, strict=True)]


@pytest.fixture(scope="module")
def profile():
    return Profile.of(texts(2000, 0), lambda batch: nre.match(RULES, batch))


def signs(watch, *batches):
    for batch in batches:
        watch.add(batch, nre.match(RULES, batch))
    return [measure.name for measure in watch.drift().measures if measure.drifted]


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("hit_rate", {"hits": 0.05}),
        ("label_shares", {"cats": 0.1}),
        ("length", {"length": 40}),
        ("unknown_words", {"words": WORDS[60:160]}),
    ],
)
def test_each_measure_fires_on_its_own_change(profile, name, change):
    assert signs(DriftWatch(profile), texts(500, 1, **change)) == [name]


def test_neither_chance_nor_a_slight_change_in_many_texts_is_drift(profile):
    for seed in range(1, 100):
        assert not signs(DriftWatch(profile), texts(20 + seed, seed))
    assert not signs(DriftWatch(profile), texts(10_000, 1, hits=0.3, cats=0.7, length=15))


def test_a_few_texts_or_blank_ones_are_not_judged(profile):
    watch = DriftWatch(profile)
    assert not signs(watch, texts(19, 1, length=400), [" "] * 100)
    assert "not compared" in str(watch.drift())


def test_words_are_still_counted_when_texts_come_one_by_one(profile):
    stream = texts(100, 1) + texts(600, 2, words=WORDS[100:])
    assert signs(DriftWatch(profile), *([text] for text in stream)) == ["unknown_words"]


def test_a_window_forgets_old_texts(profile):
    watch = DriftWatch(profile, window=100)
    assert not signs(watch, texts(3000, 1))
    assert signs(watch, *(texts(50, seed, length=60) for seed in range(4))) == ["length"]


def test_rare_words_and_names_leave_no_trace_and_common_words_hide_among_others():
    common = texts(500, 0)

    def naming(name, count):
        return Vocabulary.of(common + [f"{text} {name}" for text in common[:count]] * 5)

    assert naming("quince 榲桲", 9) == naming("medlar 欧楂", 9)
    assert naming("quince 榲桲", 10) != naming("medlar 欧楂", 10)
    assert naming("Quentin Marlow 王翀", 50) == naming("Ursula Penrose 李赟", 50)
    vocabulary = Vocabulary.of(common)
    assert vocabulary.unknown_share(" ".join(WORDS[:100])) == 0
    strangers = [first + second for first in WORDS[:40] for second in WORDS[-40:]]
    assert 0.08 < sum(vocabulary.unknown_share(word) == 0 for word in strangers) / len(strangers) < 0.16


def test_a_model_tells_its_own_source_from_another(model_folder, example):
    model = nre.load(model_folder)

    def drift(model, name):
        batch, watch = [row["text"] for row in example(name, "new.csv")], model.watch_drift()
        watch.add(batch, model.predict(batch))
        return watch.drift()

    assert len(drift(model, "relations").measures) == 4 and not drift(model, "relations").drifted
    assert "does not apply" in str(drift(model, "crime"))
    # Other rules hit other texts, which says nothing about the texts.
    edited = drift(model.with_rules(model.rules[:1]), "relations")
    assert [measure.name for measure in edited.measures] == ["length", "unknown_words"]


def test_a_small_batch_without_any_of_the_rare_hits_is_no_drift():
    profile = Profile.of(texts(2000, 0, hits=0.15), lambda batch: nre.match(RULES, batch))
    assert not signs(DriftWatch(profile), texts(20, 1, hits=0))
    assert signs(DriftWatch(profile), texts(200, 1, hits=0)) == ["hit_rate"]
