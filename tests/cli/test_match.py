import datetime
import decimal
import json

import pyarrow
import pyarrow.parquet
import pytest

from nre.cli import main
from nre.data.results import predict_batch
from nre.data.texts import read_batches
from nre.errors import NreError
from nre.exact.backtracking import RuleTimeout


@pytest.fixture(autouse=True)
def rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.tsv").write_text("# notes\n盗窃\t盗走@@抢劫\nshort\t^.{0,5}$\n", "utf-8")


@pytest.fixture
def match(tmp_path, capsys):
    def match(name, content, *options):
        if content is not None:
            (tmp_path / name).write_text(content, "utf-8")
        assert main(["match", "rules.tsv", name, *options]) == 0
        return capsys.readouterr().out

    return match


def test_the_record(match):
    span = {"start": 1, "end": 3, "text": "盗走", "pattern": "盗走"}
    evidence = {"label": "盗窃", "score": 1.0, "kind": "exact", "rule": 2, "spans": [span]}
    assert json.loads(match("t.csv", "编号,内容\n007,😀盗走一部手机\n")) == {
        "text": "😀盗走一部手机",
        "编号": "007",
        "内容": "😀盗走一部手机",
        "labels": ["盗窃"],
        "evidence": [evidence],
    }


@pytest.mark.parametrize(("options", "first"), [([], ["盗窃", "short"]), (["--single-label"], ["盗窃"])])
def test_vetoes_and_empty_texts_keep_their_rows(match, options, first):
    lines = match("t.txt", "盗走\n\n抢劫之后又盗走\nok\n", *options).splitlines()
    assert [json.loads(line)["labels"] for line in lines] == [first, [], [], ["short"]]


def test_json_values_come_out_as_they_went_in(match):
    row = '{"id":123456789012345678901234567890,"price":1.10,"meta":{"a":[1e5,true,null]},"text":null'
    assert match("t.jsonl", row + "}") == row + ',"labels":[],"evidence":[]}\n'


def test_parquet_values(match):
    row = {"text": "", "id": 2**63 - 1, "day": datetime.date(2024, 1, 2), "sum": decimal.Decimal("1.10")}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), "t.parquet")
    assert json.loads(match("t.parquet", None)) == row | {
        "day": "2024-01-02",
        "sum": "1.10",
        "labels": [],
        "evidence": [],
    }


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv", "new/out.xlsx"])
def test_columns_with_our_names_are_kept(match, output):
    match("t.csv", "text,labels,input_labels,evidence\nlong enough,a,b,c\n", "-o", output)
    row = next(read_batches(output)).rows[0]
    assert list(row) == ["text", "input_input_labels", "input_labels", "input_evidence", "labels", "evidence"]
    assert list(row.values())[:4] == ["long enough", "a", "b", "c"]


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_spans_refer_to_the_joined_text_which_the_output_holds(match, output):
    columns = ["--text-column", "title", "--text-column", "text"]
    match("t.csv", "title,text\n报案,他盗走手机\n", *columns, "-o", output)
    record = json.loads(match(output, None, *columns))
    (span,) = record["evidence"][0]["spans"]
    assert (record["text"], record["input_text"], span["start"]) == ("报案\n他盗走手机", "他盗走手机", 4)


def test_an_output_can_be_the_next_input(match):
    match("t.csv", "案情\n盗走\n", "-o", "out.jsonl")
    assert json.loads(match("out.jsonl", None))["input_labels"] == ["盗窃", "short"]


@pytest.mark.parametrize("output", ["rules.tsv", "./t.csv", "."])
def test_the_output_never_replaces_an_input(tmp_path, output):
    (tmp_path / "t.csv").write_text("text\na\n")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert main(["match", "rules.tsv", "t.csv", "-o", output]) == 2
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_timeout_names_the_line_of_the_file(tmp_path):
    def time_out(texts):
        raise RuleTimeout("The rule on line 7", texts.index("slow"))

    (tmp_path / "t.csv").write_text('id,text\n1,"two\nlines"\n2,\n3,slow\n')
    with pytest.raises(NreError, match=r"t.csv:5: The rule on line 7"):
        predict_batch(time_out, next(read_batches("t.csv")))
