import json
import re
from pathlib import Path

import pytest

from nre.cli import main
from nre.data.output import write_rows

DATA = Path(__file__).parents[2] / "data" / "relations"
ROWS = [
    *[{"text": f"kitten {number}", "labels": ["pet"]} for number in range(12)],
    {"text": "kitten heels \x1b[2J", "labels": []},
    {"text": "a cat", "labels": ["pet"]},
    {"text": "a van", "labels": ["car"]},
    {"text": "nothing", "labels": []},
]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("old.tsv").write_text("car\tvan\npet\tcat\n")
    Path("new.tsv").write_text("pet\tcat\npet\tkitten\n")
    write_rows("labelled.jsonl", ROWS)
    write_rows("texts.jsonl", ({"text": row["text"]} for row in ROWS))

    def diff(*arguments, status=0):
        assert main(["diff", *map(str, arguments)]) == status
        out = capsys.readouterr().out
        return json.loads(out) if "--json" in arguments else out

    return diff


def test_changes_are_counted_by_label_and_rule(run):
    found = run("old.tsv", "new.tsv", "labelled.jsonl", "--json")
    assert (found["texts"], found["changed"]) == (16, 14) and found["old"] != found["new"]
    totals = [[own[key] for key in ("label", "old", "new", "added", "removed")] for own in found["labels"]]
    assert totals == [["pet", 1, 14, 13, 0], ["car", 1, 0, 0, 1]]
    causes = [cause for own in found["labels"] for cause in own["causes"]]
    assert [[x[key] for key in ("direction", "rule", "source", "true", "false")] for x in causes] == [
        ["added", "line 2", "kitten", 12, 1],
        ["removed", "line 1", "van", 1, 0],
    ]
    assert [(x["place"], x["true"]) for x in causes[0]["examples"]] == [
        ("labelled.jsonl:13", False),
        ("labelled.jsonl:1", True),
    ]
    # The label that the new file dropped still counts against it.
    assert (found["verdict"]["recall"]["old"], found["verdict"]["recall"]["new"]) == (2 / 14, 13 / 14)


def test_the_text_names_rules_examples_and_the_winner(run):
    out = run("old.tsv", "new.tsv", "texts.jsonl", "--labels", "labelled.jsonl")
    assert "+13 (12 true, 1 false) exact, new line 2: kitten" in out and "NEW has the better F1" in out
    assert "kitten heels \\x1b[2J" in out
    assert "better" not in run("old.tsv", "new.tsv", "texts.jsonl")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("old.tsv new.tsv labelled.jsonl --fail-if worse", 0),
        ("new.tsv old.tsv labelled.jsonl --fail-if worse", 1),
        ("new.tsv old.tsv labelled.jsonl", 0),
        ("old.tsv new.tsv labelled.jsonl --fail-if not-better", 0),
        ("old.tsv new.tsv labelled.jsonl --fail-if not-better --metric precision", 1),
        ("old.tsv new.tsv texts.jsonl --fail-if changed", 1),
        ("old.tsv old.tsv texts.jsonl --fail-if changed", 0),
        ("new.tsv old.tsv texts.jsonl --fail-if worse", 2),
        ("old.tsv new.tsv texts.jsonl -o new.tsv", 2),
    ],
)
def test_the_exit_status_can_fail_a_job(run, arguments, status):
    run(*arguments.split(), status=status)


def test_every_change_can_be_written_as_rows_or_as_the_page(run):
    run("old.tsv", "new.tsv", "labelled.jsonl", "-o", "changes.jsonl")
    rows = [json.loads(line) for line in Path("changes.jsonl").read_bytes().splitlines()]
    assert [(x["change"], x["changed_label"]) for x in rows] == [("added", "pet")] * 13 + [("removed", "car")]
    run("old.tsv", "new.tsv", "labelled.jsonl", "-o", "diff.html")
    page = Path("diff.html").read_text(encoding="utf-8")
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])
    assert data["verdict"] and "a van" in str(data["rows"])


def test_a_model_beside_its_rules_has_the_figures_of_eval(run, model, model_folder, capsys, caplog):
    found = run(DATA / "rules.tsv", model_folder, DATA / "new.csv", "--json")
    main(["eval", str(model_folder), str(DATA / "new.csv"), "--json"])
    measured = json.loads(capsys.readouterr().out)
    for name in ("precision", "recall", "f1"):
        assert found["verdict"][name]["old"] == pytest.approx(measured["regex"][name])
        assert found["verdict"][name]["new"] == pytest.approx(measured["model"][name])
    assert found["new"] == model.id and "flatter" not in caplog.text
    assert run(model_folder, model_folder, DATA / "labelled.csv", "--json")["changed"] == 0
    assert "flatter" in caplog.text
