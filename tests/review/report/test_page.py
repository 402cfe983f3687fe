"""The page in headless Chromium, driven by a script in a frame around it."""

import html
import json
import re
import shutil

import pytest

from nre.data.arguments import as_rules
from nre.data.texts import Batch
from nre.exact.matcher import Matcher
from nre.model.summary import Summary
from nre.records import LabelledText
from nre.review.report.cases import make_cases
from nre.review.report.page import render
from scripts.speed_report import drive

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
MARKUP = '<e1>x</e1> <!--<script></script><script>document.title = "ran"</script> &amp; {{ 1 }} "q"'
LABEL = "<b>盗窃</b> \"'"
LONG = "前" * 500 + "盗得" + "后" * 500
RULES = as_rules([(LABEL, "盗走"), ("Markup", "<e1>x</e1>"), ("Markup", "</script>never")])
TRUTHS = {
    "😀𠮷盗得手机 (a+b)": (LABEL,),
    LONG: (LABEL,),
    MARKUP: ("Markup",),
    "没有盗得": (),
    **{f"盗走 {number}": (LABEL,) for number in range(12)},
}
DRIVER = """<meta charset="utf-8"><iframe src="report.html" onload="drive(this.contentDocument)"></iframe>
<script>function drive(page) {
  const one = (selector) => page.querySelector(selector);
  const all = (selector) => [...page.querySelectorAll(selector)].map((node) => node.textContent.trim());
  const click = (selector) => (one(selector).click(), all(".text"));
  const set = (id, value, event) => {
    one(id).value = value;
    one(id).dispatchEvent(new Event(event));
    return all(".text");
  };
  const seen = {tabs: all("#groups button"), cards: all("a.card .figure"), first: all(".text")};
  seen.marks = all(".text mark");
  seen.unfolded = (click(".text button"), click(".text button"))[1];
  seen.wrong = click("a.card.wrong");
  seen.lost = click("#groups [data-group=lost]");
  seen.lostNext = click("#next");
  seen.ofRule = click('[data-rule="2"]');
  seen.ofLabel = (click("#rule"), set("#label", one("#label").options[1].value, "change"), all("#range"));
  seen.searched = [set("#search", "(A+B", "input").length, ...all("mark.found")];
  seen.sorted = (click("#rules th"), all("#rules td code"));
  seen.dead = all("#rules .tag");
  seen.labels = all("#labels td a");
  seen.foreign = all("e1, td b, option b, .text script").length;
  seen.title = page.title;
  document.body.append(Object.assign(document.createElement("pre"), {textContent: JSON.stringify(seen)}));
}</script>"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed.")
    folder, texts = tmp_path_factory.mktemp("page"), list(TRUTHS)
    batch = Batch("texts.csv", "text", list(range(len(texts))), [{}] * len(texts), texts)
    truths = [LabelledText(*item) for item in TRUTHS.items()]
    model = Matcher(as_rules([(LABEL, "盗得"), ("Markup", "<e1>x</e1>")]))
    cases = list(make_cases(Matcher(RULES), model.predict, [(batch, truths)], single_label=False))
    (folder / "report.html").write_bytes(b"".join(render("</title>", RULES, cases, [], Summary(1, 1, 1, 1))))
    found = re.search("<pre>(.*)</pre>", drive(CHROMIUM, folder, DRIVER))
    assert found, "The driver's script failed."
    return json.loads(html.unescape(found[1]))


def test_the_tabs_hold_the_texts_that_the_cards_count(seen):
    assert seen["tabs"] == ["Gained 2", "Lost 12", "Wrong 1", "Missed 12", "Added 3", "Dropped 12", "All 16"]
    assert seen["cards"] == ["2", "12", "1"]
    assert seen["wrong"] == ["没有盗得"]
    assert seen["lost"] + seen["lostNext"] == [f"盗走 {number}" for number in range(12)]


def test_highlights_count_code_points(seen):
    assert seen["first"][0] == "😀𠮷盗得手机 (a+b)"
    assert seen["marks"] == ["盗得", "盗得"]


def test_a_long_text_is_folded_around_its_evidence(seen):
    assert seen["first"][1] == f"…{LONG[460:-460]}…"
    assert seen["unfolded"] == LONG


def test_markup_stays_text(seen):
    assert seen["ofRule"] == [MARKUP]
    assert seen["labels"] == [LABEL, "Markup"]
    assert seen["title"] == "Regex against model: </title>"
    assert seen["foreign"] == 0


def test_filters_search_and_sorting(seen):
    assert seen["ofLabel"] == ["1–10 of 15"]
    assert seen["searched"] == [1, "(a+b"]
    assert seen["sorted"] == [rule.source for rule in reversed(RULES)]
    assert seen["dead"] == ["dead"]
