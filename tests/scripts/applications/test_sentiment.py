import json
from itertools import product

import pytest
import sentiment
import torch
from applications import but_rule
from applications.command import summarise
from applications.reviews import Review, read_splits, withhold_labels
from applications.sentence_cnn import SentenceCnn
from applications.vectors import WordVectors

WORDS = [("dull", 0), ("awful", 0), ("great", 1), ("fun", 1)]
LINES = [f"{label} the {noun} is {word}" for noun, (word, label) in product(["film", "plot", "cast"], WORDS)]
LINES += ["1 dull but fun", "0 great but awful"]


@pytest.fixture
def folder(tmp_path):
    for name, copies in [("sst2.train", 10), ("sst2.dev", 1), ("sst2.test", 1)]:
        (tmp_path / name).write_text("\n".join(LINES * copies))
    for name in ("rt-polarity.all", "custrev.all"):
        (tmp_path / name).write_bytes("\r\n".join([*LINES, "1 café\x85 fun", "0 "]).encode("latin-1"))
    return tmp_path


@pytest.mark.parametrize(
    ("text", "clause"),
    [
        ("slow , but not dull", "not dull"),
        ("Slow BUT fun but long", "fun but long"),
        ("a tribute to butter", ""),
        ("an all-but-forgotten film", ""),
        ("but why ?", ""),
        ("anything but .", ""),
    ],
)
def test_but_is_a_word_between_two_clauses(text, clause):
    assert Review.parse(text, 1).after_but == clause.split()


def test_the_but_rule_has_the_papers_truth_values():
    p = torch.linspace(0, 1, 7)
    assert torch.allclose(but_rule.but_truth(p), torch.stack([(2 - p) / 2, (1 + p) / 2], 1))


def test_the_teacher_follows_the_clause_after_but():
    def network(sentences):
        return torch.tensor(
            [[0.0, 2.0 * words.count("fun") - 3.0 * words.count("dull")] for words in sentences]
        )

    reviews = [Review.parse("dull but fun", 1), Review.parse("dull and fun", 1)]
    assert but_rule.judge(network, reviews) == [False, False]
    assert but_rule.judge(network, reviews, teacher=True) == [True, False]


def test_a_sentences_logits_do_not_depend_on_its_batch():
    network = SentenceCnn(WordVectors(["a", "b"], torch.randn(2, 4))).eval()
    for words in (["a"], []):
        assert torch.allclose(network([words])[0], network([words, ["b"] * 9])[0], atol=1e-5)


def test_ten_folds_test_each_sentence_once_and_never_train_on_it(folder):
    splits = read_splits(folder, "mr")
    tested = [id(review) for split in splits for review in split.test]
    assert (len(splits), len(tested), len(set(tested))) == (10, 16, 16)
    for split in splits:
        assert sorted(map(id, split.train + split.dev + split.test)) == sorted(tested)


def test_withheld_labels_are_gone():
    labelled, unlabelled = withhold_labels([Review([str(n)], [], 1) for n in range(100)], 30, seed=0)
    assert [review.label for review in labelled + unlabelled] == [1] * 30 + [-1] * 70
    assert len({review.words[0] for review in labelled + unlabelled}) == 100


def test_the_summary_has_mean_and_spread():
    runs = [{"base": {"a": value, "b": None}} for value in (1.0, 2.0, 3.0)]
    assert summarise(runs) == {"base": {"a": 2, "a_sd": 1, "b": None, "b_sd": None}}


@pytest.mark.parametrize(
    ("options", "floor"),
    [
        ("--seeds 2 --epochs 10", 0.85),
        ("--labels 30 --epochs 15", 0.7),
        ("--labels 30 --unlabelled --epochs 15", 0.7),
        ("--dataset cr --labels 5 --unlabelled --epochs 2", 0.1),
    ],
)
def test_the_script_learns_and_prints_one_object(folder, letter_encoder, capsys, options, floor):
    assert sentiment.main([str(folder), "--json", "--encoder", letter_encoder, *options.split()]) == 0
    result = json.loads(capsys.readouterr().out)
    assert list(result) == ["base", "student", "teacher"]
    assert all(scores["accuracy"] > floor and "but_accuracy" in scores for scores in result.values()), result


def test_bad_input_is_named(folder, capsys):
    (folder / "sst2.dev").write_text("1 fine\npositive fine\n")
    assert sentiment.main([str(folder)]) == 2
    assert "sst2.dev:2:" in capsys.readouterr().err
    assert sentiment.main([str(folder / "absent")]) == 2
    assert "sst2.train" in capsys.readouterr().err
