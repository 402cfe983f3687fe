import re
from functools import partial
from pathlib import Path

import pytest

import nre

ROOT = Path(__file__).parents[1]


def test_the_example_of_the_docs_trains_a_model_that_finds_more(tiny_encoder, tmp_path, monkeypatch):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(nre, "fit", partial(nre.fit, encoder=tiny_encoder, fast=True))
    names = {}
    exec(re.search("```python(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.S)[1], names)
    by_model, by_regex = names["model"].predict(names["new"]), nre.match(names["rules"], names["new"])
    assert sum(bool(x.labels) for x in by_model) > sum(bool(x.labels) for x in by_regex)


def test_rule_options_reach_pairs_and_files(tmp_path):
    (tmp_path / "rules.tsv").write_text("a\tc.t\n")
    for rules in ([("a", "c.t")], tmp_path / "rules.tsv"):
        found = nre.match(rules, ["C.T", "cat"], literal=True, ignore_case=True)
        assert [x.labels for x in found] == [["a"], []]
    with pytest.raises(nre.NreError, match="Give literal to `read_rules`"):
        nre.match(nre.read_rules(tmp_path / "rules.tsv"), [], literal=True)


def test_a_pinned_case_that_fails_stops_the_fit(tiny_encoder):
    options = {"rules": [("spam", "prize")], "encoder": tiny_encoder}
    assert nre.fit(texts=["a prize"], pinned={"win a prize": "Spam", "hello": []}, **options).labels == [
        "spam"
    ]
    with pytest.raises(nre.NreError, match="hello"):
        nre.RuleClassifier(pinned={"hello": "spam"}, **options).fit(["a prize"])
