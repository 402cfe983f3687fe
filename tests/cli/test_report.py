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
        return Path("report.html").read_text(encoding="utf-8")

    return run


def rows(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["rows"]


def test_the_headline_is_what_eval_measures(report, model_folder, capsys):
    page = report(LABELLED)
    main(["eval", str(model_folder), str(LABELLED), "--json"])
    regex, model = map(json.loads(capsys.readouterr().out).get, ["regex", "model"])
    assert (
        f"finds {model['right']} of {model['true']} true labels. The regexes find {regex['right']}." in page
    )
    assert f"{model['precision']:.1%}" in page
    assert "<polyline" in page
    assert not re.search(r'(src|href)="[^#]|@import', page)


def test_labels_may_come_from_another_file(report):
    texts = ["", "unlabelled", *read_texts(LABELLED)[:5]]
    write_rows("texts.csv", ({"id": 1, "text": text} for text in texts))
    found = rows(report("texts.csv", "--labels", LABELLED))
    assert [row[1] for row in found] == ["", "unlabelled", *read_texts(LABELLED)]
    assert [row[2] is None for row in found] == [True] * 2 + [False] * 60


@pytest.mark.parametrize(
    "columns", [{}, {"labels": None}, {"category": "inbox"}, {"labels": "Cause-Effect", "evidence": []}]
)
def test_without_true_labels_there_is_no_precision(report, columns):
    write_rows("texts.csv", ({"text": text} | columns for text in read_texts(LABELLED)[:8]))
    page = report("texts.csv")
    assert "of 8 texts" in page
    assert not re.search("<h3>Precision|<polyline|<th>Precision", page)


def test_texts_that_all_have_no_label_or_are_all_hard(report):
    for columns in ({"labels": "-"}, {"labels": "Cause-Effect", "picked": "hard"}):
        write_rows("texts.csv", [{"text": "nothing here"} | columns])
        assert "Labelled: 1." in report("texts.csv")


def test_other_rules_can_be_tried(report):
    Path("rules.tsv").write_text("Cause-Effect\tnever seen\nPet\tcat\n")
    page = report(LABELLED, "--rules", "rules.tsv")
    assert "Rules: 2." in page
    assert "none of these texts: 1." in page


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
