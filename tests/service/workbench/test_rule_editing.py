import random
from pathlib import Path

import pytest
import xlsxwriter

import nre
from nre.data.output import write_rows
from nre.exact.matcher import Matcher


def draft(label, pattern, exclusion=""):
    return {"label": label, "pattern": pattern, "exclusion": exclusion}


def shown(rule):
    return {"line": rule["line"], "was": draft(rule["label"], rule["pattern"], rule["exclusion"])}


def test_saving_keeps_comments_notes_and_edits_made_meanwhile(start):
    file = Path("rules.tsv")
    file.write_bytes(b"# owner: desk 3\r\n\r\ntheft\tstole@@joke\tsince May\r\nfraud\t(scam\r\n")
    ask = start("rules.tsv", "texts.csv")
    theft, broken = ask("rules/list")["rules"]
    assert (theft["exclusion"], theft["problem"], broken["problem"]) == ("joke", None, "error")
    file.write_bytes(b"spam\twin\r\n" + file.read_bytes())
    assert ask("rules/save", **shown(theft), draft=draft("theft", "stole|took", "joke"))["line"] == 4
    ask("rules/save", **shown(broken), draft=draft("fraud", "scam"))
    spam = ask("rules/save", draft=draft("!theft", "a film"))["rules"][0]
    ask("rules/save", **shown(spam))
    expected = (
        b"# owner: desk 3\r\n\r\ntheft\tstole|took@@joke\tsince May\r\nfraud\tscam\r\n!theft\ta film\r\n"
    )
    assert file.read_bytes() == expected

    assert "elsewhere" in ask("rules/save", 409, **shown(theft), draft=draft("theft", "x"))["error"]
    for bad in (
        draft("theft", "(open"),
        draft("", "a"),
        draft("theft", "a\tb"),
        draft("# no", "a"),
        draft("!thfet", "a"),
    ):
        ask("rules/save", 422, draft=bad)
    assert file.read_bytes() == expected


def test_a_rule_book_keeps_its_sheets_ids_and_merged_cells(start):
    with xlsxwriter.Workbook("book.xlsx") as book:
        for name, label in ("财产", "盗窃"), ("人身", "伤害"):
            sheet = book.add_worksheet(name)
            sheet.write_row("A1", ["编号", "标签", "规则", "排除", "启用", "备注"])
            sheet.merge_range("B2:B3", label)
            for row in (2, 3):
                sheet.write(f"A{row}", f"{name}-{row}")
                sheet.write_row(f"C{row}", [f"{label}(?<n>{row})", "", "是", "已核"])
    ask = start("book.xlsx", "texts.csv", "--dialect", "java")
    first, second, *_ = ask("rules/list")["rules"]
    ask("rules/save", **shown(second), draft=draft("盗窃", r"\Q偷.\E", "误报"))
    ask("rules/save", draft=draft("盗窃", "窃取"))
    assert "would not read back" in ask("rules/save", 422, **shown(first), draft=draft("抢劫", "抢"))["error"]
    rules = nre.read_rules("book.xlsx", dialect="java")
    assert [(x.place, x.label, x.typed, x.notes) for x in rules[:4]] == [
        ("财产 row 2 (财产-2)", "盗窃", "盗窃(?<n>2)", ("已核",)),
        ("财产 row 3 (财产-3)", "盗窃", r"\Q偷.\E@@误报", ("已核",)),
        ("财产 row 4", "盗窃", "窃取", ()),
        ("人身 row 2 (人身-2)", "伤害", "伤害(?<n>2)", ("已核",)),
    ]


def test_word_lists_take_new_words_and_yaml_is_only_tried(start):
    Path("lists").mkdir()
    for label, word in ("theft", "stole"), ("fraud", "scam"):
        Path("lists", f"{label}.txt").write_text(f"{word}\nother {label}\n")
    ask = start("lists", "texts.csv")
    ask("rules/save", draft=draft("fraud", "con trick"))
    assert Path("lists/fraud.txt").read_text() == "scam\nother fraud\ncon trick\n"
    assert "name of a sheet or file" in ask("rules/save", 422, draft=draft("spam", "win"))["error"]

    Path("rules.yaml").write_text("theft: [stole]\n")
    ask = start("rules.yaml", "texts.csv")
    [rule] = ask("rules/list")["rules"]
    edit = shown(rule) | {"draft": draft("theft", "stole 1")}
    assert ask("rules/preview", **edit)["effect"]["groups"]["lost"]["texts"] == 7
    assert not rule["editable"]
    ask("rules/save", 422, **edit)


@pytest.mark.parametrize("options", [[], ["--first-match"]])
def test_the_preview_is_what_saving_then_does(start, monkeypatch, options):
    monkeypatch.setattr("nre.service.workbench.preview.TEXTS_A_STEP", 70)
    monkeypatch.setattr("nre.service.workbench.preview.SECONDS", 0)
    rng = random.Random(0)
    texts = list(dict.fromkeys("".join(rng.choices("abcd", k=6)) for _ in range(150)))
    write_rows("texts.csv", ({"text": text} for text in texts))
    Path("rules.tsv").write_text("A\taa\nB\tbb\nA\tab@@d\nB\tcd\n!A\tcc\n~B\tbcd\n")
    ask = start("rules.tsv", "texts.csv", *options)

    def labels():
        found = Matcher(nre.read_rules("rules.tsv", first_match=bool(options))).predict(texts)
        return [set(item.labels) for item in found]

    for _ in range(20):
        rule = rng.choice([None, *ask("rules/list")["rules"][2:]])
        words = ["".join(rng.choices("abcd", k=2)) for _ in range(2)]
        label = rng.choice(["A", "B", "!A", "~B", rule["label"] if rule else "C"])
        exclusion = rng.choice(["", words[1]]) if label[0] != "~" else ""
        edit = (shown(rule) if rule else {}) | {"draft": draft(label, words[0], exclusion)}
        parts = [
            ask("rules/preview", **edit, start=at)["effect"]["groups"] for at in range(0, len(texts), 70)
        ]
        before = labels()
        ask("rules/save", **edit)
        pairs = list(zip(before, labels(), strict=True))
        assert [sum(part[name]["texts"] for part in parts) for name in ("gained", "lost")] == [
            sum(bool(new - old) for old, new in pairs),
            sum(bool(old - new) for old, new in pairs),
        ]


def test_a_draft_shows_its_errors_tree_and_highlights(start):
    write_rows("texts.labels.csv", [{"text": "he stole 3", "labels": "theft"}])
    ask = start("rules.tsv", "texts.csv")
    [problem] = ask("rules/preview", draft=draft("theft", "入室(盗窃"))["problems"]
    assert (problem["severity"], problem["before"], problem["after"]) == ("error", "入室", "(盗窃")
    assert (
        "duplicate of line 1" in ask("rules/preview", draft=draft("theft", "stole"))["problems"][0]["message"]
    )
    answer = ask("rules/preview", draft=draft("fraud", "(he|she).{0,9}3", "joke"))
    either, gap, _ = answer["tree"][0]["series"]
    assert (len(either["any"]), gap["maximum"], answer["tree"][1]) == (2, 9, {"phrase": "joke"})
    gained = answer["effect"]["groups"]["gained"]
    assert (gained["texts"], gained["true"], gained["false"]) == (1, 0, 1)
    assert gained["examples"][0]["spans"] == [[0, 2, "he"], [9, 10, "3"]]


@pytest.mark.parametrize("options", [[], ["--literal"], ["--dialect", "js"]])
def test_forbidding_takes_the_words_as_they_are(start, options):
    ask, text = start("rules.tsv", "texts.csv", *options), "Well, he stole (a+b) [the show]/2, they say"
    [given] = ask("try/run", text=text)["given"]
    assert given["clause"] == "he stole (a+b) [the show]/2"
    ask("try/forbid", 422, text=text, label="theft", words="other words")
    ask("try/forbid", text=text, label="theft", words=given["clause"])
    found = ask("try/run", text=text)
    assert (found["given"], found["others"][0]["label"]) == ([], "theft")
    assert ask("try/run", text="he stole aab t/2")["given"]
