import os
import random
import re
import shutil
import subprocess
from base64 import b64encode
from pathlib import Path

import pytest

from nre.exact.matcher import Matcher
from nre.parser.errors import RuleSyntaxError
from nre.parser.rules import RuleOptions, make_rule
from nre.parser.tree import AndOrdered, Find, leaves, walk

ENGINES = Path(__file__).parent / "engines"
COMMANDS = {"java": ["java", ENGINES / "Find.java"], "js": ["node", ENGINES / "find.js"]}
PATTERNS = int(os.environ.get("DIALECT_PATTERNS", 250))

SHARED = (
    r"a b A é 盗 走 5 - _ \. \n \r \x41 \u76d7 . . \d \D \w \W \s \S \v [ab] [^a] [a-z] [^\w盗] [\W5] [\d-]"
    r" [A-Z盗] [^\S\n] [\u4e00-\u9fa5] \p{L} \P{L} \p{Nd} [\p{P}a] \cJ "
)
ATOMS = {
    "java": SHARED + r"\h \H \V \R \p{IsHan} \p{InCJKUnifiedIdeographs} \p{Alpha} \P{Punct} \p{Lower} \p{Lu}"
    r" \pL \p{IsAlphabetic} \p{javaLetterOrDigit} \p{sc=Latin} \Q.-\E \Qa\E [\Qa-\E5] \x{76D7} \0101"
    r" [a-z&&[^b]] [盗[走a]] [^a[b]] []a] [\w&&[^\d]&&[^_]] [^a-z&&[^b]] [a-c&&b5] [[:alpha:]] [\w-a] ] }",
    "js": SHARED + r"\p{Script=Han} \u{76d7} [^] [] [a[] [a&&b] [\b] [a-\d] \0 \101 \/ ] {",
}
ANCHORS = {"java": r"^ $ \b \B \A \z \Z", "js": r"^ $ \b \B"}
OPENERS = ["(", "(", "(?:", "(?=", "(?!", "(?<=", "(?<!", "(?<name>"]
JAVA_OPENERS = [*OPENERS, "(?>", "(?i:", "(?-i:", "(?s:", "(?U:"]
QUANTIFIERS = ["?", "??", "{2}", "{0,2}", "{1,3}?", "*", "+", "{2,}"]


def random_pattern(rng, dialect):
    def series(depth, is_behind):
        items = []
        for _ in range(rng.randint(1, 3)):
            roll, opener = rng.random(), ""
            if roll < 0.15:
                items.append(rng.choice(ANCHORS[dialect].split()))
                continue
            if roll < 0.4 and depth < 2:
                opener = rng.choice(JAVA_OPENERS if dialect == "java" else OPENERS)
                behind = is_behind or opener in ("(?<=", "(?<!")
                items.append(
                    f"{opener}{'|'.join(series(depth + 1, behind) for _ in range(rng.randint(1, 2)))})"
                )
            else:
                items.append(rng.choice(ATOMS[dialect].split()))
            # Java does not backtrack into a repeated \R, and cannot size an open-ended look-behind.
            if rng.random() < 0.3 and opener[-1:] not in ("=", "!") and r"\R" not in items[-1]:
                items[-1] += rng.choice(QUANTIFIERS[: 5 if is_behind else None])
        return "".join(items)

    pattern = series(0, False)
    if rng.random() < 0.1:
        pattern = rng.choice([r"(a|b)?{}\1", r"(?<n>\w){}\k<n>", "{}|b5"]).format(pattern)
    if dialect == "js":
        return f"/{pattern}/{rng.choice(['', 'i', 'm', 's', 'gi'])}{rng.choice(['', 'u'])}"
    return rng.choice(["", "", "(?i)", "(?iu)", "(?m)", "(?s)", "(?d)", "(?md)", "(?U)", "(?x) "]) + pattern


@pytest.mark.parametrize("dialect", COMMANDS)
def test_rules_fire_where_the_real_engine_finds_them(dialect):
    if not shutil.which(COMMANDS[dialect][0]):
        assert not os.environ.get("NRE_TEST_ENGINES"), f"{COMMANDS[dialect][0]} is not installed"
        pytest.skip(f"{COMMANDS[dialect][0]} is not installed")
    rng = random.Random(0)
    texts = [
        "",
        *(
            "".join(rng.choices("aabbABéÉ盗走5５-_. \n\r\u2028\u3000，]", k=rng.randint(1, 6)))
            for _ in range(150)
        ),
    ]
    patterns = [random_pattern(rng, dialect) for _ in range(PATTERNS)]
    lines = [
        b",".join(b64encode(text.encode()) for text in texts),
        *(b64encode(x.encode()) for x in patterns),
    ]
    answers = subprocess.run(COMMANDS[dialect], input=b"\n".join(lines), capture_output=True, check=True)
    compared, wrong = 0, {}
    for pattern, answer in zip(patterns, answers.stdout.decode().split(), strict=True):
        try:
            rule = make_rule(1, "x", pattern, options=RuleOptions(dialect=dialect))
        except RuleSyntaxError as error:
            assert answer == "E" or re.search("look-behind|the flag u", error.cause), (pattern, error.cause)
            continue
        if answer != "E":
            compared += 1
            firings = Matcher([rule]).run(texts)
            if missed := [
                x for x, y, z in zip(texts, firings, answer, strict=True) if bool(y.fired) != int(z)
            ]:
                wrong[pattern] = missed[:2]
    assert wrong == {}
    assert compared > 0.7 * PATTERNS


def fires(source, text, **options):
    return bool(Matcher([make_rule(1, "x", source, options=RuleOptions(**options))]).run([text])[0].fired)


@pytest.mark.parametrize(
    ("source", "hit", "miss"),
    [
        ("[[:alpha:]]+ing", "running", "5ing"),
        ("^[[:^digit:][:space:]]+$", "a b\n", "a5"),
        (r"/^\w+$/u", "盗窃", "盗 窃"),
        (r"/盗\w/", "盗a", "盗窃"),
        ("~refund~i@@/no refund/i", "REFUND", "No refund"),
        (r"/a \h b # gap/x", "a\tb", "ab"),
        (r"(?P<x>a|b)\g{-1}(?P=x)\k{x}", "bbbb", "aabb"),
        (r"^(<)?a(?(1)>)$", "<a>", "<a"),
        (r"\p{Han}\K\x{8d70}\z", "盗走", "盗走\n"),
        (r"(?<=a|bc)d", "bcd", "cd"),
        (r"/a$/D", "a", "a\n"),
        (r"(?U)(?>a+)a", "aa", "a"),
        (r"/usr/bin", "/usr/bin", "usr"),
    ],
)
def test_pcre(source, hit, miss):
    assert fires(source, hit, dialect="pcre") and not fires(source, miss, dialect="pcre")


@pytest.mark.parametrize(
    ("dialect", "source", "position"),
    [
        ("java", "ab(?<!未.*)c", 2),
        ("java", r"a\p{Klingon}", 1),
        ("java", r"ab\G", 2),
        ("java", "a{name}", 1),
        ("java", r"a\2(b)(c)", 1),
        ("pcre", r"\((?R)\)", 2),
        ("pcre", "a(*SKIP)b", 1),
        ("pcre", "a{,3}", 1),
        ("pcre", "x[:alpha:]", 1),
        ("js", r"/a\p{L}/", 1),
        ("js", r"/a\Z/", 1),
        ("js", r"[\uD800-\uDBFF]", 1),
        ("js", "/a@@b/i", 2),
    ],
)
def test_what_cannot_be_translated_is_a_located_error(dialect, source, position):
    with pytest.raises(RuleSyntaxError) as caught:
        make_rule(1, "x", source, options=RuleOptions(dialect=dialect))
    assert caught.value.position == position


@pytest.mark.parametrize(
    ("dialect", "source", "phrases"),
    [
        ("java", r"(?<!没有|未)[盗[偷]]走.{0,4}(?<amount>\d+)\Q元(整)\E", ["偷走", "盗走", "元(整)"]),
        ("java", r"(?i)money back\b", ["money back"]),
        ("js", "/(cli|terminal) fails/i", ["cli fails", "terminal fails"]),
    ],
)
def test_words_still_become_finds(dialect, source, phrases):
    rule = make_rule(1, "x", source, options=RuleOptions(dialect=dialect))
    assert [leaf.phrase for leaf in leaves(rule.program.positive) if isinstance(leaf, Find)] == phrases


@pytest.mark.parametrize("whole_words", [False, True])
def test_a_gap_stays_one_repeated_class(whole_words):
    rule = make_rule(
        1, "x", r"(?i)\bcat.{0,3}dog", options=RuleOptions(dialect="java", whole_words=whole_words)
    )
    gaps = [node.gap.pattern for node in walk(rule.program.positive) if isinstance(node, AndOrdered)]
    assert r"[^\n\r\x85\u2028\u2029]{0,3}" in gaps
