import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from nre.cli import main
from nre.data.output import write_rows
from nre.data.texts import read_batches, read_labelled, read_texts
from nre.records import LabelledText
from nre.review.pick import pick

EXAMPLE = Path(__file__).parents[3] / "data" / "relations"
LABELS = ["theft", "fraud"]


def answer(ask, item, labels, was=None, **options):
    return ask("label/answer", text=item["text"], random=item["random"], labels=labels, was=was, **options)


def rows(path, **reading):
    return [row for batch in read_batches(path, **reading) for row in batch.rows]


@pytest.mark.parametrize("name", ["labels.csv", "labels.tsv", "labels.xlsx", "labels.jsonl"])
def test_each_answer_is_on_disk_as_fit_reads_it(start, name):
    texts = ["=1+1", '-"a",\n\tb 😀', "@x", " spaced ", "<script>"]
    write_rows("texts.jsonl", [{"id": f"0{at}", "text": text} for at, text in enumerate(texts)])
    ask, given = start("rules.tsv", "texts.jsonl", "--labels", name), []
    state = ask("label/state")
    assert not Path(name).exists()
    for labels in (["theft"], [], LABELS, ["fraud"], []):
        given.append(LabelledText(state["next"]["text"], tuple(labels)))
        state = answer(ask, state["next"], labels)
        assert read_labelled(name, LABELS) == given
    assert [item.text for item in given] == [item.text for item in pick(None, texts, 100)]
    assert [row["id"] for row in rows(name)] == [f"0{texts.index(item.text)}" for item in given]
    assert (state["next"], state["labelled"]) == (None, 5)

    state = answer(ask, {"text": given[2].text, "random": True}, None, was=LABELS)
    assert read_labelled(name, LABELS) == given[:2] + given[3:]
    assert start("rules.tsv", "texts.jsonl", "--labels", name)("label/state")["next"]["text"] == given[2].text


def test_a_partly_labelled_file_is_filled_in_where_it_stands(start):
    lines = ["案件清单", "", "编号;案情;罪名;备注", '1;"他;偷了";theft;已核', "2;被骗了;;待核"]
    Path("cases.csv").write_bytes("\r\n".join(lines).encode("gb18030"))
    ask = start("rules.tsv", "cases.csv", "--labels", "cases.csv")
    state = ask("label/state")
    assert (state["labelled"], state["next"]["place"]) == (1, "cases.csv:5 · 2")
    assert answer(ask, state["next"], ["fraud"])["next"] is None
    assert Path("cases.csv").read_bytes().decode("gb18030").split("\r\n") == [
        *lines[:4],
        "2;被骗了;fraud;待核",
    ]


def test_texts_of_several_columns_go_into_a_file_of_the_same_shape(start):
    Path("mail.csv").write_text("title,body\nHi,he stole\nRe,a scam\n")
    Path("labels.csv").write_text("title,body,verdict\nHi,he stole,theft\n")
    columns = ["--text-column", "title", "--text-column", "body", "--label-column", "verdict"]
    ask = start("rules.tsv", "mail.csv", "--labels", "labels.csv", *columns)
    answer(ask, ask("label/state")["next"], ["fraud"])
    assert Path("labels.csv").read_text() == "title,body,verdict\nHi,he stole,theft\nRe,a scam,fraud\n"


def test_a_bare_header_is_kept(start):
    Path("labels.csv").write_text("note,内容,标签\n", encoding="utf-8")
    ask = start("rules.tsv", "texts.csv", "--labels", "labels.csv")
    answer(ask, item := ask("label/state")["next"], [])
    assert rows("labels.csv") == [{"note": "", "内容": item["text"], "标签": "-", "picked": "random"}]


def test_two_tabs_do_not_overwrite_each_other(start):
    ask = start("rules.tsv", "texts.csv")
    item = ask("label/state")["next"]
    answer(ask, item, ["theft"])
    assert answer(ask, item, ["fraud"]) == {"conflict": {"labels": ["theft"]}}
    assert answer(ask, item, ["fraud"], was=["theft"])["labelled"] == 1
    others = [{"text": text, "random": True} for text in read_texts("texts.csv") if text != item["text"]]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda other: answer(ask, other, []), others))
    assert sorted(x.labels for x in read_labelled("texts.labels.csv", LABELS)) == [()] * 7 + [("fraud",)]


def test_an_edit_in_a_spreadsheet_loses_nothing(start):
    ask, file = start("rules.tsv", "texts.csv"), Path("texts.labels.csv")
    state = answer(ask, ask("label/state")["next"], ["theft"])
    opened = file.read_bytes()
    state = answer(ask, state["next"], [])
    file.write_bytes(opened.replace(b"theft", b"fraud"))  # The older copy, edited and saved.
    state = answer(ask, state["next"], ["theft"])
    assert (state["labelled"], state["vanished"]) == (2, 1)
    assert ask("label/vanished", restore=True)["vanished"] == 0
    assert [item.labels for item in read_labelled(file, LABELS)] == [("fraud",), ("theft",), ()]


def test_skipped_texts_wait_until_they_are_asked_for(start):
    ask = start("rules.tsv", "texts.csv")
    state = ask("label/state")
    for _ in range(8):
        state = ask("label/skip", text=state["next"]["text"])
    assert (state["next"], state["skipped"]) == (None, 8)
    assert ask("label/unskip")["next"]


def test_with_a_model_the_texts_are_those_of_pick(start, model, model_folder, monkeypatch):
    monkeypatch.setattr("nre.service.workbench.labelling.SHEET", 10)
    Path("labels.csv").write_bytes((EXAMPLE / "labelled.csv").read_bytes())
    texts, expected = read_texts(EXAMPLE / "new.csv"), read_labelled("labels.csv", model.labels)
    ask = start(EXAMPLE / "rules.tsv", EXAMPLE / "new.csv", "--labels", "labels.csv", "-o", model_folder)
    state = ask("label/state")
    for _ in range(4):
        picks = pick(model, texts, 10, expected)
        expected = [LabelledText(x.text, x.labels or (), x.random) for x in picks[10:] + picks[:10]]
        for _ in range(10):
            state = answer(ask, state["next"], [])
        assert read_labelled("labels.csv", model.labels) == expected
    assert 0 < sum(not item.random for item in expected) < 20, "some hard texts must have joined the sample"
    reaches = [reach for _, reach in state["outlook"]["steps"]]
    assert reaches == sorted(set(reaches), reverse=True)


def test_the_forecast_is_the_interval_that_more_labels_then_give(start):
    items = [{"text": f"he stole {x}", "labels": "theft" if x % 10 else "-"} for x in range(300)]
    write_rows("labels.csv", items[:100])
    ask = start("rules.tsv", "texts.csv", "--labels", "labels.csv")
    forecast = dict(ask("label/state")["outlook"]["steps"])[200]
    write_rows("labels.csv", items)
    precision, (low, high) = ask("label/state")["outlook"]["regex"]
    assert (precision, (high - low) / 2) == (0.9, pytest.approx(forecast))


def test_another_sites_page_cannot_write(start):
    ask = start("rules.tsv", "texts.csv")
    answer(ask, ask("label/state")["next"], [], status=403, headers={"Origin": "http://example.com"})
    assert not Path("texts.labels.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-"], "read again"),
        (["texts.csv", "--labels", "labels.json"], "copies its labels"),
        (["texts.csv", "--labels", "texts.csv"], "clearly the labels"),
        (["texts.csv", "--labels", "a.csv", "--pinned", "a.csv"], "name of their own"),
        (["texts.csv", "-o", "rules.tsv"], "is a file"),
    ],
)
def test_what_cannot_work_is_refused_at_the_start(start, capsys, arguments, cause):
    Path("labels.json").write_text(json.dumps([{"text": "a", "labels": "theft"}]))
    assert main(["workbench", "rules.tsv", *arguments, "--port", "0", "--no-browser"]) == 2
    assert cause in capsys.readouterr().err
