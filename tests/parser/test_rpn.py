import random

import pytest

from nre.parser.draw import draw
from nre.parser.rpn import from_rpn, to_rpn
from nre.parser.symbolic import RuleSyntaxError, parse_rule
from nre.parser.tree import Find
from tests.generated_rules import random_patterns


def test_generated_rules_read_back():
    patterns = [pattern for pattern, _ in random_patterns(1, 1000)]
    for source in [*patterns[:500], *map("{} @@{}".format, patterns[:500], patterns[500:])]:
        program = parse_rule(source)
        assert from_rpn(to_rpn(program)) == program, source


@pytest.mark.parametrize(
    "source", [r"a\) Or \(b", r"C:\\new", "a\tb\u3000c", r"a[)(]+b", r"(\)+)\1", "any", "a/i"]
)
def test_awkward_text_reads_back_from_one_line(source):
    rpn = to_rpn(parse_rule(source))
    assert rpn.isprintable()
    assert from_rpn(f" {rpn}\n") == parse_rule(source)


@pytest.mark.parametrize(
    "rpn",
    [
        "",
        "Find_Positive(a)",
        "Find_Positive(a Output",
        "Find_Positive(a) Or Output",
        "Find_Positive(a) Find_Positive(b) Output",
        "Find_Positive(a) Find_Negative(b) Or Output",
        "Find_Negative(a) Output",
        "Find_Positive(a) Output Output",
        r"Find_Positive(\xzz) Output",
        "Find_Positive(a) Find_Positive(b) And_Ordered(*) Output",
        "Exact_Positive(+) Output",
        pytest.param("Find_Positive(a) " + "Find_Positive(b) Or " * 2000 + "Output", id="deep"),
    ],
)
def test_malformed_rpn_is_a_located_error(rpn):
    with pytest.raises(RuleSyntaxError) as raised:
        from_rpn(rpn)
    assert 0 <= raised.value.position <= len(rpn)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_damaged_rpn_gives_a_tree_or_an_error():
    rng, rpn, refused = random.Random(0), to_rpn(parse_rule(r"(?i)a\(.{0,3}(b|\d+)@@c[)]*d")), 0
    for _ in range(1000):
        cut = rng.randrange(len(rpn))
        try:
            program = from_rpn(rpn[:cut] + rng.choice("()\\[/ xNu") + rpn[cut + rng.randrange(3) :])
        except RuleSyntaxError:
            refused += 1
        else:
            assert from_rpn(to_rpn(program)) == program
    assert 0 < refused < 1000


def test_drawing_with_notes():
    drawing = draw(parse_rule("撬.{0,8}门@@钥匙"), lambda node: "0.9" * isinstance(node, Find))
    assert drawing.splitlines() == [
        "Output",
        "└─ And_Unordered",
        "   ├─ And_Ordered(.{0,8})",
        "   │  ├─ Find_Positive(撬)  0.9",
        "   │  └─ Find_Positive(门)  0.9",
        "   └─ Find_Negative(钥匙)  0.9",
    ]
