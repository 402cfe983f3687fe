import shutil
import time
from pathlib import Path

import pytest

import nre
from nre.data.output import write_rows
from nre.data.texts import read_batches, read_texts
from nre.modules.book import Entry
from nre.modules.sheet import read_phrases

EXAMPLE = Path(__file__).parents[3] / "data" / "relations"
TEXT = "The <e1>crate</e1> was trundled toward the <e2>shed</e2>."


@pytest.fixture
def ask(start, model_folder):
    shutil.copytree(model_folder, "model")
    shutil.copy(EXAMPLE / "rules.tsv", "rules.tsv")
    return start(
        "rules.tsv",
        EXAMPLE / "new.csv",
        "-o",
        "model",
        "--phrases",
        "book.xlsx",
        "--pinned",
        "pins.csv",
        "--labels",
        "labels.csv",
    )


def test_a_text_gets_what_predict_gives_under_the_files_as_they_are(ask, model):
    for text in read_texts(EXAMPLE / "new.csv")[:5]:
        assert [item["label"] for item in ask("try/run", text=text)["given"]] == model.predict([text])[
            0
        ].labels
    ask("rules/save", draft={"label": "Entity-Destination", "pattern": "trundled toward"})
    [given] = ask("try/run", text=TEXT)["given"]
    assert (given["kind"], given["rule"]["source"]) == ("exact", "trundled toward")
    assert "line 20" in ask("try/explain", text=TEXT, label="Entity-Destination")["explanation"]
    assert ask("fit/state")["current"]["stale"]


def test_decisions_on_phrases_bind_at_once_and_keep_the_sheets_other_columns(ask):
    entry = {"label": "Entity-Destination", "phrase": "pushed into", "stand_in": "trundled toward"}
    row = {"label": entry["label"], "phrase": "pushed into", "stand-in": "trundled toward"}
    write_rows("book.xlsx", [row | {"keep": "auto", "checked by": "desk 3"}])
    for keep in (True, False):
        ask("phrases/decide", **entry, keep=keep)
        assert read_phrases("book.xlsx") == [Entry(**entry, keep=keep)]
        assert [x["keep"] for x in ask("phrases/list")["entries"] if entry.items() <= x.items()] == [keep]
        explanation = ask("try/explain", text=TEXT, label=entry["label"])["explanation"]
        assert ('"trundled toward"' in explanation and "Not found" not in explanation) == keep, explanation
    ask("phrases/decide", **entry, keep=None)
    assert next(read_batches("book.xlsx", text_column="phrase")).rows == [
        row | {"keep": "auto", "checked by": "desk 3"}
    ]
    assert "No rule has" in ask("phrases/decide", 422, **entry | {"phrase": "absent"}, keep=True)["error"]


def test_a_waiting_candidate_is_compared_and_settled_once(ask, model):
    edited = model.with_rules([("Cause-Effect", "the")])
    edited.save("model.candidate")
    ask("fit/start", 409, fast=True)
    assert ask("fit/state")["candidate"]["id"] == edited.id
    texts, counts = read_texts(EXAMPLE / "new.csv"), ask("fit/difference")["total"]["texts"]
    pairs = list(zip(model.predict(texts), edited.predict(texts), strict=True))
    assert counts["added"] == sum(bool(set(new.labels) - set(old.labels)) for old, new in pairs) > 0
    ask("fit/settle", 409, id=model.id, keep=True)
    ask("fit/settle", id=edited.id, keep=False)
    assert (nre.load("model").id, ask("fit/state")["candidate"]) == (model.id, None)


def test_a_failed_fit_says_why(start):
    ask = start("rules.tsv", "texts.csv")
    ask("fit/start", fast=True, precision=7)
    while (state := ask("fit/state"))["run"]["status"] == "running":
        time.sleep(0.05)
    assert (state["run"]["status"], state["candidate"]) == ("failed", None)
    assert "precision" in state["run"]["lines"][-1]
