import random
import re
import tempfile
from pathlib import Path

import pytest

from nre.cli import main
from nre.data.rule_books.book import read_rule_book
from nre.parser.errors import for_console
from nre.parser.rules import RuleOptions
from nre.parser.symbolic import parse_rule
from nre.review.implication import implies
from nre.review.lint import lint
from tests.generated_rules import random_patterns, random_texts


def problems(*rules, texts=None, **options):
    pairs = [("x", rule) if isinstance(rule, str) else rule for rule in rules]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "rules.tsv")).write_text("".join(f"{x}\t{y}\n" for x, y in pairs), "utf-8")
        return lint(read_rule_book(path, "utf-8", RuleOptions(**options)), texts)


@pytest.mark.parametrize(
    ("source", "severity", "words"),
    [
        ("盗窃(", "error", "Close the group"),
        ("撬.{0，3}门", "warning", "full-width comma, so it is plain text and no quantifier. Write {0,3}."),
        ("a@@b.{0, 3}c", "warning", "a space"),
        ("a｛2｝", "warning", "Write {2}."),
        ("盗窃|", "warning", "empty branch matches every text"),
        ("a(b||c)", "warning", "makes its group optional"),
        (r"\d*", "warning", "matches every text"),
        (r"\b盗窃", "warning", "Remove it"),
        (r"\bATM\b.*取款", "warning", r"Write (?a:\b)"),
        ("盗窃@@盗", "error", "never fires"),
        ("(盗|偷)走@@抢|走", "error", "never fires"),
        (r"a.{0,5}b\d+c@@a.*c", "error", "never fires"),
        (r"\bfee\b@@late|\bfee\b", "error", "never fires"),
        ("fee@@(?i)FEE", "error", "never fires"),
        ("fee@@late|", "error", "never fires"),
    ],
)
def test_mistakes_in_one_rule(source, severity, words):
    assert [problem.severity for problem in problems(source) if words in problem.message] == [severity]


@pytest.mark.parametrize(
    "source",
    [
        r"\bfee\b",
        r"(?a:\b)ATM取款",
        r"[\b]盗窃",
        r"a\{0，3}|[{0，3}]|/user/{id}|{ }|a{1,2}",
        "( |^)fee",
        "(?i)fee@@fee",
        "盗|偷@@盗",
        r"a\s*b@@a.*b",
        r"fee@@\bfee",
        "a.*b@@ab",
        "a.*b@@a.{0,9}b",
    ],
)
def test_sound_rules_pass(source):
    assert problems(source) == []


def test_a_boundary_matters_once_there_is_chinese_around():
    assert [problem.line for problem in problems(r"\bATM\b", "取款")] == [1]
    assert r"(?a:\b)" in problems(r"\bATM\b", texts=["在ATM取款", "an ATM"])[0].message
    assert re.search(r"(?a:\b)ATM(?a:\b)", "在ATM取款")


def test_duplicates_and_conflicts():
    found = problems(("a", "cat|dog"), ("a", "(dog|cat)@@"), ("b", "cat|dog"), ("c", "cat|dog@@hot"))
    assert [problem.line for problem in found] == [2, 3]
    assert "duplicate of line 1" in found[0].message
    assert "line 1 has the same pattern under the label a" in found[1].message


def test_dead_and_redundant_rules():
    rules = ["fee", "late fee", "refund", "paid@@fee", ("other", "late")]
    found = problems(*rules, texts=["late fee", "paid a fee"])
    assert [problem.line for problem in found] == [2, 3, 4]
    assert "line 1 gives" in found[0].message
    assert "none of the 2 texts" in found[1].message
    assert "vetoed" in found[2].message


def test_deleting_every_dead_and_redundant_rule_changes_no_label():
    rng, texts = random.Random(9), random_texts(9, 60)[1:]
    rules = [(rng.choice("abcdefgh"), pattern) for pattern, _ in random_patterns(9, 150)]
    found = [
        problem
        for problem in problems(*rules, texts=texts)
        if re.match("dead|redundant|dupl", problem.message)
    ]
    kept = [rule for line, rule in enumerate(rules, 1) if line not in {problem.line for problem in found}]
    assert 0 < len(kept) < 100

    def labels(rules):
        return [{label for label, pattern in rules if re.search(pattern, text)} for text in texts]

    assert labels(kept) == labels(rules)


def test_no_text_refutes_a_proved_implication():
    texts = random_texts(10, 400)
    rules = [
        (parse_rule(pattern).positive, {text for text in texts if reference.search(text)})
        for pattern, reference in random_patterns(10, 200)
    ]
    vetoes = [
        (parse_rule(pattern).positive, {text for text in texts if re.search(pattern, text)})
        for pattern in ["a", "(?i)a", "ab|盗", "a.*b|b.*a", "(?s)a.*b", "[ab] ?[盗窃]", "a|b|s|k|i|1"]
    ]
    proved = [(hits, vetoed) for rule, hits in rules for veto, vetoed in vetoes if implies(rule, veto)]
    assert len(proved) > 50 and all(hits <= vetoed for hits, vetoed in proved)


def test_the_command_prints_places_and_fails_on_errors(tmp_path, capsys):
    rules, texts = tmp_path / "rules.tsv", tmp_path / "texts.txt"
    rules.write_text("# notes\n盗窃\t撬.{0，3}门\n", "utf-8")
    texts.write_text("撬开门\n", "utf-8")
    assert main(["lint", str(rules), str(texts)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith(f"{rules}:2: warning: {{0，3}}")
    assert lines[1:3] == ["    撬.{0，3}门", "         ^"]
    assert lines[3].startswith(f"{rules}:2: warning: dead rule")

    rules.write_text("a\t(\nb\tfine\nc\t[\n", "utf-8")
    assert main(["lint", str(rules)]) == 1
    assert re.findall(r":(\d): error", capsys.readouterr().out) == ["1", "3"]


@pytest.mark.parametrize(
    ("source", "advice", "sound_under"),
    [
        ("/(cli|terminal)/i", "--dialect js or pcre", {"dialect": "js"}),
        ("a@@/b/", "--dialect js or pcre", {"dialect": "pcre"}),
        ("[[:alpha:]]+ing", "--dialect pcre", {"dialect": "pcre"}),
        ("[a-z&&[^b]]x", "--dialect java", {"dialect": "java"}),
        ("[盗[偷窃]]走", "--dialect java", {"dialect": "java"}),
        (r"\p{IsHan}{2}元", "--dialect java", {"dialect": "java"}),
        (r"(?<amount>\d+)元", "--dialect java or pcre or js", {"dialect": "js"}),
        (r"\Q(已判)\E", "--dialect java or pcre.", {"dialect": "pcre"}),
        ("(?<!没有|未)盗走", "--dialect java", {"dialect": "java"}),
        (r"分居\\d+年", "doubled backslash", {"literal": True}),
        (r"\\bfee\\b", "doubled backslash", {"literal": True}),
        (r"[\\u4e00-\\u9fa5]走", "doubled backslash", {"literal": True}),
        ("盗走 ", "this space", {"literal": True}),
        ("\bfee\b", "backspace", {"literal": True}),
        ("refund＠＠no refund", "Write @@", {"literal": True}),
        ("盗走｜窃取", "Write |", {"literal": True}),
        ("（盗走|窃取）手机", "Write ( )", {"literal": True}),
        ("撬.＊门", "Write *", {"literal": True}),
        ("${盗窃动词}手机", "no list is named 盗窃动词", {"literal": True}),
    ],
)
def test_a_rule_for_another_engine_gets_the_advice_that_cures_it(source, advice, sound_under):
    assert [advice in problem.message for problem in problems(source)] == [True]
    assert problems(source, **sound_under) == []


@pytest.mark.parametrize(
    "source", ["同伙（已判）", r"C:\\windows", "and/or", r"[\[a]b\]", "[(（]a[)）]", "a[｜|]b"]
)
def test_ordinary_rules_are_not_taken_for_another_engines(source):
    assert problems(source) == []


def test_match_shows_such_findings_too(tmp_path, capsys):
    (tmp_path / "rules.tsv").write_text("cli\t/cli/i\n")
    (tmp_path / "texts.txt").write_text("the CLI fails\n")
    assert main(["match", str(tmp_path / "rules.tsv"), str(tmp_path / "texts.txt")]) == 0
    assert "rules.tsv:1: warning: the slashes" in capsys.readouterr().err


def test_a_label_cannot_drive_the_terminal(tmp_path, capsys):
    (tmp_path / "rules.csv").write_text('label,rule\n"a\x1b[2J\nb",x\x1b(y|)\nc,x\x1b(y|)\n')
    main(["lint", str(tmp_path / "rules.csv")])
    shown = capsys.readouterr().out
    assert r"a\x1b[2J\nb" in shown and "\x1b" not in shown


def test_labels_that_differ_in_case_or_width_alone():
    [problem] = problems(("Refund", "a"), ("Refund", "b"), ("ｒefund", "c"))
    assert (problem.line, "are two labels" in problem.message) == (3, True)


def test_a_console_without_chinese_gets_escapes_and_a_caret_in_the_right_place():
    [problem] = problems("撬.{0，3}门")
    _, rule, caret = for_console(problem.message, "cp1252").split("\n")
    assert rule[caret.index("^") :] == r"\uff0c3}\u95e8"
    assert for_console(problem.message, "gbk") == problem.message
