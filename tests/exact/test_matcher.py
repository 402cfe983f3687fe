import pickle
import random
import re
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from nre.exact import backtracking
from nre.exact.early_end import head_of
from nre.exact.matcher import Firings, Matcher
from nre.exact.pruning import Pruner
from nre.exact.symbolic import RuleTimeout, run_node
from nre.exact.tree_pattern import tree_pattern
from nre.parser.phrases import fold
from nre.parser.regex.reader import read_pattern
from nre.parser.regex.writer import write_pattern
from nre.parser.rules import make_rules
from nre.parser.symbolic import parse_rule
from nre.records import Evidence, Prediction, Span
from tests.generated_rules import random_patterns, random_texts


def matcher(*rules):
    """Each rule is a label and a source, or just a source."""
    pairs = [("x", rule) if isinstance(rule, str) else rule for rule in rules]
    return Matcher(make_rules([(line, *pair, ()) for line, pair in enumerate(pairs, 1)], "rules.tsv"))


@pytest.mark.parametrize("ignoring_case", [False, True])
def test_generated_rules_fire_and_veto_as_under_re(ignoring_case):
    patterns = [pair for pair in random_patterns(7, 900) if ignoring_case or "(?i" not in pair[0]]
    rng = random.Random(7)
    rules = [(positive, rng.choice(patterns) if rng.random() < 0.4 else None) for positive in patterns]
    engine = matcher(*(f"{positive[0]}@@{negative[0] if negative else ''}" for positive, negative in rules))
    texts, expected = random_texts(7, 300), []
    for text in texts:
        expected.append(Firings([], []))
        for index, (positive, negative) in enumerate(rules):
            if positive[1].search(text):
                vetoed = negative and negative[1].search(text)
                (expected[-1].vetoed if vetoed else expected[-1].fired).append(index)
    # A small batch uses the guessed literals, and the large one tunes them.
    assert engine.run(texts[:50]) == expected[:50]
    assert engine.run(texts) == expected


def test_folding_joins_all_that_re_takes_as_the_same_letter():
    cased = [char for char in map(chr, range(sys.maxunicode + 1)) if char.lower() != char.upper()]
    alphabet, folds = "".join(cased), defaultdict(set)
    for char in cased:
        folds[char].update(map(fold, re.findall(f"(?i){char}", alphabet)))
    assert len(folds) > 2000 and all(found == {fold(char)} for char, found in folds.items())


def test_predictions_carry_the_first_firing_rule_and_its_spans():
    engine = matcher(("盗窃", "偷走@@抢"), ("盗窃", "撬.{0,3}(门|锁)"), ("盗窃", "撬"))
    spans = [Span(1, 2, "撬", "撬"), Span(3, 4, "锁", "锁")]
    assert engine.predict(["😀撬开锁", "偷走又抢", ""]) == [
        Prediction(["盗窃"], [Evidence("盗窃", 1.0, "exact", 2, spans)]),
        Prediction([], []),
        Prediction([], []),
    ]


def test_single_label_goes_by_votes_and_then_by_the_first_firing_rule():
    engine = matcher(("late", "z"), ("early", "a"), ("late", "b"), ("late", "c"))
    assert engine.labels == ["late", "early"]
    assert [found.labels for found in engine.predict(["abc", "ab"])] == [["early", "late"]] * 2
    single = engine.predict(["abc", "ab"], single_label=True)
    assert [(found.labels, found.evidence[0].rule) for found in single] == [(["late"], 3), (["early"], 2)]


@pytest.mark.parametrize("source", ["a.*b.*?(c|cd)", r"<e>\w+</e>.{0,9}b", r"( |^)b\W*( |$)"])
def test_short_and_long_texts_get_the_same_spans(source):
    engine, text = matcher(source), "a <e>x</e> b b cd c"
    assert engine.spans(0, text) == run_node(engine.rules[0].program.positive, text) != []
    assert engine.spans(0, text) == engine.spans(0, text + "\n" + "-" * 20_000)


def test_a_literal_does_not_match_across_two_texts():
    fired = [bool(firings.fired) for firings in matcher("ab").run(["a", "b", "", "ab\ud800", "a", "", "bab"])]
    assert fired == [False, False, False, True, False, False, True]


def test_no_rules_and_no_texts():
    assert matcher().run(["a"]) == [Firings([], [])]
    assert matcher("a").predict([]) == []


@pytest.mark.parametrize("source", [r"(a|aa)+\1$", r"a@@(a|aa)+\1$"])
def test_a_timeout_names_the_rule_and_the_row(monkeypatch, source):
    monkeypatch.setattr(backtracking, "TIME_LIMIT", 0.2)
    with pytest.raises(RuleTimeout) as raised:
        matcher("b", source).run([""] * 1500 + ["a" * 80 + "b"])
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.row == 1500
    assert f"line 2, {source}," in str(error)


def test_threads_and_pickling_give_the_serial_result():
    engine = matcher(*(pattern for pattern, _ in random_patterns(8, 30, backtracking=False)))
    batches = [random_texts(seed, 260) for seed in range(8)]
    copy = pickle.loads(pickle.dumps(engine))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(copy.predict, batches)) == [engine.predict(batch) for batch in batches]


@pytest.mark.parametrize("flags", ["", "(?i)"])
@pytest.mark.parametrize("alphabet", ["abA", "ab5é" + "".join(map(chr, range(0x4E00, 0x4E60)))])
def test_long_word_lists_match_where_and_what_re_does(flags, alphabet):
    rng = random.Random(0)

    def words(count):
        return "|".join("".join(rng.choices(alphabet, k=rng.randint(1, 6))) for _ in range(count))

    source = f"{flags}({words(300)}|b.b|{words(40)}).{{0,2}}(?:{words(300)})"
    engine, reference = matcher(source), re.compile(source)
    texts = ["".join(rng.choices(alphabet + "É---", k=rng.randint(0, 12))) for _ in range(400)]
    expected = [found and found.span() for found in map(reference.search, texts)]
    spans = [x.evidence[0].spans if x.labels else None for x in engine.predict(texts)]
    assert [x and (x[0].start, x[-1].end) for x in spans] == expected
    assert 0 < expected.count(None) < len(texts)
    pruner = Pruner(engine.rules[0].program.positive)
    pruned = [(node := pruner.prune(text)) and run_node(node, text) for text in texts]
    assert [x and x[0].start for x in pruned] == [x and x[0] for x in expected]


@pytest.mark.parametrize("source", [r"\bab", r"(b|^a)b", r"(?m)^ab|ba", r"(?a)\b盗|^ab", r"(?i)\bAb|^b"])
def test_an_anchor_means_the_same_behind_its_word(source):
    rng = random.Random(0)
    texts = ["".join(rng.choices("aAb \n盗", k=rng.randrange(6))) for _ in range(500)]
    assert [bool(x.fired) for x in matcher(source).run(texts)] == [bool(re.search(source, x)) for x in texts]


def test_lower_case_patterns_take_the_same_letters_as_re():
    cased = "".join(char for char in map(chr, range(0x3000)) if char.lower() != char.upper())
    for source in ["(?i)i", "(?i)S", "(?i)k", "(?i)σ", "(?i)[^h-t]", "(?i)µ"]:
        fired = [bool(firings.fired) for firings in matcher(source).run(list(cased))]
        assert fired == [bool(re.search(source, char)) for char in cased]


def test_a_long_text_goes_to_re_only_if_it_cannot_be_slow_there():
    pattern = tree_pattern(parse_rule(r"stole.*phone.*\w+ed\b").positive)
    assert pattern.safe_length < 1000
    assert pattern.is_safe("he stole a phone. " + "and then he walked. " * 100)
    assert not pattern.is_safe("stole phone " * 170)
    assert not pattern.is_safe("stole phone " * 8 + "a" * 2000)


@pytest.mark.parametrize("ending", ["b", "b$", r"b\b", "b(?!c)", "(?>bcc|b)c"])
def test_a_long_text_is_not_taken_to_end_with_its_opening(ending):
    source = f"a.*-.*{ending}"
    texts = [f"a-{'x' * gap}bcc{'x' * 3000}" for gap in range(600)]
    assert tree_pattern(parse_rule(source).positive).safe_length < 3000
    assert [bool(x.fired) for x in matcher(source).run(texts)] == [bool(re.search(source, x)) for x in texts]


@pytest.mark.parametrize("source", [r"\d.*\d", r"\d.*x|\bq.*\d", r"(?<=\n)(\d|q).*?\d"])
def test_a_long_text_goes_to_re_if_the_search_ends_within_a_few_starts(source):
    pattern, filler = tree_pattern(parse_rule(source).positive), "word " * 3000
    assert pattern.safe_length < len(filler)
    assert pattern.is_safe(f"{filler}\n1 {filler} 2x") and pattern.is_safe(f"{filler}\n1 {filler}")
    assert not pattern.is_safe("\n1" * 100 + f"\n{filler}")


def test_a_match_can_only_start_where_its_head_does():
    rng = random.Random(0)
    pieces = [
        "a",
        "b+",
        "a*",
        r"\b",
        "(a|b.*c)",
        "(ab*){2}",
        "(a+c)?",
        "(?=.*c)",
        "(?!b+a)",
        "[bc]{1,2}",
        "|",
    ]
    for _ in range(300):
        source = "".join(rng.choices(pieces, k=rng.randint(1, 4)))
        whole, head = re.compile(source), re.compile(write_pattern(head_of(read_pattern(source, 0))))
        assert "*" not in head.pattern and "+" not in head.pattern
        for text in ("".join(rng.choices("abc ", k=6)) for _ in range(20)):
            assert all(head.match(text, at) for at in range(7) if whole.match(text, at)), (source, text)
