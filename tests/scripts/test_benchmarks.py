"""The benchmark scripts, on the English example in place of a benchmark."""

import json
import shutil
from functools import partial
from pathlib import Path

import accuracy
import alternatives
import numpy as np
import paper_tables
import pytest
from benchmarks.measures import macro_f1, recall_at

from nre.training import pipeline


def test_recall_at_a_precision():
    scores, truth = np.array([[0.9], [0.8], [0.7], [0.6], [-1]]), np.array([[1], [0], [1], [0], [1]]) > 0
    assert [recall_at(scores, truth, level) for level in (1, 0.6, 0.1)] == [1 / 3, 2 / 3, 2 / 3]


def test_macro_f1_joins_directions_and_counts_a_wrong_one_as_wrong():
    truth, given = np.eye(3, dtype=bool), np.eye(3, dtype=bool)[[0, 0, 2]]
    assert macro_f1(given, truth, ["A-B", "B-A", "C-D"]) == (0.5 + 1) / 2


@pytest.fixture
def arguments(example, model_folder, tiny_encoder, tmp_path, monkeypatch):
    folder = tmp_path / "semeval"
    folder.mkdir()
    shutil.copy(Path(__file__).parents[2] / "data" / "relations" / "rules.tsv", folder)
    for split, file in (("train", "labelled.csv"), ("test", "new.csv")):
        (folder / f"{split}.jsonl").write_text(
            "".join(json.dumps(x) + "\n" for x in example("relations", file))
        )
    shutil.copytree(model_folder, tmp_path / "semeval-500_0" / "model")
    monkeypatch.setattr(pipeline, "default_encoder", lambda _: tiny_encoder)
    return [str(tmp_path), "--models", str(tmp_path)]


def test_the_scripts_agree_on_the_regex_and_on_nre(arguments, capsys, monkeypatch):
    accuracy.main([*arguments, "--rows", "semeval-500", "--draws", "0"])
    ours = capsys.readouterr().out.splitlines()[1].split()
    monkeypatch.delitem(alternatives.METHODS, "Snorkel")
    alternatives.main([*arguments, "--rows", "semeval-500"])
    theirs = capsys.readouterr().out.splitlines()[1].split()
    assert ours[1:4] == ["0.913", "/", "0.412"]
    assert (theirs[1], theirs[-1]) == (ours[3], ours[-1])


def test_the_papers_table_starts_from_the_regex(arguments, capsys, monkeypatch):
    monkeypatch.setattr(
        paper_tables, "sequence_model_scores", partial(paper_tables.sequence_model_scores, steps=2)
    )
    paper_tables.main([*arguments, "--tables", "mixes", "--sets", "semeval", "--mixes", "", "PNA"])
    rows = [line.split()[-4:] for line in capsys.readouterr().out.splitlines()[2:]]
    regex, *_, symbolic, _ = rows
    assert len(rows) == 6 and regex == symbolic and regex[:3] == ["0.913", "/", "0.412"]
