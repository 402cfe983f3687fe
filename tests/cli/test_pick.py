import zipfile
from pathlib import Path

import pytest

from nre.cli import main
from nre.data.output import write_rows
from nre.data.texts import read_batches, read_labelled

EXAMPLE = Path(__file__).parents[2] / "data" / "relations"


def run(model_folder, *arguments):
    return main(["pick", str(model_folder), str(EXAMPLE / "new.csv"), *map(str, arguments)])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_the_filled_sheet_is_read_back_with_the_earlier_labels(model, model_folder, tmp_path, suffix):
    first, *others = read_labelled(EXAMPLE / "labelled.csv", model.labels)
    given = [{"text": "=1+1", "labels": "-"}, {"text": first.text, "labels": "Other; Cause-Effect"}]
    write_rows(tmp_path / "earlier.csv", given + [{"text": x.text, "labels": x.labels} for x in others])
    earlier = read_labelled(tmp_path / "earlier.csv", model.labels)
    sheet = tmp_path / f"sheet{suffix}"
    assert run(model_folder, "-n", 10, "--labels", tmp_path / "earlier.csv", "-o", sheet) == 0
    assert read_labelled(sheet, model.labels) == earlier

    rows = [row for batch in read_batches(sheet) for row in batch.rows]
    assert [list(row) for row in rows] == [["text", "labels", "picked"]] * (10 + len(earlier))
    write_rows(sheet, [row | {"labels": "-"} for row in rows[:10]] + rows[10:])
    new = read_labelled(sheet, model.labels)[:10]
    assert sorted((item.labels, item.random) for item in new) == [((), False)] * 5 + [((), True)] * 5


def test_a_sheet_is_never_written_over(model_folder, tmp_path, capsys):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("an afternoon's work")
    assert run(model_folder, "-o", sheet) == 2
    assert sheet.read_text() == "an afternoon's work"
    assert "may hold your labels" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [["-n", "0"], ["--seed", "-1"], ["--label-column", "labels"]])
def test_impossible_options_are_refused(model_folder, arguments):
    assert run(model_folder, *arguments) == 2


@pytest.mark.parametrize("column", ["ID", "case_no", "ticketId", "工单号", "用户id"])
def test_rules_will_do_before_there_is_a_model_and_the_ids_are_kept(tmp_path, column):
    rows = [{column: f"00{number}", "paid": "yes", "text": f"text {number}"} for number in range(50)]
    write_rows(tmp_path / "texts.csv", rows)
    arguments = [EXAMPLE / "rules.tsv", tmp_path / "texts.csv", "-n", 40, "-o", tmp_path / "sheet.xlsx"]
    assert main(["pick", *map(str, arguments)]) == 0
    picked = [row for batch in read_batches(tmp_path / "sheet.xlsx") for row in batch.rows]
    assert len(picked) == 40
    with zipfile.ZipFile(tmp_path / "sheet.xlsx") as book:
        assert b'sqref="C2:' in book.read("xl/worksheets/sheet1.xml"), "the drop-down is under `labels`"
        assert b"wrapText" in book.read("xl/styles.xml")
    for row in picked:
        assert row == {column: f"00{row['text'][5:]}", "text": row["text"], "labels": "", "picked": "random"}
