import json
from pathlib import Path

import pytest

import nre
from nre.cli import main
from nre.data.output import write_rows
from nre.data.texts import read_labelled, read_texts
from nre.errors import NreError

FILES = Path(__file__).parent / "files"
RULES = Path(__file__).parents[2] / "data" / "relations" / "rules.tsv"
TEXT = "The rain hit a train."
WORDS = ["The", "rain", "hit", "a", "train."]
MARKED = "The <e1>rain</e1> hit a <e2>train</e2>."


@pytest.fixture
def read(tmp_path):
    def read(*records, name="t.jsonl", **options):
        write_rows(tmp_path / name, records)
        return read_texts(tmp_path / name, **options)

    return read


@pytest.mark.parametrize(
    ("name", "labels"),
    [("offsets.jsonl", ["Effect-Cause", "Cause-Effect"]), ("tacred.json", ["Effect-Cause"])],
)
@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_offsets_reach_the_rules_and_an_output_reads_back(tmp_path, capsys, name, labels, output):
    assert main(["match", str(RULES), str(FILES / name), "-o", str(tmp_path / output)]) == 0
    assert main(["match", str(RULES), str(tmp_path / output)]) == 0
    records = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [record["labels"] for record in records] == [[label] for label in labels]
    assert records[0]["text"].startswith("The <e1>fire</e1> was caused by a <e2>spark</e2>")
    assert [x.labels for x in read_labelled(tmp_path / output, labels)] == [(label,) for label in labels]


def test_texts_without_the_markers_that_the_rules_need_get_a_notice(caplog):
    command = ["match", str(RULES), str(FILES / "offsets.jsonl")]
    main(command)
    assert "lack the markers" not in caplog.text
    main([*command, "--no-entities"])
    nre.match(RULES, [TEXT])
    assert caplog.text.count("lack the markers") == 2


def test_duie_gives_a_row_for_each_subject_and_object(tmp_path):
    (item,) = read_labelled(FILES / "duie.jsonl", ["作者"])
    assert (item.text, item.labels) == ("《<e1>红楼梦</e1>》的作者是<e2>曹雪芹</e2>", ("作者",))
    triples = [("作词", "甲"), ("作曲", "甲"), ("歌手", "乙")]
    listed = [{"predicate": predicate, "subject": "歌", "object": name} for predicate, name in triples]
    write_rows(
        tmp_path / "t.json", [{"text": "甲写歌，乙唱", "spo_list": listed}, {"text": "无", "spo_list": []}]
    )
    assert [(x.text, x.labels) for x in read_labelled(tmp_path / "t.json", ["作词", "作曲", "歌手"])] == [
        ("<e2>甲</e2>写<e1>歌</e1>，乙唱", ("作词", "作曲")),
        ("甲写<e1>歌</e1>，<e2>乙</e2>唱", ("歌手",)),
        ("无", ()),
    ]


@pytest.mark.parametrize(
    ("record", "options"),
    [
        ({"text": TEXT, "h": {"pos": [4, 8]}, "t": {"pos": [15, 20]}}, {}),
        ({"text": TEXT, "h": {"name": "rain", "pos": [4, 7]}, "t": {"name": "Train"}}, {}),
        ({"sentence": TEXT, "head": "rain", "tail": "train", "name": "t.csv"}, {}),
        ({"内容": TEXT, "实体1": "rain", "实体2": "train", "name": "t.xlsx"}, {}),
        ({"text": TEXT, "e1_start": 4, "e1_end": 8, "e2_start": 15, "e2_end": 20, "name": "t.csv"}, {}),
        ({"text": TEXT, "Cause": "rain", "Effect": "train"}, {"entity_columns": ["cause", "effect"]}),
        ({"text": MARKED, "e1": "rain", "e2": "train"}, {}),
    ],
)
def test_each_way_of_naming_entities_gives_the_same_text(read, record, options):
    assert read(record, name=record.pop("name", "t.jsonl"), **options) == [MARKED]


def test_tokens(read):
    opennre = {"token": WORDS, "h": {"pos": [3, 5]}, "t": {"pos": [1, 2]}}
    assert read(opennre) == ["The <e2>rain</e2> hit <e1>a train.</e1>"]
    offsets = {"subj_start": 0, "subj_end": 1, "obj_start": 1, "obj_end": 1}
    assert read({"tokens": ["北京", "大学", "-LRB-"], **offsets}) == ["<e1>北京<e2>大学</e2></e1>("]


def test_the_nearest_mentions_are_taken_and_a_missing_one_is_reported(read, caplog):
    rows = [{"text": "Ann, and then Ann met Bo", "e1": "Ann", "e2": name} for name in ("Bo", "Ann", "Cy")]
    assert read(*rows) == [
        "Ann, and then <e1>Ann</e1> met <e2>Bo</e2>",
        "<e1>Ann</e1>, and then <e2>Ann</e2> met Bo",
        "Ann, and then Ann met Bo",
    ]
    assert "1 rows, the first at line 3" in caplog.text


def test_columns_that_are_not_entities_or_are_not_wanted_change_nothing(read):
    assert read({"text": TEXT, "subject": "weather", "object": "ticket"}) == [TEXT]
    assert read({"text": TEXT, "e1": "rain", "e2": "train"}, entity_columns=()) == [TEXT]


@pytest.mark.parametrize(("offsets", "message"), [([4, 99], "do not lie in"), ([4, 7], "cut a word")])
def test_wrong_offsets_are_refused(read, offsets, message):
    with pytest.raises(NreError, match=f"t.jsonl:1: the offsets of 'h'.*{message}"):
        read({"text": TEXT, "h": {"pos": offsets}, "t": {"pos": [15, 20]}})
