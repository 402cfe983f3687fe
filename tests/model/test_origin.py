import json
import pickle
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import nre
from nre.model.origin import record_origin, rules_id

RELEASED = sorted(Path(__file__).parents[1].glob("released/format-[123]*"))


def test_the_id_and_origin_stay_through_saving(model, model_folder):
    for copy in (nre.load(model_folder), pickle.loads(pickle.dumps(model))):
        assert (copy.id, copy.origin) == (model.id, model.origin)
    assert json.loads((model_folder / "manifest.json").read_bytes())["version"] == 4


def test_the_id_follows_the_rules_and_the_weights_alone(model, model_folder):
    rules = model.matcher.all_rules
    assert nre.load(model_folder).with_rules(rules).id == model.id
    assert model.with_rules(rules[:-1]).id != model.id
    assert record_origin(model.with_rules(rules), ["other texts"], []).id == model.id

    documents, arrays = model.content()
    group = next(name for name in arrays if any(x.dtype.kind == "f" for x in arrays[name].values()))
    arrays[group] = {name: x * 2 if x.dtype.kind == "f" else x for name, x in arrays[group].items()}
    assert type(model).from_files(documents, arrays).id != model.id


def test_the_origin_gives_the_date_the_versions_and_the_inputs(model):
    origin = model.origin
    assert datetime.now(UTC) - datetime.fromisoformat(origin.created) < timedelta(hours=1)
    assert origin.versions["nre"] == nre.__version__
    assert {"rules", "texts", "labels"} <= origin.inputs.keys()
    other = record_origin(model.with_rules(model.matcher.all_rules), ["other texts"], []).origin
    assert other.inputs["rules"] == origin.inputs["rules"]
    assert other.inputs["texts"] != origin.inputs["texts"]


@pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)
def test_an_old_folder_has_an_id_that_it_keeps_and_no_profile(folder, tmp_path):
    old = nre.load(folder)
    old.save(tmp_path)
    assert nre.load(tmp_path).id == old.id == nre.load(folder).id
    assert old.origin.created is None and old.origin.profile is None


def test_a_rule_file_has_an_id(model):
    rules = model.matcher.all_rules
    renamed = [replace(rules[0], label="other"), *rules[1:]]
    assert rules_id(rules) == rules_id(list(rules))
    assert len({rules_id(rules), rules_id(renamed), rules_id(rules, single_label=True)}) == 3
