import json
from itertools import product

import ner
import pytest
import torch
from applications import entity_rules
from applications.bioes import Entity, TagSet, entities, invalid_transitions
from applications.conll import Sentence, read_conll, split_documents
from applications.lists import counterparts
from applications.tagger import Tagger
from applications.vectors import WordVectors

from nre.errors import NreError

DOCUMENT = "-DOCSTART- O\n\nAda I-PER\nKing I-PER\nsaw O\nRome I-LOC\n\nRome I-LOC\nis O\nold O\n\n"


@pytest.mark.parametrize("middle", [" ", "\t", " NNP I-NP "])
@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("I-PER I-PER I-LOC O", [(0, 2, "PER"), (2, 3, "LOC")]),
        ("I-PER B-PER I-PER O", [(0, 1, "PER"), (1, 3, "PER")]),
        ("B-PER B-PER I-PER O", [(0, 1, "PER"), (1, 3, "PER")]),
    ],
    ids=["IO", "IOB1", "IOB2"],
)
def test_columns_and_schemes(tmp_path, middle, tags, expected):
    lines = [f"-DOCSTART-{middle}O", "", *(f"é{middle}{tag}" for tag in tags.split())]
    (tmp_path / "f").write_bytes("\r\n".join(lines * 2).encode("utf-8-sig"))
    assert read_conll(tmp_path / "f") == [[Sentence(["é"] * 4, expected)]] * 2


@pytest.mark.parametrize(
    ("text", "message"), [("a O\nb\n", "f:2:"), ("a PER\n", "f:1:"), ("\n", "no sentences")]
)
def test_bad_files_are_refused(tmp_path, text, message):
    (tmp_path / "f").write_text(text)
    with pytest.raises(NreError, match=message):
        read_conll(tmp_path / "f")


def test_one_file_is_split_by_document():
    documents = [[Sentence([str(n)], [])] * 2 for n in range(20)]
    train, dev, test = split_documents(documents)
    assert (len(train), len(dev), len(test)) == (14, 2, 4)
    assert sorted(map(id, train + dev + test)) == sorted(map(id, documents))
    with pytest.raises(NreError, match="--dev and --test"):
        split_documents(documents[:2])


def test_the_valid_sequences_are_exactly_those_that_encode_entities():
    tags = TagSet(["LOC", "PER"])
    rule = tags.transitions
    for path in product(range(9), repeat=3):
        names = [tags.tags[tag] for tag in path]
        valid = tags.encode(entities(names), 3) == list(path)
        assert (invalid_transitions(names) == 0) == valid
        assert rule.first[path[0]] * rule.pairs[path[:2]] * rule.pairs[path[1:]] * rule.last[path[2]] == valid


def test_f1_needs_the_type_and_both_ends():
    data = entity_rules.passages([Sentence(list("abcde"), [Entity(0, 2, "PER"), Entity(3, 4, "LOC")])])
    assert entity_rules.f1([["B-PER", "E-PER", "O", "S-PER", "S-LOC"]], data) == pytest.approx(0.4)
    assert entity_rules.f1([["S-PER", "O", "O", "O", "O"]], data) == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "1. Ajax ( Holland ) 9 | 2. Real Madrid ( Spain ) 7 | 3. Roma 4",
            ["Ajax Real Roma", "Holland Spain"],
        ),
        ("Table : 1 . Ajax 2 . Roma 3 . Porto", ["Ajax Roma Porto"]),
        ("- Ajax | - Roma | - Porto", ["Ajax Roma Porto"]),
        ("They are : - Ajax - Roma - Porto", ["Ajax Roma Porto"]),
        ("1. A | 2. B | 3. C | 1. D | 2. E | 3. F", ["A B C", "D E F"]),
        ("1. Ajax | 2. Roma", []),
        ("1. Ajax | 3. Roma | 4. Porto", []),
        ("- Ajax | - Roma | Others lost | - Porto", []),
        ("- Ajax | - Roma won again | - Porto", []),
        ("- Ajax | - The Very Long Name | - Porto", []),
        ("Paris - Lyon - Nice - Rome", []),
    ],
)
def test_list_detection(text, expected):
    sentences = [sentence.split() for sentence in text.split("|")]
    assert [
        " ".join(sentences[row][word] for row, word in group) for group in counterparts(sentences)
    ] == expected


@pytest.mark.parametrize(("third", "corrected"), [("3. Barcelona", "S-ORG"), ("in Barcelona", "S-LOC")])
def test_the_list_rule_corrects_a_city_to_a_club_only_inside_the_list(third, corrected):
    tags = TagSet(["LOC", "ORG"])
    beliefs = {
        "Juventus": {"S-ORG": 0.9},
        "Arsenal": {"S-ORG": 0.9},
        "Barcelona": {"S-LOC": 0.7, "S-ORG": 0.2},
    }

    def network(sentences):
        rows = [[beliefs.get(word, {"O": 0.99}) for word in words] for words in sentences]
        return torch.tensor(
            [[[word.get(tag, 0.01) for tag in tags.tags] for word in row] for row in rows]
        ).log()

    lines = ["League table", "1. Juventus", "2. Arsenal", third, "4. Arsenal"]
    data = entity_rules.passages([Sentence(line.split(), []) for line in lines])
    assert entity_rules.predict(network, tags, data, teacher=False)[3] == ["O", "S-LOC"]
    taught = entity_rules.predict(network, tags, data, teacher=True)
    assert [row[1] for row in taught] == ["O", "S-ORG", "S-ORG", corrected, "S-ORG"]


def test_a_sentences_logits_depend_on_both_sides_and_not_on_its_batch():
    torch.manual_seed(0)
    network = Tagger(WordVectors(["a", "b", "longer"], torch.randn(3, 4)), 5).eval()
    alone = network([["a", "b"]])[0]
    assert torch.allclose(alone, network([["a", "b"], ["longer"] * 5])[0, :2], atol=1e-5)
    assert not torch.allclose(alone[0], network([["a", "a"]])[0, 0])
    assert not torch.allclose(alone[1], network([["b", "b"]])[0, 1])


@pytest.mark.parametrize("three_files", [False, True])
def test_the_script_learns_and_prints_one_object(tmp_path, letter_encoder, capsys, three_files):
    path = tmp_path / "corpus"
    path.write_text(DOCUMENT * 60 + "- O\nRome I-LOC\n\n" * 3)
    parts = ["--dev", str(path), "--test", str(path)] if three_files else []
    assert ner.main([str(path), "--json", "--epochs", "6", "--encoder", letter_encoder, *parts]) == 0
    result = json.loads(capsys.readouterr().out)
    assert list(result) == ["base", "student", "teacher"]
    assert all(scores["f1"] > 0.9 for scores in result.values())
    assert result["teacher"]["invalid_transitions"] == 0
