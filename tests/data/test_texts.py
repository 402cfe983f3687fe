import codecs
import csv
import datetime
import gzip
import io
import json
import sys

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from nre.data import texts as module
from nre.data.texts import read_batches, read_labelled, read_texts
from nre.errors import NreError
from nre.records import LabelledText

TEXTS = ["被告人盗走手机，价值3,000元", '他说"别动"; 随后\r\n逃走', "", "NA", " 007 "]
ROWS = [[str(number), text] for number, text in enumerate(TEXTS)]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([cell.replace("\r", "_x000D_") if isinstance(cell, str) else cell for cell in row])
    book.save(file)
    return file.getvalue()


def as_parquet(**columns):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns), file)
    return file.getvalue()


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def rows_of(path, **options):
    return [row for batch in read_batches(path, **options) for row in batch.rows]


TABLE = [["id", "text"], *ROWS]
RECORDS = [{"id": number, "text": text} for number, text in ROWS]
JSON_LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
SAME_TABLE = {
    "commas.csv": as_csv(TABLE),
    "semicolons.csv": as_csv(TABLE, delimiter=";"),
    "tabs.csv": as_csv(TABLE, delimiter="\t"),
    "tabs.tsv": as_csv(TABLE, delimiter="\t"),
    "unicode-text.txt": as_csv(TABLE, delimiter="\t").encode("utf-16"),
    "hint.csv": "sep=;\r\n" + as_csv(TABLE, delimiter=";"),
    "quoted.csv": as_csv(TABLE, quoting=csv.QUOTE_ALL),
    "spaced.csv": "id, text\n" + "".join(f"{n}, " + as_csv([[x]], quoting=csv.QUOTE_ALL) for n, x in ROWS),
    "UPPER.CSV": as_csv([["ID", "Text "], *ROWS]),
    "title.csv": as_csv([["2024年案件", ""], [], ["编号", "案情"], *ROWS[:2], ["", ""], *ROWS[2:], []]),
    "exported.csv": as_csv([["Exported", "today"], [], ["序号", "内容"], *ROWS]),
    "longer-name.csv": as_csv([["案件汇总", ""], ["时间", "案件内容（必填）"], *ROWS]),
    "only-words.csv": as_csv([["id", "gripe"], *ROWS]),
    "one-column.csv": as_csv([["text"], *([text] for text in TEXTS)]),
    "one-column-title.csv": as_csv([["Cases"], ["内容"], *([text] for text in TEXTS)]),
    "one-column-no-header.csv": as_csv([text] for text in TEXTS),
    "book.XLSX": as_xlsx([["案件"], [], [None, "编号", "内容"], *([None, *row] for row in ROWS)]),
    "table.csv.gz": gzip.compress(as_csv(TABLE).encode(), mtime=0),
    "lines.jsonl.gz": gzip.compress(JSON_LINES.encode(), mtime=0),
    "export.xls": as_csv(TABLE, delimiter="\t"),
    "book-named-csv.csv": as_xlsx(TABLE),
    "table.parquet": as_parquet(id=list(range(5)), text=[text or None for text in TEXTS]),
    "lines.jsonl": JSON_LINES.replace("}\n", "}\r\n\r\n"),
    "lines.json": JSON_LINES,
    "nan.jsonl": JSON_LINES.replace('"text": ""', '"text": NaN'),
    "array.json": json.dumps(RECORDS, indent=2),
    "strings.json": json.dumps(TEXTS),
    "wrapped.json": json.dumps({"count": 5, "data": RECORDS}),
    "columns.json": json.dumps({"text": TEXTS}),
    "pandas.json": json.dumps({"id": dict(enumerate("abcde")), "text": dict(enumerate(TEXTS))}),
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_each_way_of_saving_gives_the_same_texts(save, name):
    assert read_texts(save(name, SAME_TABLE[name])) == TEXTS


@pytest.mark.parametrize(
    "name",
    ["commas.csv", "title.csv", "lines.jsonl", "array.json", "book.XLSX", "table.parquet", "table.csv.gz"],
)
def test_standard_input_is_read_by_its_content(monkeypatch, name):
    content = SAME_TABLE[name]
    stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
    assert read_texts("-") == TEXTS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("name", ["commas.csv", "lines.jsonl"])
def test_encodings(save, name, encoding):
    assert read_texts(save(name, SAME_TABLE[name].encode(encoding))) == TEXTS


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("盗窃手机", "gbk"),
        ("It’s a naïve café", "cp1252"),
        ("請問如何申請退款？", "big5"),
        ("①商品が届きません。注文番号を教えて", "cp932"),
        ("배송이 늦어요", "cp949"),
        ("Где мой заказ?", "cp1251"),
    ],
)
def test_one_telling_line_after_much_ascii(save, text, encoding):
    path = save("late.txt", ("plain words\n" * 30_000 + text).encode(encoding))
    assert read_texts(path)[-1] == text


def test_an_encoding_that_is_a_guess_is_said_to_be_one(save, caplog):
    read_texts(save("sure.txt", "Где мой заказ?".encode("cp1251")))
    assert not caplog.text
    read_texts(save("greek.txt", "Θέλω τα χρήματά μου".encode("cp1253")))
    assert "--encoding" in caplog.text


def test_a_named_encoding_wins(save):
    path = save("big5.txt", "竊盜\n".encode("big5"))
    assert read_texts(path, encoding="big5") == ["竊盜"]
    assert read_texts(save("bom.txt", codecs.BOM_UTF8 + "é".encode()), encoding="big5") == ["é"]
    with pytest.raises(NreError, match=r"big5.txt:1: .*--encoding"):
        read_texts(path, encoding="utf-8")
    with pytest.raises(NreError, match="Unknown encoding"):
        read_texts(path, encoding="klingon")


def test_one_text_a_line_is_taken_as_typed(save):
    lines = ['"Stop", he said', "Question, is it so", "", "no", "text", "a\tb\u2028c\x0cd", "[1] {x}"]
    assert read_texts(save("plain.txt", "\r\n".join(lines) + "\n\n \n")) == lines


def test_unquoted_commas_in_a_table_of_one_column(save):
    assert read_texts(save("one.csv", "text\nyes, it is\nno, never\n")) == ["yes, it is", "no, never"]


@pytest.mark.parametrize("texts", [['"Stop" he said', "b"], ['"never closed', "b", 'five feet 6"']])
def test_quotes_in_a_plain_tsv_are_text(save, texts):
    assert read_texts(save("raw.tsv", "text\tid\n" + "".join(f"{text}\t1\n" for text in texts))) == texts


def test_a_cell_that_is_a_header_word_does_not_hide_the_rows_above_it(save):
    path = save("kinds.csv", "kind,gripe\nphone,first\ntext,second\n")
    assert read_texts(path, text_column="gripe") == ["first", "second"]
    with pytest.raises(NreError, match="--text-column"):
        read_texts(path)


def test_several_text_columns_are_joined_in_the_order_given(save):
    path = save("t.csv", "body,id,title\nIt never came,1,Late\nBroken,2,\n")
    assert read_texts(path, text_column=["title", "body"]) == ["Late\nIt never came", "Broken"]


def test_a_column_called_text_wins_but_not_in_silence(save, caplog):
    assert read_texts(save("a.csv", "text,user,day\nIt never came,Kim,2024-01-02\n")) == ["It never came"]
    assert not caplog.text
    assert read_texts(save("b.csv", "title,text\nLate,It never came\n")) == ["It never came"]
    assert "without 'title'" in caplog.text


def test_a_sheet_of_ours_is_read_by_its_text_whatever_the_options(save):
    path = save("picked.csv", "text,labels,picked\nLate <e1>a</e1> <e2>b</e2>,x,random\n")
    for options in [{"text_column": "story"}, {"text_column": ["a", "b"]}, {"entity_columns": ["a", "b"]}]:
        assert read_texts(path, **options) == ["Late <e1>a</e1> <e2>b</e2>"]


def test_columns_by_number(save):
    path = save("headless.tsv", "2\twin a prize\n1\tsee you\n")
    with pytest.raises(NreError, match="its number"):
        read_texts(path)
    labelled = read_labelled(path, ["1", "2"], text_column="2", label_column="1")
    assert labelled == [LabelledText("win a prize", ("2",)), LabelledText("see you", ("1",))]
    assert read_texts(save("headed.csv", as_csv(TABLE)), text_column="2") == TEXTS


def test_cells_stay_text(save):
    row = {"id": "110101199003074518", "code": "007", "note": "NA", "text": "=1+1"}
    for name, write in (("t.csv", as_csv), ("t.xlsx", lambda rows: as_xlsx(rows))):
        assert rows_of(save(name, write([list(row), list(row.values())]))) == [row]


def test_typed_workbook_cells_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text", "code", "label", "day"])
    book.active.append([2.5, 7, 1.0, datetime.date(2024, 1, 2), "no header"])
    book.active["B2"].number_format = "000"
    book.save(tmp_path / "typed.xlsx")
    expected = {"text": "2.5", "code": "007", "label": "1", "day": "2024-01-02", "5": "no header"}
    assert rows_of(tmp_path / "typed.xlsx") == [expected]


def test_repeated_and_missing_headers_lose_no_cell(save):
    assert rows_of(save("t.csv", ",text,x,x\n0,a,b,c\n")) == [{"1": "0", "text": "a", "x": "b", "x (4)": "c"}]


def test_a_very_long_cell(save):
    text = "盗窃,\n" * 100_000
    assert read_texts(save("long.csv", as_csv([["id", "text"], ["1", text]]))) == [text]


def test_half_an_emoji_becomes_a_replacement_character(save):
    path = save("cut.jsonl", r'{"text": "\ud83d\ude00 \\ud83d \ud83d"}')
    assert read_texts(path) == ["😀 \\ud83d \ufffd"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "text,内容\na,b\n", "'text' or '内容'.*--text-column"),
        ("t.csv", "id,date\n1,2024-01-02\n", "no column is clearly the text"),
        ("t.csv", "id,text\n1,fine\n2,yes, it is\n", r"t.csv:3: 3 cells under 2 columns"),
        ("t.csv", 'id,text\n1,"never closed\n2,b\n', r"t.csv:2: a quoted cell"),
        ("t.jsonl", '{"text": "a"}\n{"text": "b', "t.jsonl:2: invalid JSON"),
        ("t.jsonl", '{"text": "a"}\n{"text": "b"} {"text": "c"}', "t.jsonl:2: invalid JSON at column 15"),
        ("t.json", '\n ["a", "b"]\n\n["c"]\n', "t.json:4: invalid JSON at column 1 "),
        ("t.jsonl", '{"text": "a"}\n{"id": 2}\n', "t.jsonl:2: this record has no 'text'"),
        ("t.jsonl", '{"text": ["a", "b"]}\n', "t.jsonl:1: 'text' holds a list"),
        ("t.json", "[" * 5000, "nested too deeply"),
        ("t.txt", "a\n" + "x" * 1_000_001, "t.txt:2: .*limit is 1,000,000"),
        ("t.xlsx", as_xlsx(TABLE, TABLE), "several sheets"),
        ("t.xlsx", as_xlsx(TABLE)[:900], "damaged"),
        ("t.parquet", as_parquet(text=TEXTS)[:-20], "damaged"),
        ("t.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "Save its table as"),
        ("t.xls", "<html><table>", "not the .xls file"),
        ("t.csv.gz", gzip.compress(as_csv(TABLE).encode(), mtime=0)[:-12], "cut short"),
        ("t.csv", "title,body\nLate,It never came\n", "'title' or 'body'.*repeated to join"),
        ("t.csv", "Comment,Story\nclosed,I want my money back\n", "'Comment' or 'Story'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_cause(save, name, content, message):
    with pytest.raises(NreError, match=message):
        read_texts(save(name, content))


def test_a_folder_is_its_tables_in_order(save, tmp_path):
    save("b.parquet", as_parquet(text=["second"]))
    save("a.jsonl", '{"text": "first"}')
    save("_SUCCESS", "")
    save("~$open.xlsx", "lock")
    assert read_texts(tmp_path) == ["first", "second"]


def test_rows_arrive_in_bounded_batches_before_the_file_is_read_through(save, monkeypatch):
    monkeypatch.setattr(module, "BATCH_ROWS", 2)
    batches = read_batches(save("t.jsonl", JSON_LINES + "broken"))
    assert [next(batches).lines, next(batches).lines] == [[1, 2], [3, 4]]


def test_semeval_layout(save):
    content = (
        '1\t"The <e1>noise</e1> came from a "new" <e2>fan</e2>."\r\nCause-Effect(e2,e1)\r\nComment: x\r\n\r\n'
        '2\t"<e1>Rain</e1> brought <e2>floods</e2>."\r\nCause-Effect(e1,e2)\r\nComment:\r\n\r\n'
        '3\t"A <e1>cat</e1> saw a <e2>dog</e2>."\r\nOther\r\nComment:\r\n\r\n'
    )
    labelled = read_labelled(save("TRAIN_FILE.TXT", content), ["Cause-Effect", "Effect-Cause"])
    assert [item.labels for item in labelled] == [("Effect-Cause",), ("Cause-Effect",), ("Other",)]
    assert labelled[0].text == 'The <e1>noise</e1> came from a "new" <e2>fan</e2>.'


def test_cail_layout(save):
    charges = [["盗窃", "窝藏、包庇"], ["[走私、贩卖]毒品"]]
    lines = [
        json.dumps({"fact": "经审理查明", "meta": {"accusation": x}}, ensure_ascii=False) for x in charges
    ]
    path = save("data_train.json", "\n".join(lines).encode("gb18030"))
    labelled = read_labelled(path, ["盗窃", "窝藏、包庇", "走私、贩卖毒品"])
    assert labelled == [LabelledText("经审理查明", x) for x in [("盗窃", "窝藏、包庇"), ("走私、贩卖毒品",)]]


def test_a_partly_labelled_sheet(save, caplog):
    path = save("sheet.csv", "内容,标签,picked\na, SPAM ,random\nb,,hard\nc,-,hard\nd,Ohter,random\n")
    assert read_labelled(path, ["spam"]) == [
        LabelledText("a", ("spam",)),
        LabelledText("c", (), random=False),
        LabelledText("d", ("Ohter",)),
    ]
    assert "1 of 4 rows" in caplog.text
    assert "'Ohter' (1)" in caplog.text


def test_json_labels(save):
    records = [{"text": "a"}, *({"text": "b", "label": x} for x in (1, "1", 1.0, [1], [], None))]
    labelled = read_labelled(save("t.json", json.dumps(records)), ["1"])
    assert [item.labels for item in labelled] == [("1",)] * 4 + [()]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\na,ham\n", "no true label matches"),
        ("text,label\na,\n", "no labelled text"),
        ("text,id\na,1\n", "--label-column"),
        ("text,input_labels,labels\na,spam,spam\n", "'input_labels' or 'labels'"),
    ],
)
def test_unusable_labels(save, content, message):
    with pytest.raises(NreError, match=message):
        read_labelled(save("t.csv", content), ["spam"])
