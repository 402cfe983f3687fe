import random
from dataclasses import replace

import pytest

from nre.cli import main
from nre.data.output import write_rows
from nre.data.rule_files import read_rules
from nre.model.model import Model
from nre.parser.rules import make_rule
from nre.parser.seq2seq.rewrite import Rewrite
from nre.records import Evidence, LabelledText, Span
from nre.review.metrics import micro_counts
from nre.review.suggest.edits import Edit
from nre.review.suggest.judge import Judge
from nre.review.suggest.output import describe
from nre.review.suggest.suggest import advise, suggest
from scripts.suggest_gain import by_re

FILLERS = ["today", "soon", "again", "too", "kindly", "now", "twice", "yet", "so", "early", "late", "often"]


def plain(model, *rules, **changes):
    """A model that has learned nothing, so that only true labels judge."""
    changes |= {"teacher": None, "network": None, "ngrams": None, "single_label": False}
    return Model(model.rules, replace(model.learned, **changes), model.summary).with_rules(rules)


def varied(template, *labels, count=8):
    return [LabelledText(template.format(word), labels) for word in FILLERS[:count]]


def sources(advice):
    return [rule.source for rule in advice.rules]


@pytest.mark.parametrize(("name", "fixture"), [("relations", "model"), ("crime", "chinese_model")])
def test_each_effect_is_what_re_measures(name, fixture, example, request):
    model = request.getfixturevalue(fixture)
    texts = [row["text"] for row in example(name, "texts.csv")]
    labelled = [
        LabelledText(text, tuple(x.labels))
        for text, x in zip(texts[:200], model.predict(texts), strict=False)
    ]
    # With every other rule gone there is something to find, however weak the encoder is.
    model = model.with_rules(model.rules[::2])
    advice = suggest(model, texts, labelled)
    truth = [x.labels for x in [*labelled, *model.predict(advice.texts[len(labelled) :])]]

    def counts(rules):
        return micro_counts(by_re(rules, advice.texts, single_label=model.single_label), truth, model.labels)

    rules = list(model.rules)
    for suggestion in advice.suggestions:
        before, place = counts(rules), rules.index(suggestion.before) if suggestion.before else len(rules)
        rules[place : place + 1] = [suggestion.after]
        after = counts(rules)
        assert after.right - before.right == suggestion.effect.right
        assert after.given - before.given == suggestion.effect.right + suggestion.effect.wrong
    assert advice.suggestions and rules == advice.rules
    assert advice.judged == (counts(model.rules), counts(rules))
    assert "the model is the judge" in describe(advice)


def test_a_phrase_joins_its_rule_and_keeps_the_veto(model):
    labelled = [
        *varied("a refund {}", "money"),
        *varied("{} repay", "money"),
        *varied("{}"),
        *varied("{} repay, not", count=1),
    ]
    advice = suggest(plain(model, ("money", "refund|cash back@@not")), [], labelled)
    assert sources(advice) == [r"refund|cash back|\brepay\b@@not"]
    assert "+8 right, +0 wrong on 8 texts" in describe(advice) and "estimate" not in describe(advice)


def test_a_soft_match_becomes_an_alternative_in_its_place(model):
    model = plain(model, ("盗窃", "入室.*盗走"))
    labelled = [
        *varied("入室后又立即盗得{}", "盗窃"),
        *varied("入室后又立即{}"),
        *varied("出门后又立即盗得{}"),
        *varied("入室后又立即盗{}"),
    ]
    judge = Judge.of(model, [], labelled)
    assert not advise(model, judge).suggestions
    spans = [Span(0, 2, "入室", "入室"), Span(6, 8, "盗得", "盗走")]
    judge.evidence[:8] = [[Evidence("盗窃", 0.9, "soft", 1, spans)]] * 8
    assert sources(advise(model, judge)) == ["入室.*(盗走|盗得)"]


def test_a_model_that_learned_nothing_does_not_judge(model):
    advice = suggest(plain(model, ("a", "x")), ["x", "y"])
    assert not advice.suggestions and "needs --labels" in describe(advice)


def test_a_new_rule_keeps_the_phrase_in_its_place_among_markers(model):
    labelled = [
        *varied("<e1>{0}</e1> went into <e2>{0}</e2>", "in"),
        *varied("<e1>{0}</e1> went by <e2>{0}</e2> and went into town"),
    ]
    rules = suggest(plain(model, ("in", "inside")), [], labelled).rules
    texts = ["<e1>a</e1> went into <e2>b</e2>", "went into <e1>a</e1> <e2>b</e2>"]
    assert len(rules) == 2 and by_re(rules, texts, single_label=False) == [["in"], []]


def test_frequent_false_hits_get_a_veto_and_chance_ones_do_not(model):
    model = plain(model, ("fire", "fire@@drill"))
    labelled = [*varied("a fire {}", "fire", count=12), *varied("a fire sale {}", count=6)]
    assert sources(suggest(model, [], labelled)) == [r"fire@@drill|\bsale\b"]
    chance = random.Random(0)
    noise = [" ".join(["fire", *chance.sample(FILLERS, 3)]) for _ in range(60)]
    labelled = [LabelledText(text, ("fire",) * (chance.random() < 0.7)) for text in noise]
    assert not suggest(model, [], labelled).suggestions


@pytest.mark.parametrize(
    "secret",
    ["Quimby", "13800138000", "AB-1234-X", "ann@example.org", "王建国", "张某", "泌阳县", "三千五百"],
)
def test_names_and_numbers_stay_out_however_well_they_predict(model, secret):
    def advice(word):
        labelled = [*varied(f"{{}}, {word}.", "yes"), *varied("{}.")]
        return suggest(plain(model, ("yes", "yes")), [], labelled)

    assert advice("盗窃" if not secret.isascii() else "certainly").suggestions
    assert not advice(secret).suggestions


def test_copies_of_a_text_are_one_witness(model):
    assert not suggest(plain(model, ("a", "x")), [], varied("repay {}", "a", count=1) * 50).suggestions


def test_a_rewrite_is_taken_only_if_it_helps_on_these_texts(model):
    rewrites = [Rewrite(1, "a", "red pipe", "pipe", 9, 0), Rewrite(2, "b", "big cat", "cat", 9, 0)]
    model = plain(model, ("a", "red pipe"), ("b", "big cat"), rewrites=rewrites)
    advice = suggest(model, [], [*varied("pipe {}", "a", count=2), *varied("cat {}")])
    assert sources(advice) == ["pipe", "big cat"] and "before  red pipe" in describe(advice)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("old", "old|new"),
        ("(a|old|b) c@@old", "(a|old|b|new) c@@old"),
        ("bold.* old ", "bold.* (old|new) "),
        (r"(x).*old.*\1", None),
        ("x.*[old]", None),
        ("olds?", None),
    ],
)
def test_a_phrase_is_added_to_the_rule_as_typed(source, expected):
    rule = Edit("phrase", "a", 0, "new", "old").applied([make_rule(1, "a", source)])
    assert (rule and rule.source) == expected


def test_the_written_file_keeps_order_notes_and_comments(model_folder, tmp_path, capsys):
    lines = ["# 规则", "money\trefund\tby Ann", "", "  # pets", "pet\tcats?\tdogs too?", "# end"]
    (rules := tmp_path / "rules.tsv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    labelled = [*varied("{}, repay", "money"), *varied("{}, hamster", "pet"), *varied("{}")]
    write_rows(
        texts := tmp_path / "texts.csv", ({"text": x.text, "labels": x.labels or "-"} for x in labelled)
    )
    command = ["suggest", model_folder, texts, "--labels", texts, "--rules", rules]
    assert main([*map(str, command), "-o", str(tmp_path / "new.tsv")]) == 0
    lines[1] = "money\trefund|\\brepay\\b\tby Ann"
    assert (tmp_path / "new.tsv").read_text("utf-8").splitlines() == [*lines, "pet\t\\bhamster\\b\tsuggested"]
    assert "line 2, money: add a phrase" in capsys.readouterr().out

    assert main([*map(str, command), "-o", str(tmp_path / "new.xlsx")]) == 0
    from_text, from_sheet = ([x.source for x in read_rules(tmp_path / f"new.{y}")] for y in ("tsv", "xlsx"))
    assert from_text == from_sheet
    assert main([*map(str, command), "-o", str(rules)]) == 2
    assert "would replace an input" in capsys.readouterr().err
