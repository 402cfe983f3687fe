import pickle
import random
import re

import orjson
import pytest

from nre.data.rule_files import read_rules
from nre.exact.matcher import Firings, Matcher
from nre.parser.rules import RuleOptions, make_rules


def matcher(*pairs, **options):
    rows = [(line, *pair, ()) for line, pair in enumerate(pairs, 1)]
    return Matcher(make_rules(rows, "rules", RuleOptions(**options)))


def labels(matcher, *texts, **keywords):
    return [" ".join(prediction.labels) for prediction in matcher.predict(texts, **keywords)]


def test_a_bar_forbids_its_label_wherever_it_fires():
    found = matcher(("!theft", "false alarm@@no false"), ("theft", "stole"), ("fraud", "scam"))
    assert labels(found, "stole, scam, false alarm", "stole, no false alarm") == ["fraud", "theft"]
    assert found.run(["false alarm", "stole, false alarm"]) == [Firings([], [], [0]), Firings([], [0], [0])]
    assert found.barring("theft", "false alarm").line == 1
    assert found.barring("fraud", "false alarm") is None
    assert labels(pickle.loads(pickle.dumps(found)), "stole, false alarm") == [""]


def test_an_allow_list_cancels_only_the_hits_that_it_overlaps():
    rng = random.Random(0)
    for _ in range(100):
        word, *allowed = ("".join(rng.choices("ab", k=rng.randint(2, 3))) for _ in range(3))
        found = matcher(("x", word), ("y", word), ("~x", "|".join(allowed)))
        for text in ("".join(rng.choices("abc", k=8)) for _ in range(10)):
            covered = {
                at + x for y in allowed for at in range(8) if text.startswith(y, at) for x in range(len(y))
            }
            hits = [at for at in range(8) if text.startswith(word, at)]
            free = [at for at in hits if covered.isdisjoint(range(at, at + len(word)))]
            starts = {item.label: item.spans[0].start for item in found.predict([text])[0].evidence}
            assert starts == {label: x[0] for label, x in (("x", free), ("y", hits)) if x}
            assert (
                (found.allowing(0, text) is not None)
                == (0 in found.run([text])[0].vetoed)
                == ((hits and not free) or False)
            )


def test_a_gap_crosses_an_allowed_phrase():
    assert labels(matcher(("ad", "找.*下单|代购"), ("~*", "代购商")), "找代购商下单", "代购商") == ["ad", ""]


def test_priority_decides_where_a_text_gets_one_label(tmp_path):
    (tmp_path / "r.csv").write_text("label,rule,priority\ntaxi,UBER,2\ntaxi,TRIP,2\nfood,EATS,1\nbus,BUS,\n")
    found = Matcher(read_rules(tmp_path / "r.csv"))
    assert labels(found, "UBER EATS TRIP", "BUS TRIP", single_label=True) == ["food", "taxi"]
    assert labels(found, "UBER EATS TRIP") == ["food taxi"]
    assert found.run(["TRIP"], single_label=True) == [Firings([1], [], [2])]
    assert found.barring("taxi", "UBER EATS", single_label=True).line == 4


def test_first_match_takes_the_first_rule_that_is_not_vetoed_or_barred():
    found = matcher(("a", "x@@v"), ("b", "y"), ("a", "z"), ("c", "x"), ("!b", "w"), first_match=True)
    assert labels(found, "zyx", "zy", "xv", "yzw") == ["a", "b", "c", "a"]


@pytest.mark.parametrize("dialect", ["python", "java", "js"])
def test_whole_words_never_start_or_end_inside_a_latin_word(dialect):
    rng = random.Random(0)
    texts = ["".join(rng.choices("aAé5加+ ", k=rng.randint(1, 5))) for _ in range(300)]
    for source in ["a", "aé|加", r"a\+", "加a?", "a.a", "[a加]+"]:
        found = matcher(("x", source), whole_words=True, ignore_case=True, dialect=dialect)
        for text, firing in zip(texts, found.run(texts), strict=True):
            edges = [at for at in range(len(text) + 1) if not re.match("[aAé5]{2}", f" {text}"[at:])]
            fits = any(re.fullmatch(source, text[a:b], re.I) for a in edges for b in edges)
            assert bool(firing.fired) == fits, (source, text)


def test_a_respelled_matcher_reads_respelled_texts():
    fold = lambda text: text.translate(str.maketrans("盜門０１", "盗门01"))  # noqa: E731
    found = matcher(("a", "(?<!門)盜[^門]{1,2}[０-１]+"), ("~a", "盜門|盜版")).respelled(fold)
    assert labels(found, *map(fold, ["盜x１", "門盜x１", "盜x門１", "盜版１"])) == ["a", "", "", ""]


def test_a_record_has_a_rule_id_only_where_the_rule_has_one(tmp_path):
    (tmp_path / "r.csv").write_text("id,label,rule\nR1,a,x\n,b,x\n")
    [prediction] = Matcher(read_rules(tmp_path / "r.csv")).predict(["x"])
    for record in (prediction.to_dict(), orjson.loads(orjson.dumps(prediction))):
        assert [item.get("rule_id", "absent") for item in record["evidence"]] == ["R1", "absent"]
