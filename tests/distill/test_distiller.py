import math
import re
from pathlib import Path

import pytest
import torch

from nre.distill import UNLABELLED, Distiller
from nre.errors import NreError

PAGE = Path(__file__).parents[2] / "docs" / "distillation.md"
LABELS = ["other", "refund", "delivery"]
TEXTS = ["refund me", "no refund needed", "hello", "no refund, money back", "late refund"]


@pytest.fixture
def rule_file(tmp_path):
    path = tmp_path / "rules.tsv"
    path.write_text("delivery\tlate\nrefund\trefund@@no refund\nrefund\tmoney back\n")
    return path


def test_a_match_supports_a_veto_opposes_and_silence_says_nothing(rule_file):
    teacher = Distiller(rule_file, labels=LABELS, confidence=math.inf).teacher(torch.zeros(5, 3), TEXTS)
    expected = [[0, 1, 0], [0.5, 0, 0.5], [1 / 3] * 3, [0, 1, 0], [0, 0.5, 0.5]]
    assert torch.allclose(teacher.exp(), torch.tensor(expected))


def test_with_several_labels_a_rule_moves_only_its_own(rule_file):
    teacher = Distiller(rule_file, labels=LABELS, multi_label=True).teacher(torch.zeros(5, 3), TEXTS)
    assert teacher.tolist() == [[0, 6, 0], [0, -6, 0], [0, 0, 0], [0, 6, 0], [0, 6, 6]]


def test_each_rule_has_its_own_confidence(rule_file):
    distiller = Distiller(
        rule_file, lambda texts: [[1, 0, 1]], labels=LABELS, confidence=[1, 0.5], strength=2
    )
    expected = torch.tensor([[-2.0, -1, -2]]).log_softmax(-1)
    assert torch.allclose(distiller.teacher(torch.zeros(1, 3), ["refund"]), expected)


def test_an_unlabelled_row_of_a_matrix_learns_from_the_rules_alone(rule_file):
    logits = torch.zeros(2, 3, requires_grad=True)
    targets = torch.tensor([[1, 0, 0], [UNLABELLED] * 3])
    Distiller(rule_file, labels=LABELS, multi_label=True).loss(
        logits, ["hi", "late"], targets, epoch=5
    ).backward()
    assert logits.grad.round(decimals=5).sign().tolist() == [[-1, 1, 1], [0, 0, -1]]


def test_mistakes_are_named(rule_file):
    with pytest.raises(NreError, match=r"rules\.tsv:1: the label 'delivery'"):
        Distiller(rule_file, labels=["refund"])
    with pytest.raises(NreError, match="separate arguments"):
        Distiller([rule_file])
    with pytest.raises(NreError, match=r"Rule 1 .* need \[1, 2\]"):
        Distiller(rule_file, labels=LABELS).teacher(torch.zeros(1, 2), ["late"])
    with pytest.raises(NreError, match="list of strings"):
        Distiller(rule_file, labels=LABELS).teacher(torch.zeros(1, 3), torch.zeros(1, 5))


def test_the_manuals_examples_teach_a_model_from_unlabelled_texts(tmp_path, monkeypatch):
    page = PAGE.read_text(encoding="utf-8")
    (tmp_path / "rules.tsv").write_text(re.search(r"```tsv\n(.*?)```", page, re.DOTALL)[1])
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    names = {}
    by_file, by_function = re.findall(r"```python\n(.*?)```", page, re.DOTALL)

    exec(by_file, names)
    assert names["targets"].tolist() == [0, 1, UNLABELLED, UNLABELLED]
    assert names["student"].argmax(-1).tolist() == [0, 1, 0, 1]
    assert (names["student"].softmax(-1).amax(-1) > 0.95).all()

    exec(by_function, names)
    assert names["teacher"].exp().tolist() == [[0, 1], [0.5, 0.5]]
