"""An owner's whole loop, against `nre workbench` as a process of its own."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import nre
from nre.data.output import write_rows
from nre.data.texts import read_labelled
from nre.modules.book import Entry
from nre.modules.sheet import read_phrases

DATA = Path(__file__).parents[2] / "data"
MARKUP = '<img src=x onerror="document.title=1"> 😀 stole'
expect.set_options(timeout=60_000)


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Starts the command and gives its address. A second call kills the first process, and takes its port."""
    monkeypatch.chdir(tmp_path)
    processes, port = [], "0"

    def run(*arguments):
        nonlocal port
        for process in processes:
            process.kill()
            process.communicate()
        command = [sys.executable, "-m", "nre", "workbench", *arguments, "--no-browser", "--port", port]
        processes[:] = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True)]
        url = processes[0].stdout.readline().split()[4]
        port = url.rpartition(":")[2].strip("/")
        return url

    yield run
    for process in processes:
        process.terminate()
        process.communicate()
        assert process.returncode == 0


CASES = {
    "en": {
        "example": "relations",
        "options": ["--single-label"],
        "keys": ["2"],
        "width": 1200,
        "menu": ["Label", "Rules", "Try a text", "Phrases", "Fit"],
        "rule": ("Entity-Destination", "</e1>.* (onto|into) .*<e2>"),
        "wrong": "In the film, <e1>tea</e1> went onto the <e2>stage</e2>.",
        "forbidden": "Forbidden: the rule on line 21",
        "phrase": ("onto", "atop of"),
        "headline": "The model labels",
    },
    "zh-CN": {
        "example": "crime",
        "options": [],
        "keys": ["2", "Enter"],
        "width": 375,
        "menu": ["标注", "规则", "试一试", "短语", "训练"],
        "rule": ("故意伤害", "殴打|打伤|踢伤"),
        "wrong": "社区播放短片，演员假装殴打同伴。",
        "forbidden": "被禁止：第 19 行的规则",
        "phrase": ("殴打", "狠揍"),
        "headline": "模型标出",
    },
}


@pytest.mark.parametrize("locale", CASES)
def test_the_whole_loop(launch, open_page, example, tiny_encoder, locale):
    case = CASES[locale]
    shutil.copy(DATA / case["example"] / "rules.tsv", "rules.tsv")
    rows = example(case["example"], "labelled.csv")[:30]
    rows += [row | {"labels": None} for row in example(case["example"], "texts.csv")[:120]]
    write_rows("cases.xlsx", rows)
    arguments = [
        "rules.tsv",
        "cases.xlsx",
        "--labels",
        "cases.xlsx",
        "--encoder",
        tiny_encoder,
        *case["options"],
    ]
    page = open_page(launch(*arguments), locale=locale, width=case["width"])
    labels = list(dict.fromkeys(rule.label for rule in nre.read_rules("rules.tsv")))

    def press(*keys):
        """Answers by keyboard, and gives the text that was shown once the page has moved on."""
        text = page.inner_text("#subject")
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator("#subject")).not_to_have_text(text)
        return text

    def visit(view):
        assert page.evaluate("document.documentElement.scrollWidth") == case["width"]
        page.click(f"#view-{view}")

    def on_disk():
        return {item.text: item.labels for item in read_labelled("cases.xlsx", labels)}

    expect(page.locator("nav a")).to_have_text(case["menu"])
    earlier = on_disk()
    first, _, mistake = press(*case["keys"]), press("s"), press("0")
    assert on_disk() == earlier | {first: (labels[1],), mistake: ()}
    launch(*arguments)
    page.reload()
    expect(page.locator("#labelled")).to_have_text("32")
    press("u")
    assert (page.inner_text("#subject"), on_disk()) == (mistake, earlier | {first: (labels[1],)})

    label, pattern = case["rule"]
    visit("rules")
    page.fill("#rule-label", label)
    page.fill("#pattern", f"({pattern}")
    expect(page.locator("#problems mark")).to_have_text("(")
    page.fill("#pattern", pattern)
    page.reload()
    expect(page.locator("#effect-gained")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#effect mark").first).to_be_visible()
    page.press("#pattern", "Enter")
    expect(page.locator("#delete-rule")).to_be_visible()
    assert Path("rules.tsv").read_text(encoding="utf-8").endswith(f"\n{label}\t{pattern}\n")

    visit("try")
    page.fill("#trial-text", case["wrong"])
    expect(page.locator("#given .chip")).to_have_text([label])
    page.click("#pin-without-0")
    expect(page.locator("#pins li")).to_have_count(1)
    page.click("#forbid-0")
    expect(page.locator("#given .chip")).to_have_count(0)
    expect(page.locator("#others li").first).to_contain_text(case["forbidden"])
    assert [(x.text, x.labels) for x in read_labelled("cases.pinned.csv", labels)] == [(case["wrong"], ())]
    assert nre.match("rules.tsv", [case["wrong"]])[0].labels == []

    visit("fit")
    page.click("#fit-action")
    page.click("#cancel")
    expect(page.locator("#start .notice")).to_be_visible()
    page.click("#fit-action")
    page.reload()
    expect(page.locator("#difference h2").first).to_contain_text(case["headline"], timeout=240_000)
    assert not Path("cases.model").exists()
    page.click("#keep")
    expect(page.locator("#current")).to_be_visible()
    model = nre.load("cases.model")
    assert model.id in page.inner_text("#current")
    assert model.origin.inputs.keys() >= {"labels", "pinned"}
    assert model.single_label == bool(case["options"])
    assert not Path("cases.model.candidate").exists()

    visit("phrases")
    phrase, stand_in = case["phrase"]
    page.fill("#new-phrase", phrase)
    page.fill("#new-stand-in", stand_in)
    page.keyboard.press("Enter")
    expect(page.locator("#find-phrase")).to_have_value(stand_in)
    expect(page.locator(".toggle.good")).to_have_count(1)
    expect(page.locator(".toggle.good")).to_have_attribute("aria-pressed", "true")
    page.locator(".toggle.bad").click()
    expect(page.locator(".toggle.bad")).to_have_attribute("aria-pressed", "true")
    assert read_phrases("cases.phrases.csv") == [Entry(phrase, stand_in, keep=False)]
    visit("label")
    press("0")


def test_mistakes_in_a_rule_are_explained_in_chinese(launch, open_page):
    Path("rules.tsv").write_text("盗窃\t偷\n", encoding="utf-8")
    write_rows("texts.csv", [{"text": "偷了"}])
    page = open_page(launch("rules.tsv", "texts.csv") + "#view=rules", locale="zh-CN")
    page.fill("#rule-label", "盗窃")
    advice = {
        "(偷": "括号没有闭合",
        "偷)": "多了一个右括号",
        "*偷": "量词前面没有内容",
        "偷": "与第 1 行重复",
        "偷|": "空的分支会命中所有文本",
        "偷｜窃": "全角的 ｜",
        "偷.{0，3}钱": "请写 {0,3}",
        "偷@@偷": "永远不会生效",
    }
    for pattern, words in advice.items():
        page.fill("#pattern", pattern)
        expect(page.locator("#problems")).to_contain_text(words, timeout=10_000)


def test_two_tabs_markup_and_a_stopped_server(launch, open_page):
    Path("rules.tsv").write_text(
        "<b>theft</b>\tstole\n" + "".join(f"desk {x}\tcall {x}\n" for x in range(12))
    )
    write_rows("texts.csv", [{"text": MARKUP}])
    url = launch("rules.tsv", "texts.csv")
    page, other = open_page(url), open_page(url)
    for tab in (page, other):
        expect(tab.locator("#subject")).to_have_text(MARKUP)
    other.keyboard.type("/desk 11\n1\n")
    expect(other.locator("#last b")).to_have_text("Saved: desk 11; <b>theft</b>")
    page.keyboard.press("0")
    expect(page.get_by_role("alert")).to_contain_text("labelled elsewhere: desk 11; <b>theft</b>")
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError('Failed to fetch')) }")
    page.keyboard.press("0")
    expect(page.get_by_role("alert")).to_contain_text("this was not done")
    expect(page.locator("#subject")).to_have_text(MARKUP)
    assert read_labelled("texts.labels.csv", ["desk 11"])[0].labels == ("desk 11", "<b>theft</b>")

    other.click("#view-rules")
    other.click("#rule-1")
    expect(other.locator("#effect .text")).to_have_text(MARKUP)
    other.click("#effect >> text=Try it")
    expect(other.locator("#given mark")).to_have_text("stole")
    assert other.locator("img, b b").count() == 0
