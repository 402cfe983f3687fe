from types import SimpleNamespace

import numpy as np
import pytest

from nre.errors import NreError
from nre.records import LabelledText
from nre.review.pick import hardest, pick

# Texts of one letter each, whose score rises with their place.
TEXTS = [chr(0x4E00 + number) for number in range(400)]
SCORES = dict(zip(TEXTS, np.linspace(0.001, 0.999, len(TEXTS)), strict=True))
MODEL = SimpleNamespace(threshold=0.7, scores=lambda texts: np.array([[SCORES[text]] for text in texts]))


def doubt(text):
    return abs(SCORES[text] - MODEL.threshold)


def test_half_are_random_and_the_others_nearest_the_threshold():
    picks = pick(MODEL, [*TEXTS, *TEXTS, "", " "], 80)
    hard = [item.text for item in picks if not item.random]
    assert len({item.text for item in picks} & set(TEXTS)) == len(picks) == 80
    assert len(hard) == 40
    assert max(map(doubt, hard)) < 0.07
    assert 10 < sum(item.random for item in picks[:40]) < 30, "half a sheet must have both kinds"
    assert picks == pick(MODEL, TEXTS, 80) != pick(MODEL, TEXTS, 80, seed=1)


def test_random_texts_stay_a_uniform_sample_over_several_sheets():
    near = []
    for seed in range(100):
        labelled = []
        for _ in range(3):
            picks = pick(MODEL, TEXTS, 80, labelled, seed=seed)
            assert {item.text for item in picks if item.labels is None}.isdisjoint(x.text for x in labelled)
            labelled = [LabelledText(item.text, (), item.random) for item in picks]
        assert len(labelled) == 240
        near += [doubt(item.text) < 0.1 for item in labelled if item.random]
    assert np.mean(near) == pytest.approx(0.2, abs=0.015)


def test_a_small_sheet_first_gives_the_fit_enough_to_measure():
    assert sum(item.random for item in pick(MODEL, TEXTS, 40)) == 30
    earlier = [LabelledText(text, ()) for text in TEXTS[:30]]
    assert sum(item.random for item in pick(MODEL, TEXTS, 40, earlier)[:40]) == 20


def test_without_doubt_or_choice_every_text_is_random():
    certain = SimpleNamespace(threshold=0.5, scores=lambda texts: np.eye(len(texts), 2))
    assert [item.random for item in pick(certain, TEXTS, 80)] == [True] * 80
    assert [item.random for item in pick(MODEL, TEXTS[:50], 80)] == [True] * 50
    with pytest.raises(NreError, match="nothing to pick"):
        pick(MODEL, ["a", ""], 5, [LabelledText("a", ())])


def test_hard_texts_are_spread_over_labels_and_wordings():
    texts = ["pay 100", "Pay 200!", "send cash", "wire it", "hit him"]
    scores = np.array([[0.5, 0], [0.5, 0], [0.49, 0], [0.48, 0], [0, 0.3]])
    assert hardest(texts, scores, 0.5, 3) == ["pay 100", "hit him", "send cash"]
