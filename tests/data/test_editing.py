import codecs
import csv
import io
import random
import zipfile

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from nre.data.editing.records import edit_records
from nre.data.editing.user_file import UserFile, edit_cells
from nre.data.tables import Placement
from nre.errors import NreError


def test_edited_csv_reads_as_the_edited_rows():
    rng = random.Random(0)
    for _ in range(200):
        rows = [["".join(rng.choices('ab;"\n\r盗 ', k=rng.randrange(4))) for _ in "xyz"] for _ in range(6)]
        pieces = []
        for row in rows:
            csv.writer(out := io.StringIO(), delimiter=";", quoting=csv.QUOTE_ALL).writerow(row)
            pieces.append(out.getvalue())
        lines = [1 + len(io.StringIO("".join(pieces[:at]), newline="").readlines()) for at in range(6)]
        changed, removed = rng.sample(range(6), 2)
        changes = {lines[changed]: {1: 'new;"\n'}, lines[removed]: None}
        layout = Placement(delimiter=";", encoding="gb18030")
        edited = edit_cells("".join(pieces).encode("gb18030"), layout, changes, [{2: "last"}]).decode(
            "gb18030"
        )
        rows[changed][1] = 'new;"\n'
        expected = [*rows[:removed], *rows[removed + 1 :], ["", "", "last"]]
        assert list(csv.reader(io.StringIO(edited, newline=""), delimiter=";")) == expected
        assert all(piece in edited for at, piece in enumerate(pieces) if at not in (changed, removed))


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be"), (b"", "big5")],
)
def test_encoding_and_line_endings_stay(mark, encoding):
    layout = Placement(delimiter="\t", quoted=False, encoding=encoding)
    old = mark + '# "note"\r\n甲\t"a\tkept'.encode(encoding)
    new = edit_cells(old, layout, {2: {1: '"b'}}, [{0: "乙", 1: "c"}])
    assert new == mark + '# "note"\r\n甲\t"b\tkept\r\n乙\tc\r\n'.encode(encoding)
    with pytest.raises(NreError, match="cannot hold a tab"):
        edit_cells(old, layout, {2: {1: "a\tb"}})


def test_a_character_that_the_code_page_lacks_makes_the_file_utf8():
    edited = edit_cells("é\n".encode("cp1252"), Placement(delimiter=",", encoding="cp1252"), {}, [{0: "=盗"}])
    assert edited == "é\n'=盗\n".encode("utf-8-sig")


def test_json_lines_keep_their_other_fields_and_numbers():
    old = b'{"id": 1.10, "text": "a"}\n\n{"text":   "b"}\n'
    new = edit_records(old, None, {1: {"labels": []}}, [{"text": "c"}])
    assert new == b'{"id":1.10,"text":"a","labels":[]}\n\n{"text":   "b"}\n{"text":"c"}\n'


@pytest.fixture
def workbook():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        book.add_worksheet("Notes").write("A1", "read me")
        sheet = book.add_worksheet("Rules")
        sheet.merge_range("A1:A2", "theft")
        sheet.write_column("C1", ["a", "b"], book.add_format({"bold": True}))
        sheet.write_formula("D1", "=1+1", value=2)
        sheet.write_comment("C1", "checked")
        sheet.write_blank("A9", None, book.add_format({"bold": True}))
        (chart := book.add_chart({"type": "bar"})).add_series({"values": "=Rules!$D$1:$D$1"})
        sheet.insert_chart("F1", chart)
    return file.getvalue()


def cells(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return book.get_sheet_by_name("Rules", load_merged_cells=False).to_python()


def test_a_workbook_keeps_its_comments_charts_styles_and_results(workbook):
    edited = edit_cells(workbook, Placement(sheet="Rules"), {1: {1: " =1 ", 2: "<&>\x01"}}, [{2: "new"}])
    assert cells(edited) == [["theft", " =1 ", "<&>\x01", 2], ["", "", "b", ""], ["", "", "new", ""]]
    old, new = (zipfile.ZipFile(io.BytesIO(content)) for content in (workbook, edited))
    sheet = "xl/worksheets/sheet2.xml"
    assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [sheet]
    for kept in (b'<c r="C1" s="1"', b"<f>1+1</f>", b"<mergeCell ", b"<drawing ", b"<legacyDrawing "):
        assert kept in new.read(sheet)


def test_a_formula_is_never_written_over(workbook):
    with pytest.raises(NreError, match="D1 holds a formula"):
        edit_cells(workbook, Placement(sheet="Rules"), {1: None})
    assert cells(edit_cells(workbook, Placement(sheet="Rules"), {2: None})) == [["theft", "", "a", 2]]


def test_a_file_is_left_alone_while_someone_else_is_at_it(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(b"old")
    file = UserFile(path, lambda found: found.read_text())
    assert file.load() == (b"old", "old")
    with pytest.raises(NreError, match="would not read back"):
        file.replace(b"old", b"new", lambda meaning: False)
    path.write_bytes(b"theirs")
    with pytest.raises(NreError, match="changed by another program"):
        file.replace(b"old", b"new", lambda meaning: True)
    for lock in (tmp_path / "~$a.csv", tmp_path / ".~lock.a.csv#"):
        lock.touch()
        with pytest.raises(NreError, match="open in a spreadsheet"):
            file.replace(b"theirs", b"new", lambda meaning: True)
        lock.unlink()
    assert file.load() == (b"theirs", "theirs")
    file.replace(b"theirs", b"new", "new".__eq__)
    assert [(x.name, x.read_text()) for x in tmp_path.iterdir()] == [("a.csv", "new")]
