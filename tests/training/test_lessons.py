import numpy as np
import pytest

from nre.data.arguments import as_rules
from nre.exact.matcher import Matcher
from nre.records import LabelledText
from nre.review.metrics import micro_counts
from nre.text.markers import FIRST_TAG
from nre.training.options import FitOptions
from nre.training.pipeline import fit_model, prepare
from nre.training.stages import Stages
from nre.training.student.decoys import Decoys
from nre.training.student.lessons import Lesson, balanced, hits_and_labels
from nre.training.student.spreading import words_decide
from nre.training.workspace import Workspace

NOBODY = np.zeros(0, dtype=int)
SPAM_RULES = [("spam", "storm"), ("mail", "letter"), ("mail", "door")]


@pytest.fixture
def workspace(tiny_encoder):
    def build(rules, texts, labelled=()):
        options = FitOptions(single_label=True, encoder=tiny_encoder)
        stages = Stages(0, 0, None, progress=False)
        return Workspace(
            *prepare(Matcher(as_rules(rules)), texts, labelled, options, stages), options, stages
        )

    return build


def messages(count, seed, *, own_words):
    """A fifth are spam. `door` is a rule for mail, and is also in some spam."""
    rng, made = np.random.default_rng(seed), []
    for _ in range(count):
        label, cue = ("spam", "storm") if rng.random() < 0.2 else ("mail", "letter")
        stem = label if own_words else "word"
        words = [f"{stem}{letter}" for letter in rng.choice(list("abcdefghijklmnopqrst"), 6)]
        words += [cue] * (rng.random() < 0.3) + ["door"] * (rng.random() < (0.4 if label == "mail" else 0.1))
        made.append(LabelledText(" ".join(words), (label,)))
    return made


@pytest.mark.parametrize("own_words", [True, False])
def test_the_words_decide_only_where_labels_have_their_own(workspace, own_words):
    made = messages(500, 0, own_words=own_words)
    assert words_decide(workspace(SPAM_RULES, [x.text for x in made], made[:60])) == own_words


def test_a_rules_mistakes_are_not_learned_where_the_words_decide(tiny_encoder):
    made, new = messages(500, 0, own_words=True), messages(300, 1, own_words=True)
    options = FitOptions(single_label=True, encoder=tiny_encoder)
    model = fit_model(as_rules(SPAM_RULES), [x.text for x in made], made[:60], options)
    assert any("door" in x.text and x.labels == ("spam",) for x in new)
    found = model.predict([x.text for x in new])
    assert micro_counts([x.labels for x in found], [x.labels for x in new], ["spam"]).f1 == 1


def test_a_hit_gives_way_to_a_more_trusted_one(workspace):
    labelled = [LabelledText(f"what {x}", ("thing" if x % 4 == 0 else "place",)) for x in range(40)]
    labelled += [LabelledText(f"who {x}", ("person",)) for x in range(4)]
    rules = [("thing", "what"), ("person", "who"), ("place", "where")]
    corpus = workspace(rules, ["what", "what and where"], labelled).corpus
    lesson = hits_and_labels(corpus, corpus.truth, NOBODY)
    taught = {corpus.texts[row]: own.tolist() for row, own in zip(lesson.rows, lesson.targets, strict=True)}
    assert "what" not in taught and taught["what and where"] == [0, 0, 1]


@pytest.mark.parametrize(("other", "has_negatives"), [((), True), (("b",), False)])
def test_unmatched_texts_are_negatives_if_labelled_ones_have_no_label(workspace, other, has_negatives):
    labelled = [LabelledText(f"text {x}", ("a",) if x < 5 else other) for x in range(30)]
    texts = [f"{word} {x}" for word in ("storm", "rain") for x in range(40)]
    corpus = workspace([("a", "storm"), ("b", "flood")], texts, labelled).corpus
    lesson = hits_and_labels(corpus, corpus.truth, corpus.calibrating)
    assert (~lesson.targets.any(1)).any() == has_negatives


def test_a_rare_label_gets_more_turns():
    targets = np.array([[1, 0]] * 17 + [[0, 1]], dtype=float)
    repeats = balanced(Lesson(np.arange(18), targets, np.arange(18) == 0, np.ones(18))).repeats
    assert repeats[0] == 1 and repeats[-1] == pytest.approx(4 * repeats[1])
    assert repeats.sum() == pytest.approx(18)


@pytest.mark.parametrize(("rule", "has_decoys"), [("</e1>.* caused .*<e2>", True), ("caused", False)])
def test_a_decoy_moves_one_marker_of_a_rule_that_names_markers(workspace, rule, has_decoys):
    texts = [f"the {x} in the box by the <e1>storm</e1> caused a <e2>flood</e2>" for x in ("storm", "flood")]
    work = workspace([("cause", rule)], texts)
    lesson = Lesson.of(work.corpus, work.corpus.known, np.full(2, 50.0))
    lesson = Decoys(work.corpus, work.tuner.tokens).added_to(lesson, np.random.default_rng(0))
    assert bool(lesson.altered) == has_decoys
    for place, decoy in lesson.altered.items():
        assert np.flatnonzero(decoy.roles >= FIRST_TAG).tolist() == [1, 10]
        assert decoy.text == work.corpus.texts[lesson.rows[place]] and not lesson.targets[place].any()
