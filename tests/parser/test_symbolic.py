import copy
import pickle
import random
import re

import pytest

from nre.parser.render import to_regex
from nre.parser.rpn import to_rpn
from nre.parser.symbolic import MAX_RULE_LENGTH, RuleSyntaxError, parse_gap, parse_rule, split_rule
from nre.parser.tree import AndOrdered, Exact, Find, Gap, Or, Program, leaves
from tests.generated_rules import compiled, random_texts


def test_the_papers_example():
    assert to_rpn(parse_rule("跟在.*后面|跟踪@@事主.*跟随")) == (
        "Find_Positive(跟在) Find_Positive(后面) And_Ordered(any) Find_Positive(跟踪) Or "
        "Find_Negative(事主) Find_Negative(跟随) And_Ordered(any) And_Unordered Output"
    )


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        ("a@@b", ("a", "b")),
        ("a@@", ("a", "")),
        ("a@b", ("a@b", "")),
        ("@@b", ("", "b")),
        ("a@@b@@c", ("a", "b@@c")),
        (r"a\@\@b", (r"a\@\@b", "")),
        (r"a\@@@b", (r"a\@", "b")),
        (r"a\\@@b", (r"a\\", "b")),
    ],
)
def test_split_rule(source, parts):
    assert split_rule(source) == parts


@pytest.mark.parametrize(
    ("source", "phrases"),
    [
        (" made of ", [" made of "]),
        (r"a\.b\(c\)", ["a.b(c)"]),
        ("酒后?开车", ["酒后开车", "酒开车"]),
        ("封山[期区]", ["封山期", "封山区"]),
        ("colou?r", ["colour", "color"]),
        ("e[- ]?mail", ["e-mail", "e mail", "email"]),
        ("(a|an|the) key", ["a key", "an key", "the key"]),
        ("(win|win)", ["win"]),
        ("(?x) late  fee  # a note", ["latefee"]),
        ("<b>(cup|mug)</b>", ["<b>", "cup", "mug", "</b>"]),
        ("第264条", ["第", "264", "条"]),
        (r"(?<!不)同意(\d)\1签字", ["同意", "签字"]),
        (r"( |^)(tea|ale)[^\w]* (\w+ ){0,1}(pot)[^\w]*( |$)", ["tea", "ale", "pot"]),
        (
            "[ab][cd][ef][gh][ij]",
            [a + c + e + g for a in "ab" for c in "cd" for e in "ef" for g in "gh"] + ["i", "j"],
        ),
    ],
)
def test_words_become_whole_phrases(source, phrases):
    assert [leaf.phrase for leaf in leaves(parse_rule(source).positive) if isinstance(leaf, Find)] == phrases


def test_markers_and_digits_stay_exact():
    found = leaves(parse_rule("<e1>room 12</e1>").positive)
    assert [(leaf.phrase, leaf.can_go_soft) for leaf in found] == [
        ("<e1>", False),
        ("room ", True),
        ("12", False),
        ("</e1>", False),
    ]


@pytest.mark.parametrize(
    ("pattern", "minimum", "maximum"),
    [
        (".*", 0, None),
        (".{2,8}", 2, 8),
        ("[^，。]*?", 0, None),
        (r"(\w+ ){0,1}", 0, None),
        (r"\W\b\d{1,3}", 2, 4),
    ],
)
def test_gaps_know_their_width(pattern, minimum, maximum):
    gap = Gap(pattern, minimum, maximum)
    assert parse_rule(f"甲{pattern}乙") == Program(AndOrdered(Find("甲"), Find("乙"), gap))
    assert parse_gap(pattern) == gap


@pytest.mark.parametrize(
    ("source", "tree"),
    [
        (".*late.*", Find("late")),
        ("(?i)late", Find("late", flags=re.IGNORECASE)),
        ("late|", Or(Find("late"), Exact(""))),
        (r"(to|at)(\w)-\2", AndOrdered(Or(Find("to"), Find("at")), Exact(r"(\w)-\1"))),
        ("(very )+late", AndOrdered(Exact("(very )+"), Find("late"))),
        ("^.*late", AndOrdered(Exact("^"), Find("late"), Gap(".*", 0, None))),
    ],
)
def test_trees(source, tree):
    assert parse_rule(source) == Program(tree)


@pytest.mark.parametrize("separator", ["|", ".*"])
def test_thousands_of_parts_need_no_deep_stack(separator):
    words = ["".join(chr(97 + int(digit)) for digit in str(number)) for number in range(1000, 3000)]
    program = parse_rule(separator.join(words))
    assert [leaf.phrase for leaf in leaves(program.positive)] == words
    assert pickle.loads(pickle.dumps(program)) == copy.deepcopy(program) == program


@pytest.mark.parametrize(
    ("source", "position", "cause"),
    [
        ("盗窃(入室", 2, "missing )"),
        ("ok@@盗[窃", 5, "unterminated character set"),
        ("a(?<=b+)", 1, "fixed-width"),
        ("a{99999999999}", 1, "too large"),
        ("(a{1000}){1000}", 9, "100,000 repetitions"),
        pytest.param("(" * 51 + ")" * 51, 50, "50 deep", id="nested"),
        pytest.param("(" * 5000, 0, "50 deep", id="past the stack"),
        pytest.param("a" * (MAX_RULE_LENGTH + 1), MAX_RULE_LENGTH, "1,000,000 characters", id="long"),
    ],
)
def test_errors_are_located(source, position, cause):
    with pytest.raises(RuleSyntaxError, match=re.escape(cause)) as raised:
        parse_rule(source)
    assert raised.value.position == position
    assert len(str(pickle.loads(pickle.dumps(raised.value)))) < 400


def test_the_deepest_rule_allowed_parses():
    source = "(a1|b.c" * 50 + ")" * 50
    assert re.search(to_regex(parse_rule(source)), "b-ca1")


def test_the_caret_allows_for_wide_and_invisible_characters():
    with pytest.raises(RuleSyntaxError) as raised:
        parse_rule("盗窃\ta)")
    assert str(raised.value).splitlines()[1:] == [r"    盗窃\ta)", "           ^"]


SCRAPS = [
    *"ab1 0盗()()[]{}|*+?^$.\\\\-,#:=!<>@\n\t\x00\ud800",
    *[
        "(?",
        "(?:",
        "(?P<n>",
        "(?P=n)",
        "(?(1)",
        "(?(n)",
        "(?#",
        "(?x)",
        "(?i)",
        "(?-i:",
        "(?x:",
        "(?<=",
        "(?>",
        "(a)",
    ],
    *[r"\1", r"\0", r"\b", r"\w", r"\x4", r"\u00", r"\N{", "{1,2}", "{,}", "[^", "[a-", "[]", "@@"],
]


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("seed", [0, 1])
def test_any_input_gives_an_equivalent_tree_or_a_located_error(seed):
    rng, texts, trees = random.Random(seed), [*random_texts(seed, 12), *SCRAPS[:30]], 0
    for _ in range(5000):
        source = "".join(rng.choices(SCRAPS, k=rng.randint(1, 7)))
        references = [compiled(part) for part in split_rule(source)]
        try:
            program = parse_rule(source)
        except RuleSyntaxError as error:
            assert not all(references), source
            assert 0 <= error.position <= len(source) and str(error).endswith("^")
            continue
        trees += 1
        for reference, part in zip(references, split_rule(to_regex(program)), strict=True):
            written = re.compile(part)
            assert all(bool(reference.search(text)) == bool(written.search(text)) for text in texts), source
    assert 1000 < trees < 4000
