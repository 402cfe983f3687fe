import json
from pathlib import Path

import pytest

from nre.cli import main
from nre.data.output import write_rows
from nre.data.rule_files import write_rules
from nre.data.texts import read_labelled
from nre.model.model import Model
from nre.review.metrics import micro_counts
from nre.training import pipeline
from nre.training.options import FitOptions

EXAMPLE = Path(__file__).parents[2] / "data" / "relations"


@pytest.fixture
def labelled(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    items = read_labelled(EXAMPLE / "labelled.csv", model.labels)[:40]
    write_rows("few.csv", ({"text": item.text, "labels": list(item.labels) or "-"} for item in items))
    return items


def printed(capsys, *arguments):
    assert main([*map(str, arguments)]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("options", [[], ["--require-rule"]])
def test_predict_says_what_the_api_says(model, model_folder, labelled, capsys, options):
    records = map(json.loads, printed(capsys, "predict", model_folder, "few.csv", *options).splitlines())
    expected = model.predict([item.text for item in labelled], require_rule=bool(options))
    assert any(prediction.labels for prediction in expected)
    assert [{key: x[key] for key in ("labels", "evidence")} for x in records] == [
        x.to_dict() for x in expected
    ]


def test_predict_with_other_rules(model_folder, labelled, capsys):
    Path("new.tsv").write_text("\nPet\tzebra\n")
    Path("t.txt").write_text("A <e1>zebra</e1> met a <e2>horse</e2>.\n")
    record = json.loads(printed(capsys, "predict", model_folder, "t.txt", "--rules", "new.tsv"))
    assert [(item["label"], item["rule"]) for item in record["evidence"]] == [("Pet", 2)]


def test_predict_never_writes_over_the_model(model_folder, labelled):
    assert main(["predict", str(model_folder), "few.csv", "-o", str(model_folder / "manifest.json")]) == 2


def test_eval_puts_the_model_beside_its_rules(model, model_folder, labelled, capsys):
    write_rules("rules.tsv", model.rules)
    alone = json.loads(printed(capsys, "eval", "rules.tsv", "few.csv", "--single-label", "--json"))
    both = json.loads(printed(capsys, "eval", model_folder, "few.csv", "--json"))
    said = [prediction.labels for prediction in model.predict([item.text for item in labelled])]
    assert both["regex"] == alone["regex"]
    assert both["model"] == micro_counts(said, [item.labels for item in labelled], model.labels).to_dict()
    assert both["gained"] - both["lost"] == both["model"]["right"] - both["regex"]["right"]


def test_fit_keeps_its_checkpoints_until_the_model_is_saved(model, labelled, capsys, monkeypatch):
    calls = []

    def interrupted_once(rules, texts, true_labels, options, *, checkpoints, **_):
        calls.append((rules, texts, true_labels, options))
        if not checkpoints.exists():
            checkpoints.mkdir()
            raise KeyboardInterrupt
        return model

    monkeypatch.setattr(pipeline, "fit_model", interrupted_once)
    command = ["fit", str(EXAMPLE / "rules.tsv"), "few.csv", "--labels", "few.csv", "-o", "model"]
    command += ["--precision", "0.9", "--single-label", "--fast", "--seed", "3"]
    assert main(command) == 130
    assert not Path("model").exists()
    assert printed(capsys, *command) == f"{model.summary}\nThe model's ID is {model.id}.\n"
    options = FitOptions(precision=0.9, single_label=True, fast=True, seed=3)
    assert calls[1] == (model.rules, [item.text for item in labelled], labelled, options)
    assert Model.load("model").rules == model.rules
    assert not list(Path().glob(".*"))


def test_eval_leaves_out_texts_picked_for_being_hard(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.tsv").write_text("a\tx\n")
    Path("sheet.csv").write_text("text,labels,picked\nx,a,random\nxx,-,hard\n")
    result = json.loads(printed(capsys, "eval", "rules.tsv", "sheet.csv", "--json"))
    assert (result["texts"], result["regex"]["precision"]) == (1, 1)
