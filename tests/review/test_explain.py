import io
import re
import sys
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest
from wcwidth import wcswidth

from nre.cli import main
from nre.data.arguments import as_rules
from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.model.model import Model
from nre.review.explain.explain import explain, why_not


def under(mark, page):
    """The characters that stand above a mark on the screen."""
    lines, found = page.split("\n"), ""
    for above, below in pairwise(lines):
        if re.fullmatch(r"[ ^~x]+", below):
            padded = above.ljust(len(below))
            found += "".join(x for at, x in enumerate(padded) if below[wcswidth(padded[:at]) :][:1] == mark)
    return found


def plain(*rules):
    return Matcher(as_rules(rules))


@pytest.mark.parametrize(("name", "fixture"), [("relations", "model"), ("crime", "chinese_model")])
def test_marks_stand_under_the_spans_that_predict_gives(name, fixture, example, request):
    model, kinds = request.getfixturevalue(fixture), Counter()
    texts = [row["text"] for file in ("texts.csv", "labelled.csv") for row in example(name, file)]
    for text, prediction in zip(texts, model.predict(texts), strict=True):
        for item in (item for item in prediction.evidence if kinds[item.kind] < 12):
            page = explain(model, text, item.label, width=40)
            kinds[item.kind] += 1
            assert page.startswith(f"{item.label}: {item.kind}")
            assert (f"rule, line {item.rule}:" in page) == ("Output" in page) == (item.kind != "learned")
            relied_on = "".join(span.text for span in item.spans if span.pattern is None)
            assert under("~", page) == relied_on
            matched = {at for x in item.spans if x.pattern is not None for at in range(x.start, x.end)}
            assert under("^", page) == "".join(text[at] for at in sorted(matched))
    assert set(kinds) > {"exact"}


@pytest.mark.parametrize(
    ("rule", "text", "reason", "module"),
    [
        ("跟在.*后面", "他跟在旁边", "Not found: Find_Positive(后面)", "Find_Positive(后面)"),
        ("跟在.*后面", "后面有人跟在一旁", 'Wrong order: "跟在" must come before "后面"', "And_Ordered"),
        ("跟在.{0,2}后面", "跟在那个行人后面", "4 characters apart, and the rule allows 2", "And_Ordered"),
        ("跟在.{3,}后面", "跟在他后面", "1 characters apart, and the rule needs 3", "And_Ordered"),
        (r"跟在\s*后面", "跟在他后面", "Wrong gap", "And_Ordered"),
        (
            "跟踪@@事主.*跟随",
            "事主跟随并跟踪",
            'Vetoed: the part after @@ matches "事主", "跟随"',
            "And_Ordered",
        ),
        ("尾随.*抢|跟在.*后面", "他跟在旁边", "Not found: Find_Positive(后面)", "Find_Positive(后面)"),
    ],
)
def test_why_not_names_what_stopped_the_closest_rule(rule, text, reason, module):
    page = explain(plain(("甲", "无关.*内容"), ("甲", rule)), text, "甲")
    assert page.startswith("甲: not given") and reason in page and f"line 2: {rule}" in page
    [stop] = [line for line in page.split("\n") if "stops here" in line]
    assert module in stop
    tree = page[page.index("  Output") :].split("\n")
    assert len({wcswidth(line[: re.search(r"\d\.\d\d", line).start()]) for line in tree}) == 1


def test_a_neural_model_shows_a_veto_and_the_winning_label(model):
    text = "The <e1>fire</e1> was caused by a <e2>spark</e2>."
    page = explain(model, text, "Cause-Effect")
    assert "Vetoed" in page and under("x", page) == "</e1> caused by <e2>"
    assert "Effect-Cause won" in explain(model, text, "Product-Producer")


def test_a_soft_match_that_scores_too_low_says_why_the_regex_failed(chinese_model):
    learned = chinese_model.learned
    learned = replace(
        learned, decision=replace(learned.decision, threshold=1.0, rare_labels=[False] * len(learned.labels))
    )
    strict = Model(chinese_model.rules, learned, chinese_model.summary)
    page = explain(strict.with_rules([("抢劫", "威胁.{0,8}现金")]), "威胁那名正在值班的店员现金", "抢劫")
    assert "only softly" in page and "9 characters apart, and the rule allows 8" in page
    assert "the label needs 1.00" in page


@pytest.mark.parametrize("variant", ["whole", "no modules", "no engine", "new label"])
def test_every_label_is_explained_as_predict_decides(model, example, variant):
    changes = {"no modules": {"soft": None}, "no engine": {"teacher": None}}
    model = Model(model.rules, replace(model.learned, **changes.get(variant, {})), model.summary)
    if variant == "new label":
        model = model.with_rules([("Pet", r"\b(cat|dog)s?\b.*birds@@^no"), ("Cause-Effect", "caused")])
    texts = [*(row["text"] for row in example("relations", "new.csv")[:6]), "😀", "\ud800", "</e2> x <e2>"]
    for text, prediction in zip(texts, model.predict(texts), strict=True):
        assert explain(model, text).startswith((*prediction.labels, "No label")[0])
        for label in model.labels:
            assert (f"{label}: not given" in explain(model, text, label)) == (label not in prediction.labels)


def test_a_long_text_shows_its_marked_lines_and_counts_the_rest():
    text = "无关" * 500 + "扒窃" + "内容" * 500
    page = explain(plain(("甲", "扒窃")), text, width=42)
    assert under("^", page) == "扒窃" and "[1,000 characters without a mark]" in page
    assert "[982 characters without a mark]" in page


def test_a_text_cannot_steer_the_terminal_and_colour_adds_nothing_else():
    model, text = plain(("甲", "扒.*窃")), "\x1b[2J\t扒\x07窃"
    page, coloured = explain(model, text), explain(model, text, colour=True)
    assert page.replace("\n", "").isprintable() and under("^", page) == "扒窃"
    assert coloured != page == re.sub(r"\x1b\[[\d;]+m", "", coloured)


def test_an_unknown_label_and_an_empty_text_are_refused(model):
    with pytest.raises(NreError, match=r"nearest are 'Cause-Effect'"):
        explain(model, "text", "cause-efect")
    with pytest.raises(NreError, match="empty"):
        explain(model, " ")


def test_the_command_takes_an_edited_rule_file(model_folder, tmp_path, capsys):
    (rules := tmp_path / "rules.tsv").write_text("# pets\nPet\thamster\n")
    assert main(["explain", str(model_folder), "a hamster", "--rules", str(rules), "--label", "Pet"]) == 0
    page = capsys.readouterr().out
    assert "line 2: hamster" in page and under("^", page) == "hamster" and "\x1b" not in page


@pytest.mark.parametrize(
    ("content", "kind", "words"),
    [
        ("label\trule\tid\npet\tcat\tP-1\n!pet\tscan\tP-2\n", "forbidden", ("line 3 (P-2)", "scan")),
        ("pet\tcat\n~pet\tcat scan\n", "allowed", ("line 2", "cat scan")),
    ],
)
def test_the_owners_word_is_named_by_its_place(model, tmp_path, content, kind, words):
    (rules := tmp_path / "rules.tsv").write_text(content)
    edited = model.with_rules(rules)
    for judge in (edited, edited.matcher):
        obstacle = why_not(judge, "a cat scan", "pet").obstacles[0]
        assert (obstacle.kind, obstacle.words) == (kind, words) and why_not(judge, "a cat", "pet") is None
        assert str(obstacle) in explain(judge, "a cat scan")
        assert ("rule, line 2 (P-1): cat" in explain(judge, "a cat")) == (kind == "forbidden")


def test_a_veto_in_another_script_is_shown_in_the_texts_own(chinese_model):
    page = explain(chinese_model.with_rules([("杀人", "杀死@@生猪")]), "殺死生豬", "杀人")
    assert "Vetoed" in page and under("x", page) == "生豬"


def test_marks_stay_in_place_on_a_console_that_lacks_the_characters(model_folder, tmp_path, monkeypatch):
    (rules := tmp_path / "rules.tsv").write_text("Pet\thamster\n")
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    assert main(["explain", str(model_folder), "一只 hamster", "--rules", str(rules), "--label", "Pet"]) == 0
    page = console.buffer.getvalue().decode()
    assert under("^", page) == "hamster" and "`- Find_Positive(hamster)" in page
