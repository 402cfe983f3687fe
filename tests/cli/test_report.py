import json
import re
from pathlib import Path

import pytest

from nre.cli import main
from nre.data.output import write_rows
from nre.data.texts import read_texts

LABELLED = Path(__file__).parents[2] / "data" / "relations" / "new.csv"


@pytest.fixture
def report(model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        assert main(["report", str(model_folder), *map(str, arguments), "-o", "report.html"]) == 0
        page = Path("report.html").read_text(encoding="utf-8")
        return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])

    return run


def test_the_figures_are_what_eval_measures(report, model_folder, capsys):
    data = report(LABELLED)
    main(["eval", str(model_folder), str(LABELLED), "--json"])
    measured = json.loads(capsys.readouterr().out)
    assert data["total"]["old"].items() <= measured["regex"].items()
    assert data["total"]["new"].items() <= measured["model"].items()
    assert data["curve"]
    assert data["drift"] == []


def test_labels_may_come_from_another_file(report):
    texts = ["", "unlabelled", *read_texts(LABELLED)[:5]]
    write_rows("texts.csv", ({"id": 1, "text": text} for text in texts))
    found = report("texts.csv", "--labels", LABELLED)["rows"]
    assert [row[1] for row in found] == ["", "unlabelled", *read_texts(LABELLED)]
    assert [row[2] is None for row in found] == [True] * 2 + [False] * 60


@pytest.mark.parametrize(
    "columns", [{}, {"labels": None}, {"category": "inbox"}, {"labels": "Cause-Effect", "evidence": []}]
)
def test_without_true_labels_there_is_no_precision(report, columns):
    write_rows("texts.csv", ({"text": text} | columns for text in read_texts(LABELLED)[:8]))
    data = report("texts.csv")
    assert (len(data["rows"]), data["labelled"], data["curve"], list(data["total"])) == (8, 0, [], ["texts"])


def test_texts_that_all_have_no_label_or_are_all_hard(report):
    for columns, scored in ({"labels": "-"}, 1), ({"labels": "Cause-Effect", "picked": "hard"}, 0):
        write_rows("texts.csv", [{"text": "nothing here"} | columns])
        data = report("texts.csv")
        assert (data["labelled"], data["scored"]) == (1, scored)


def test_other_rules_can_be_tried(report):
    Path("rules.tsv").write_text("Cause-Effect\tnever seen\nPet\tcat\n")
    rules = report(LABELLED, "--rules", "rules.tsv")["rules"]
    assert [(rule["source"], rule["hits"]["given"] > 0) for rule in rules] == [
        ("never seen", False),
        ("cat", True),
    ]


def test_texts_of_another_source_are_said_to_have_drifted(report):
    drift = report(LABELLED.parents[1] / "crime" / "texts.csv")["drift"]
    assert "hit_rate" in [measure["name"] for measure in drift]


def test_bad_requests_write_nothing(model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("empty.csv").write_text("text\n")
    for arguments in (
        ["empty.csv", "-o", "report.html"],
        [LABELLED, "--label-column", "absent", "-o", "report.html"],
        [LABELLED, "--labels", "empty.csv", "-o", "empty.csv"],
    ):
        assert main(["report", str(model_folder), *map(str, arguments)]) == 2
    assert [(file.name, file.read_text()) for file in Path().iterdir()] == [("empty.csv", "text\n")]
