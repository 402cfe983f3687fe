"""The benchmark scripts, on the English example in place of a benchmark."""

import json
import re
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import accuracy
import alternatives
import intervals
import modules_benefit
import numpy as np
import paper_tables
import pytest
from benchmarks.measures import best_f1, macro_f1, recall_at
from benchmarks.peers import Peers
from benchmarks.rows import SINGLE, Row, read_dataset

from nre.cli import main
from nre.training import pipeline


def test_recall_at_a_precision_and_the_best_f1():
    scores, truth = np.array([[0.9], [0.8], [0.7], [0.6], [-1]]), np.array([[1], [0], [1], [0], [1]]) > 0
    assert [recall_at(scores, truth, level) for level in (1, 0.6, 0.1)] == [1 / 3, 2 / 3, 2 / 3]
    assert best_f1(scores, truth) == pytest.approx(2 / 3)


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


def test_accuracy_agrees_with_eval(arguments, capsys):
    accuracy.main([*arguments, "--rows", "semeval-500", "--draws", "0"])
    cells = capsys.readouterr().out.splitlines()[1].split()
    folder = Path(arguments[0])
    main(["eval", str(folder / "semeval-500_0" / "model"), str(folder / "semeval" / "test.jsonl"), "--json"])
    found = json.loads(capsys.readouterr().out)
    for side, own in (("regex", cells[1:4]), ("model", cells[-3:])):
        assert " ".join(own) == "{precision:.3f} / {recall:.3f}".format(**found[side])


def test_the_alternatives_start_from_the_regex_and_learn(arguments, capsys):
    alternatives.main([*arguments, "--rows", "semeval-500", "--methods", "labels", "hits", "nre"])
    cells = capsys.readouterr().out.splitlines()[1].split()
    regex, *others = map(float, cells[1::3])
    assert cells[3] == "0.412" and len(others) == 3 and min(others) > regex


def test_the_modules_are_measured_at_the_models_own_precision(arguments, capsys):
    accuracy.main([*arguments, "--rows", "semeval-500", "--draws", "0"])
    precision, _, recall = capsys.readouterr().out.split()[-3:]
    modules_benefit.main([*arguments, "--rows", "semeval-500"])
    at, without, whole = capsys.readouterr().out.split()[-3:]
    assert at == precision and float(whole) >= float(recall) and float(without) > 0


def test_a_peer_sees_only_the_drawn_labels(arguments):
    data, row = read_dataset(Path(arguments[0]) / "semeval"), Row("semeval", 40, SINGLE)
    drawn = row.drawn(data, 0)
    blind = replace(data, train=[x if x in drawn else replace(x, labels=()) for x in data.train])
    for peer in (Peers.labels_alone, Peers.hits_and_labels):
        assert (peer(Peers(row, data, 0)) == peer(Peers(row, blind, 0))).all()


def test_intervals_are_counted_apart_from_fits_without_one():
    fits = [[(0.9, (0.8, 1)), (0.5, (0.6, 0.7))], [(0.8, (0.8, 1)), (0.8, (0.6, 0.7))], []]
    assert intervals.tally(fits) == ["2 of 2", "0 of 2", "1"]


def test_intervals_are_those_of_quick_fits(arguments, capsys):
    intervals.main([arguments[0], "--sets", "semeval", "--draws", "1"])
    fit, *_, total = capsys.readouterr().out.splitlines()
    figures = np.array(re.findall(r"\d\.\d{3}", fit), dtype=float).reshape(2, 3)
    held = [f"{int(low <= real <= high)} of 1" for real, low, high in figures]
    assert total.split() == " ".join(["all", *held, "0"]).split()


def test_the_papers_table_starts_from_the_regex(arguments, capsys, monkeypatch):
    monkeypatch.setattr(
        paper_tables, "sequence_model_scores", partial(paper_tables.sequence_model_scores, steps=2)
    )
    paper_tables.main(
        [*arguments, "--tables", "mixes", "--sets", "semeval", "--mixes", "sequence", "", "PNA"]
    )
    rows = [line.split()[-4:] for line in capsys.readouterr().out.splitlines()[2:]]
    regex, *_, symbolic, _ = rows
    assert len(rows) == 6 and regex == symbolic and regex[:3] == ["0.913", "/", "0.412"]
