import csv
from dataclasses import replace

import pytest

from nre.cli import main
from nre.data.output import write_rows
from nre.errors import NreError
from nre.model.model import Model
from nre.modules.book import Entry, StandIn
from nre.modules.network import Modules
from nre.records import LabelledText
from nre.review.phrases import list_phrases


@pytest.fixture(scope="module")
def booked(chinese_model):
    """A model whose book takes 窃得 for 盗走, under a label that only the modules can give."""
    soft = chinese_model.learned.soft
    stand_ins = StandIn("盗走", "窃得", 3.0, 30), StandIn("盗走", "拿走", -2.0, 20)
    book = replace(soft.book, stand_ins=stand_ins, closed=("盗走",), proven=("盗走",))
    soft = replace(soft, book=book, modules=Modules(soft.encoder.width, soft.encoder.markers.role_count, 2))
    return Model(
        chinese_model.rules, replace(chinese_model.learned, soft=soft), chinese_model.summary
    ).with_rules([("甲", "盗走@@归还")])


def test_entries_come_with_counts_precision_and_an_example(booked):
    labelled = [LabelledText("他窃得手机", ("甲",)), LabelledText("他窃得秘密", ())]
    texts = ["竊得现金", "盗走并窃得现金", "窃得后归还", "没有窃得财物", "他窃得手机"]
    [alone], [counted] = list_phrases(booked), list_phrases(booked, texts, labelled)
    assert (alone.label, alone.place, alone.phrase, alone.stand_in, alone.texts) == (
        "甲",
        "line 1",
        "盗走",
        "窃得",
        0,
    )
    assert (counted.texts, counted.judged, counted.right, counted.example) == (3, 2, 1, "他窃得手机")
    decided = list_phrases(
        booked.with_phrases([Entry("盗走", "窃得", False), Entry("盗走", "顺走", True)]), texts
    )
    assert [(x.stand_in, x.keep, x.texts) for x in decided] == [("顺走", True, 0), ("窃得", False, 0)]


def test_an_edited_sheet_binds_predict(booked, tmp_path, capsys):
    booked.save(folder := tmp_path / "model")
    write_rows(texts := tmp_path / "texts.csv", [{"text": "他窃得手机"}, {"text": "他顺走手机"}])
    sheet, output = tmp_path / "book.csv", tmp_path / "out.csv"

    def labels(*options):
        assert main(list(map(str, ["predict", folder, texts, "-o", output, *options]))) == 0
        with output.open(encoding="utf-8-sig") as rows:
            return [row["labels"] == "甲" for row in csv.DictReader(rows)]

    assert main(["phrases", str(folder), str(texts)]) == 0
    assert "甲, line 1: 盗走\n  窃得  0.95  1 texts" in capsys.readouterr().out
    assert main(["phrases", str(folder), "-o", str(sheet)]) == 0
    sheet.write_text(sheet.read_text("utf-8-sig").replace("auto", "no") + "甲,盗走,顺走\n", "utf-8")
    assert labels() == [True, False] and labels("--phrases", sheet) == [False, True]


def test_a_fit_keeps_the_owners_entries(fit, tmp_path):
    fit("crime", phrases=[Entry("扒窃", "顺手牵羊", True)]).save(tmp_path)
    [item] = Model.load(tmp_path).predict(["他在车站顺手牵羊"])[0].evidence
    assert (item.label, item.kind, [span.text for span in item.spans]) == ("扒窃", "soft", ["顺手牵羊"])


def test_a_model_without_modules_has_no_book(model):
    with pytest.raises(NreError, match="no phrase book"):
        list_phrases(Model(model.rules, replace(model.learned, soft=None), model.summary))
