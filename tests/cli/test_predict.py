import json
from pathlib import Path

import openpyxl
import pytest

import nre
from nre.cli import main

DATA = Path(__file__).parents[2] / "data"


@pytest.fixture
def predict(tmp_path, monkeypatch, capsys):
    def predict(*arguments):
        assert main(["predict", *map(str, arguments)]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    monkeypatch.chdir(tmp_path)
    return predict


def test_a_record_carries_the_models_id_beside_the_users_columns(predict, model, model_folder):
    Path("t.csv").write_text("text,model,model_id\nsee you,Pixel,9\n")
    (record,) = predict(model_folder, "t.csv")
    assert (record["model"], record["input_model_id"], record["model_id"]) == ("Pixel", "9", model.id)


def test_texts_unlike_the_fits_get_a_notice(predict, model_folder, caplog):
    predict(model_folder, DATA / "relations" / "new.csv")
    assert "unlike" not in caplog.text
    predict(model_folder, DATA / "crime" / "new.csv")
    assert "unlike those of the fit" in caplog.text


def test_new_rules_are_read_with_the_options_that_the_model_remembers(predict, tiny_encoder, capsys):
    model = nre.fit([("spam", "prize")], ["a PRIZE"], ignore_case=True, encoder=tiny_encoder)
    model.save("model")
    Path("new.tsv").write_text("spam\tlottery\n")
    Path("t.txt").write_text("LOTTERY\n")
    assert predict("model", "t.txt", "--rules", "new.tsv")[0]["labels"] == ["spam"]
    assert predict("model", "t.txt", "--rules", "new.tsv", "--no-ignore-case")[0]["labels"] == []
    assert main(["predict", "model", "t.txt", "--whole-words"]) == 2
    assert "add --rules" in capsys.readouterr().err


def test_a_sheet_of_the_texts_leaves_the_remembered_rule_sheets_alone(predict, tiny_encoder):
    book = openpyxl.Workbook()
    for name, rule in [("Live", "prize"), ("Trial", "refund")]:
        sheet = book.create_sheet(name)
        sheet.append(["label", "rule"])
        sheet.append(["spam", rule])
    book.save("rules.xlsx")
    nre.fit("rules.xlsx", ["a prize"], sheet="Live", encoder=tiny_encoder).save("model")
    texts = Path(__file__).parents[1] / "data" / "files" / "two-sheets.xlsx"
    command = ["model", texts, "--rules", "rules.xlsx", "--sheet", "Feb"]
    assert predict(*command)[0]["labels"] == []
    assert predict(*command, "--sheet", "Trial")[0]["labels"] == ["spam"]


def test_a_phrase_sheet_binds_the_model(predict, chinese_model):
    chinese_model.save("model")
    Path("rules.tsv").write_text("盗窃\t盗走\n", "utf-8")
    Path("t.txt").write_text("他顺走了手机\n", "utf-8")
    for keep in ("yes", "no"):
        Path("phrases.csv").write_text(f"phrase,stand-in,keep\n盗走,顺走,{keep}\n", "utf-8")
        (record,) = predict("model", "t.txt", "--rules", "rules.tsv", "--phrases", "phrases.csv")
        soft = [span["text"] for x in record["evidence"] if x["kind"] == "soft" for span in x["spans"]]
        assert ("顺走" in soft) == (keep == "yes")
