import random
from dataclasses import replace
from functools import partial

import pytest

from nre.cli import main
from nre.data.output import write_rows
from nre.data.rule_files import read_rules
from nre.model.model import Model
from nre.modules.book import Entry
from nre.parser.rules import make_rule
from nre.parser.seq2seq.rewrite import Rewrite
from nre.records import LabelledText
from nre.review.metrics import micro_counts
from nre.review.suggest.edits import Edit
from nre.review.suggest.output import describe
from nre.review.suggest.suggest import suggest as suggest_stand_ins
from scripts.suggest_gain import by_re

FILLERS = ["today", "soon", "again", "too", "kindly", "now", "twice", "yet", "so", "early", "late", "often"]

suggest = partial(suggest_stand_ins, with_correlates=True)


def plain(model, *rules, **changes):
    """A model that has learned nothing, so that only true labels judge."""
    changes |= {"teacher": None, "single_label": False}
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
        before, place = (
            counts(rules),
            len(rules) if suggestion.edit.adds_rule else rules.index(suggestion.before),
        )
        rules[place : place + 1] = [suggestion.after]
        after = counts(rules)
        assert after.right - before.right == suggestion.effect.right
        assert after.given - before.given == suggestion.effect.right + suggestion.effect.wrong
    assert advice.suggestions and rules == advice.rules
    assert advice.judged == (counts(model.rules), counts(rules))
    assert "the model is the judge" in describe(advice)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("入室.*盗走@@归还", ["入室.*(盗走|顺走)@@归还"]),
        ("入室.*[盗偷]走@@归还", ["入室.*[盗偷]走@@归还", "入室.*顺走@@归还"]),
    ],
)
def test_a_stand_in_takes_its_phrases_place_and_a_correlate_stays_out_unless_asked(
    chinese_model, rule, expected
):
    model = chinese_model.with_rules([("甲", rule)]).with_phrases([Entry("盗走", "顺走", True)])
    labelled = [
        *varied("入室后顺走{}", "甲"),
        *varied("入室后{}"),
        *varied("出门顺走{}"),
        *varied("{}的净重", "甲"),
    ]
    advice = suggest_stand_ins(model, [], labelled)
    assert sources(advice) == expected and "+8 right, +0 wrong on 8 texts" in describe(advice)
    first, _, rest = describe(suggest(model, [], labelled)).partition("no stand-ins")
    assert "顺走" in first and "净重" in rest and "净重" not in first


def test_a_label_that_the_owner_forbids_counts_as_forbidden(model):
    labelled = [*varied("repay {}", "money"), *varied("never repay {}"), *varied("{}")]
    advice = suggest(plain(model, ("money", "refund"), ("!money", "never")), [], labelled)
    assert sources(advice) == ["refund", "never", r"\brepay\b"] and advice.measured[1].precision == 1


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
    rule = Edit("phrase", "a", 0, "new", "old").applied([make_rule(1, "a", source)], 2)
    assert (rule and rule.source) == expected


@pytest.fixture
def command(model_folder, tmp_path):
    """`repay` stands for `refund`, and `hamster` merely goes with its label."""
    labelled = [*varied("{}, repay", "money"), *varied("{}, hamster", "pet"), *varied("{}")]
    write_rows(
        texts := tmp_path / "texts.csv", ({"text": x.text, "labels": x.labels or "-"} for x in labelled)
    )
    write_rows(book := tmp_path / "book.csv", [{"phrase": "refund", "stand-in": "repay"}])
    start = ["suggest", model_folder, texts, "--labels", texts, "--phrases", book]
    return lambda rules, new, *more: main(list(map(str, [*start, "--rules", rules, "-o", new, *more])))


def test_the_written_file_keeps_order_notes_and_comments(command, tmp_path, capsys):
    lines = ["# 规则", "money\trefund\tby Ann", "", "  # pets", "pet\tcats?\tdogs too?", "# end"]
    (rules := tmp_path / "rules.tsv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert command(rules, new := tmp_path / "new.tsv") == 0
    lines[1] = "money\trefund|\\brepay\\b\tby Ann"
    assert new.read_text("utf-8-sig").splitlines() == lines
    assert "line 2, money: add a stand-in" in capsys.readouterr().out

    for name in ("new.tsv", "new.xlsx"):
        assert command(rules, tmp_path / name, "--correlates") == 0
        assert [x.source for x in read_rules(tmp_path / name)] == [
            r"refund|\brepay\b",
            "cats?",
            r"\bhamster\b",
        ]
    assert command(rules, rules) == 2 and "would replace an input" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--ignore-case"], ["R1,money,refund|\\brepay\\b,Ann", "R2,pet,cat,Bo"]),
        (["--literal"], ["R1,money,refund,Ann", "R2,pet,cat,Bo", ",money,repay,"]),
    ],
)
def test_the_owners_columns_keep_their_names(command, tmp_path, options, expected):
    (rules := tmp_path / "rules.csv").write_text(
        "编号,类别,规则,备注\nR1,money,refund,Ann\nR2,pet,cat,Bo\n", "utf-8"
    )
    assert command(rules, new := tmp_path / "new.csv", *options) == 0
    assert new.read_text("utf-8").splitlines() == ["编号,类别,规则,备注", *expected]
