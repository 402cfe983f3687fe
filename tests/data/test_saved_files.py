"""Small files as other programs save them."""

from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest

from nre.cli import main
from nre.data.texts import read_batches, read_texts
from nre.errors import NreError

FILES = Path(__file__).parent / "files"
DATES = [{"text": "text", **dict.fromkeys(["f31", "f57", "f58", "f14"], "2024-03-15")}]
THEFTS = [
    {"id": "1", "text": "盗走手机", "label": "theft", "day": "2024-03-15"},
    {"id": "2", "text": "stole a bike", "label": "theft", "day": "2024-03-15"},
]
ROWS = {
    "big5.csv": [{"id": "1", "text": "被告人在商店竊取手機一部"}, {"id": "2", "text": "他偷走了錢包"}],
    "cp1251.csv": [{"id": "1", "text": "Верните деньги пожалуйста"}],
    "chinese-dates.xlsx": DATES,
    "empty-fill.xlsx": DATES,
    "escapes.xlsx": [{"text": "a_x000D_b"}, {"text": "size_x1080_final"}, {"text": "a\rb"}],
    "emoji.xlsx": [{"text": "hi 😀"}],
    "merged-and-long-numbers.xlsx": [
        {"text": "a", "label": "theft", "pct": "0.15", "big": "123456789012345000"},
        {"text": "b", "label": "theft", "pct": "0.3", "big": "1" + "0" * 23},
        {"text": "c", "label": "fraud", "pct": "", "big": ""},
    ],
    "old.xls": THEFTS,
    "open.ods": THEFTS,
    "nanoseconds.parquet": [{"text": "x", "ns": "2023-11-14 22:13:20.123456789"}],
    "year-10000.parquet": [{"text": "x", "far": "10000-01-01 00:00:00.000"}],
}


def rows_of(path, **options):
    return [row for batch in read_batches(path, **options) for row in batch.rows]


@pytest.mark.parametrize("name", ROWS)
def test_the_rows(name):
    assert rows_of(FILES / name) == ROWS[name]


def test_a_time_that_python_cannot_hold_inside_a_list(tmp_path):
    times = pyarrow.array([[{"at": 1}]], pyarrow.list_(pyarrow.struct({"at": pyarrow.timestamp("ns")})))
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a"], "log": times}), tmp_path / "t.parquet")
    assert rows_of(tmp_path / "t.parquet")[0]["log"] == [{"at": "1970-01-01 00:00:00.000000001"}]


def test_a_second_text_column_is_asked_about():
    with pytest.raises(NreError, match=r"'Complaint' or 'Comment'.*--text-column"):
        read_texts(FILES / "two-text-columns.csv")


def test_a_second_sheet_is_asked_about(tmp_path, capsys):
    path, rules = FILES / "two-sheets.xlsx", tmp_path / "rules.tsv"
    with pytest.raises(NreError, match=r"'Sheet', 'Feb'.*--sheet"):
        read_texts(path)
    assert read_texts(path, sheet="Feb") == ["another refund"]
    assert read_texts(path, sheet=["Sheet", "Feb"]) == ["a refund", "another refund"]
    rules.write_text("Refund\trefund\n")
    assert main(["match", str(rules), str(path), "--sheet", "Sheet", "--sheet", "Fbe"]) == 2
    assert "no sheet 'Fbe'. There are 'Sheet', 'Feb'" in capsys.readouterr().err


def test_a_hidden_sheet_and_one_of_instructions_are_left_out_with_a_notice(tmp_path, caplog):
    book = openpyxl.Workbook()
    for name in ("Read me", "Old", "Cases"):
        book.create_sheet(name).append([f"the text of {name}"])
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "t.xlsx")
    assert read_texts(tmp_path / "t.xlsx") == ["the text of Cases"]
    assert "not 'Read me', 'Old'" in caplog.text


def test_a_text_that_pandas_saved_as_a_formula(tmp_path):
    texts = ["=) thanks & <bye>", "plain", "== last =="]
    pd.DataFrame({"text": texts}).to_excel(tmp_path / "t.xlsx", index=False, engine="openpyxl")
    assert read_texts(tmp_path / "t.xlsx") == texts
