from dataclasses import replace

import pytest

from nre.data.arguments import as_rules
from nre.data.texts import TextRows
from nre.exact.matcher import Matcher
from nre.model.drift import Drift, Measure
from nre.model.summary import Estimate, Summary
from nre.records import LabelledText
from nre.review.diff.verdict import judge
from nre.review.metrics import Counts
from nre.review.report.cases import Side, make_cases
from nre.review.report.page import write_page

MARKUP = '<e1>x</e1> <!--<script></script><script>document.title = "ran"</script> &amp; {{ 1 }} "q"'
THEFT = "<b>盗窃</b> \"'"
LONG = "前" * 500 + "盗得" + "后" * 500
PAIRS = [(THEFT, "盗走@@误报"), ("Markup", "<e1>x</e1>"), (THEFT, "窃取"), (THEFT, "偷了")]
RULES = as_rules(PAIRS + [("Markup", f"</script>{number}") for number in range(30)])
RULES[0] = replace(RULES[0], id="DQ-7")
TRUTHS = {
    "😀𠮷盗得手机 (a+b)": (THEFT,),
    LONG: (THEFT,),
    MARKUP: ("Markup", "Unheard"),
    "没有盗得": (),
    "误报：盗走": (),
    "盗走 <e1>x</e1>": (THEFT,),
    **{f"盗走 {number}": (THEFT,) for number in range(11)},
    "窃取了目光": (),
}
REGEXES = Side.regexes(Matcher(RULES), single_label=False)


def predict(texts):
    """盗得 stands in softly for the fourth rule, and the first rule is always overruled."""
    predictions = Matcher(as_rules([(THEFT, "盗得"), *PAIRS[1:]])).predict(texts)
    for evidence in (item for found in predictions for item in found.evidence if item.rule == 1):
        evidence.kind, evidence.rule = "soft", 4
    return predictions


@pytest.fixture
def report(open_page, tmp_path):
    def open_report(address="", *, labelled=True, old=REGEXES, parts=None, **options):
        texts, new = list(TRUTHS), Side("model", REGEXES.matcher, predict)
        batch = TextRows("texts.csv", "text", list(range(len(texts))), [{}] * len(texts), texts)
        truths = [LabelledText(*item) if labelled else None for item in TRUTHS.items()]
        cases = list(make_cases(old, new, [(batch, truths)]))
        write_page(tmp_path / "report.html", "</title>", cases, old, new, **parts or {})
        return open_page((tmp_path / "report.html").as_uri() + address, **options)

    return open_report


def texts(page, selector=".text"):
    return [text.strip() for text in page.locator(selector).all_text_contents()]


def test_the_figures_and_the_texts_behind_them(report):
    page = report()
    assert page.inner_text("h1") == "The model finds 3 of 15 true labels. The regexes find 13."
    assert texts(page, "a.card .figure") == ["2", "12", "2 → 3"]
    assert "Unheard (1)" in page.inner_text(".notice")
    assert texts(page, "#by-label tbody tr:first-child td")[2:5] == ["92.3%", "50.0%", "−42.3"]
    assert texts(page) == ["😀𠮷盗得手机 (a+b)", f"…{LONG[460:-460]}…"]
    assert texts(page, "mark") == ["盗得", "盗得"]
    page.click(".fold >> nth=0")
    page.click(".fold")
    assert texts(page)[1] == LONG

    page.click("a.card.wrong")
    assert texts(page) == ["没有盗得", "盗走 <e1>x</e1>", "窃取了目光"]
    page.click("#by-rule >> text=DQ-7 · line 1")
    assert texts(page, "#groups button") == [
        *("Gained 0", "Lost 12", "Wrong 0", "Missed 12", "Added 0", "Dropped 12", "Vetoed 1", "All 13")
    ]
    page.click("#by-rule tbody tr:first-child td a")
    assert (texts(page), texts(page, "mark.veto")) == (["误报：盗走"], ["误报"])
    assert [bool(page.locator(f"#by-rule tbody tr:nth-child({x}) .tag").count()) for x in (4, 5)] == [
        False,
        True,
    ]


def test_the_view_is_kept_in_the_address(report):
    page = report()
    page.click("#group-lost")
    page.select_option("#label", THEFT)
    page.focus("#texts-next")
    page.keyboard.press("Enter")
    assert page.evaluate("document.activeElement.id") == "texts-next"
    page.reload()
    assert (texts(page), page.input_value("#label")) == (["盗走 9", "盗走 10"], THEFT)
    page.fill("#search", "走 3 ")
    assert (texts(page), texts(page, "mark"), texts(page, "mark .found")) == (
        ["盗走 3"],
        ["盗", "走"],
        ["走"],
    )
    page.go_back()
    assert (page.input_value("#search"), page.inner_text("#texts-range")) == ("", "11–12 of 12")
    page.go_back()
    page.go_back()
    assert page.input_value("#label") == ""
    page.goto(page.url + "&page=99&label=absent&rule=x")
    assert page.inner_text("#texts-range") == "11–12 of 12"


def test_markup_stays_text_and_highlights_name_their_labels(report):
    page = report("#group=all&search=<e1>")
    assert texts(page) == [MARKUP, "盗走 <e1>x</e1>"]
    assert [x.get_attribute("data-label") for x in page.locator("li:last-child sup").all()] == [
        THEFT,
        "Markup",
    ]
    assert page.title() == "Regex against model: </title>"
    assert page.locator("e1, b b, option b, .page script").count() == 0


def test_tables_by_keyboard_and_at_phone_width_in_chinese(report):
    page = report(locale="zh-CN", width=375)
    assert page.inner_text("h1") == "15 个真实标签中，模型找到 3 个，正则找到 13 个。"
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert "共 34 行，显示 20 行" in page.inner_text("#by-rule")
    page.click("#by-rule >> text=显示全部")
    page.focus("#by-rule-sort-0")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    assert texts(page, "#by-rule td code") == [rule.source for rule in reversed(RULES)]
    name = page.locator("#by-rule tbody th").first
    left = name.bounding_box()["x"]
    assert page.evaluate("document.getElementById('by-rule-scroll').scrollLeft = 300")
    assert name.bounding_box()["x"] == left
    page.click("#language")
    assert page.inner_text("h1").startswith("The model finds")


def test_the_fits_precision_is_not_claimed_for_unlabelled_texts(report):
    summary = Summary(90, 50, 9, 2, Estimate(50, 0.9, 0.4, 0.93, 0.8, (0.9, 0.95), (0.7, 0.9), 0.1))
    drift = Drift(18, [Measure("hit_rate", 0.5, 0.05, True), Measure("length", 9, 10, False)])
    page = report(labelled=False, parts={"summary": summary, "drift": drift})
    assert texts(page, ".card h3") == ["Coverage", "Added", "Dropped"]
    assert "need not hold for those of this report" in page.inner_text("#summary")
    assert page.inner_text(".notice").endswith("to them. Rules hit 5% of them (50% in the fit).")


def test_two_versions_with_a_verdict(report):
    verdict = judge([(Counts(1, 1, 1), Counts(0, 0, 1))] * 12)
    page = report(old=replace(REGEXES, name="rules.tsv"), parts={"verdict": verdict})
    assert page.inner_text("h1") == "The new version finds 3 of 15 true labels. The old one finds 13."
    assert page.inner_text(".notice.bad").startswith("F1: the old version is better")
