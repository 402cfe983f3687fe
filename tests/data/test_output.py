import codecs
import csv
import errno
import os
import random
import stat
import tempfile

import openpyxl
import pytest

from nre.data import sheets
from nre.data.output import atomic_file, write_rows
from nre.data.texts import read_batches, read_labelled
from nre.errors import NreError

AWKWARD = [
    "=1+1",
    "'=x",
    "+86",
    "-",
    "-5",
    "@a",
    "\tx",
    "007",
    "#N/A",
    "a\r\nb\rc",
    "\x00\x1b",
    "_x0041_",
    " a ",
    "<r>&amp;</r>",
    "_x0041_x0042_",
]


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".csv", ".tsv", ".xlsx"])
def test_a_sheet_to_label_reads_back_unchanged(tmp_path, suffix):
    rng = random.Random(0)
    mixes = ["".join(rng.choices([*AWKWARD, *'",;\n😀盗'], k=4)) for _ in range(200)]
    texts = [*AWKWARD, *mixes, "盗" * 70_000, "😀\r" * 20_000]
    path = tmp_path / f"out{suffix}"
    write_rows(path, ({"text": text, "labels": ["a", "窝藏、包庇"], "picked": "hard"} for text in texts))
    labelled = read_labelled(path, ["a", "窝藏、包庇"])
    assert [item.text for item in labelled] == texts
    assert {(item.labels, item.random) for item in labelled} == {(("a", "窝藏、包庇"), False)}


def test_excel_finds_utf8_and_no_formula_in_a_csv(tmp_path):
    write_rows(tmp_path / "out.csv", [{"=head": "=1+1", "b": "-2+3", "c": -2.5, "d": "盗窃"}])
    content = (tmp_path / "out.csv").read_bytes()
    assert content.startswith(codecs.BOM_UTF8)
    rows = list(csv.reader(content.decode("utf-8-sig").splitlines()))
    assert rows == [["'=head", "b", "c", "d"], ["'=1+1", "'-2+3", "-2.5", "盗窃"]]


def test_every_workbook_cell_is_text(tmp_path):
    write_rows(tmp_path / "out.xlsx", [{"a": "=1+1", "b": "#N/A", "c": 110101199003074518}])
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(x.value, x.data_type) for x in cells] == [
        (x, "s") for x in ("=1+1", "#N/A", "110101199003074518")
    ]


def test_a_column_that_only_a_late_row_has_is_kept(tmp_path):
    write_rows(tmp_path / "out.csv", [{"text": "a"}, {"text": "b", "more": {"x": [1]}}])
    assert next(read_batches(tmp_path / "out.csv")).rows[1] == {"text": "b", "more": '{"x":[1]}'}


def test_more_rows_than_a_workbook_holds(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "XLSX_ROW_LIMIT", 2)
    with pytest.raises(NreError, match="rows at most"):
        write_rows(tmp_path / "out.xlsx", [{"text": "a"}] * 3)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), NreError)],
)
def test_a_failure_leaves_the_previous_output(tmp_path, suffix, failure, raised):
    def rows():
        yield {"text": "a"}
        raise failure

    path = tmp_path / f"out{suffix}"
    path.write_text("previous")
    with pytest.raises(raised):
        write_rows(path, rows())
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "previous"


def test_an_input_is_never_replaced(tmp_path):
    given = tmp_path / "in.csv"
    given.write_text("text\n")
    (tmp_path / "link.csv").symlink_to(given)
    os.link(given, tmp_path / "hard.csv")
    for name, inputs in [("link.csv", [given]), ("hard.csv", [None, given]), ("in.csv", [tmp_path])]:
        with pytest.raises(NreError, match="would replace"):
            write_rows(tmp_path / name, [], inputs=inputs)
    with pytest.raises(NreError, match="is a folder"):
        write_rows(tmp_path, [])
    assert given.read_text() == "text\n"


def test_no_label_and_not_labelled_stay_apart_in_a_sheet(tmp_path):
    for name in ("out.csv", "out.xlsx"):
        rows = [{"text": text, "labels": labels} for text, labels in [("a", ["x"]), ("b", []), ("c", None)]]
        write_rows(tmp_path / name, rows)
        assert [(x.text, x.labels) for x in read_labelled(tmp_path / name, ["x"])] == [
            ("a", ("x",)),
            ("b", ()),
        ]


def test_a_drop_down_list_and_a_wrapped_column(tmp_path, caplog):
    path = tmp_path / "out.xlsx"
    write_rows(path, [{"text": "a", "labels": None}], choices={"labels": ["x, y", "=z"]}, wrap=["text"])
    sheet, lists = openpyxl.load_workbook(path).worksheets
    (rule,) = sheet.data_validations.dataValidation
    assert "B2" in rule.sqref and not rule.showErrorMessage
    assert [cell.value for (cell,) in lists[rule.formula1.partition("!")[2]]] == ["x, y", "=z"]
    assert sheet["A2"].alignment.wrap_text and sheet.dimensions == "A1:B2"
    assert next(read_batches(path)).rows == [{"text": "a", "labels": ""}] and not caplog.text


@pytest.fixture(params=["can name an open file", "cannot"])
def any_system(request, monkeypatch):
    if request.param == "cannot":
        monkeypatch.setattr("nre.data.output._OPEN_FILES", "no such folder")


@pytest.mark.skipif(os.name != "posix", reason="an open file always has a name on Windows")
@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx"])
def test_texts_are_in_no_named_file_before_the_output_is_whole(tmp_path, monkeypatch, any_system, suffix):
    seen = []

    def look(value):
        seen.append(list(tmp_path.iterdir()))
        return value

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sheets, "escape_xml", look)
    write_rows(tmp_path / f"out{suffix}", map(look, [{"text": "a"}] * 3))
    assert seen and not any(seen)
    (tmp_path / "usual").touch()
    assert (tmp_path / f"out{suffix}").stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path, any_system):
    target, link = tmp_path / "out", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    with atomic_file(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == (b"new", 0o600)
