import random
from itertools import pairwise

from nre.text.markers import AFTER, BETWEEN, FIRST_TAG, OUTSIDE, Markers
from nre.text.passages import Layout
from nre.text.polarity import pole_words, poles_of
from nre.text.words import words_of


def test_any_common_pair_of_tags_is_a_marker():
    texts = ["<drug>x</drug> cures <ill>y</ill> <br>"] * 9 + ["<b>rare</b>"]
    assert Markers.discover(texts).tags == ("drug", "ill")


def test_lifting_markers_keeps_offsets():
    text = "a <y>b</y> c <x>d</x> e <z>"
    plain, roles = Markers(("x", "y")).lift(text)
    assert plain == "a    b     c    d     e <z>"
    assert [roles[text.index(word)] for word in "abcde"] == [
        OUTSIDE,
        FIRST_TAG + 1,
        BETWEEN,
        FIRST_TAG,
        AFTER,
    ]


def test_words():
    assert words_of("嫌疑人进入室内, don't pay 300元") == [
        "嫌疑人",
        "进入",
        "室内",
        "don't",
        "pay",
        "300",
        "元",
    ]


def test_no_word_is_its_own_opposite():
    poles = pole_words()
    assert len(poles) % 2 == 0
    assert not any(set(one) & set(other) for one, other in zip(poles[::2], poles[1::2], strict=True))


def test_a_compound_has_the_poles_of_its_part():
    assert poles_of("价格上涨") == poles_of("上涨") != ()


def test_passages_cover_a_long_text_without_gaps():
    rng = random.Random(0)
    for _ in range(50):
        text = "".join(
            rng.choices("甲乙。. ", weights=[40, 40, rng.randrange(3), 1, 5], k=rng.randint(201, 900))
        )
        whole, *parts = Layout(Markers(), 50).passages(text)
        assert whole == (0, len(text)) == (parts[0][0], parts[-1][1])
        assert all(before[1] == after[0] for before, after in pairwise(parts))
        assert all(0 < end - start <= 100 for start, end in parts)
