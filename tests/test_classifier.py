import csv
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score, get_scorer
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

import nre
from nre import NreError, RuleClassifier, api

DATA = Path(__file__).parents[1] / "data"
RELATIONS, CRIME = DATA / "relations" / "rules.tsv", DATA / "crime" / "rules.tsv"


@pytest.fixture(scope="module")
def relations():
    return pd.read_csv(DATA / "relations" / "new.csv")


@pytest.fixture
def fits(monkeypatch, model, chinese_model):
    """The labels of each call of `nre.fit`, which hands out a model that is already fitted."""
    calls = []

    def fit(rules, texts, labels, *, single_label, **options):
        calls.append(labels)
        return model if single_label else chinese_model

    monkeypatch.setattr(api, "fit", fit)
    return calls


def test_a_search_over_a_pipeline_of_partly_labelled_pandas_columns(tiny_encoder, relations, tmp_path):
    files = [pd.read_csv(DATA / "relations" / name) for name in ("labelled.csv", "texts.csv")]
    table = pd.concat(files).sample(frac=1, random_state=0)
    classifier = RuleClassifier(RELATIONS, fast=True, encoder=tiny_encoder)
    pipeline = make_pipeline(FunctionTransformer(pd.DataFrame.get, kw_args={"key": "text"}), classifier)
    folds = [next(KFold(4).split(table))]
    search = GridSearchCV(pipeline, {"ruleclassifier__precision": [0.7]}, cv=folds, error_score="raise")
    search.fit(table, table["labels"])
    fitted = search.best_estimator_[-1].model_
    assert (fitted.summary.labelled, fitted.summary.texts) == (60, len(table))
    assert fitted.summary.estimate is not None

    by_regex = [(found.labels or ["Other"])[0] for found in api.match(RELATIONS, relations["text"])]
    assert search.score(relations, relations["labels"]) > accuracy_score(relations["labels"], by_regex)
    joblib.dump(search, tmp_path / "search.joblib")
    loaded = joblib.load(tmp_path / "search.joblib")
    assert np.array_equal(loaded.predict_proba(relations), search.predict_proba(relations))
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_).predict(relations)


def test_one_label_follows_the_model(fits, model, relations):
    texts, true = relations["text"], relations["labels"]
    classifier = RuleClassifier(RELATIONS).fit(relations[["text"]], true)
    assert classifier.classes_.tolist() == sorted(set(true))
    said = classifier.predict(texts)
    assert said.tolist() == [(found.labels or ["Other"])[0] for found in model.predict(texts)]
    assert classifier.score(texts, true) == accuracy_score(true, said)
    weights = np.arange(len(true))
    assert classifier.score(texts, true, weights) == accuracy_score(true, said, sample_weight=weights)

    chances, scores = classifier.predict_proba(texts), model.scores(texts)
    columns = [classifier.classes_.tolist().index(label) for label in model.labels]
    assert np.allclose(chances.sum(1), 1)
    assert np.allclose(chances[:, columns], scores / scores.sum(1, keepdims=True).clip(1))


def test_codes_come_back_as_codes(fits, relations):
    names, codes = np.unique(relations["labels"], return_inverse=True)
    by_name = RuleClassifier(RELATIONS).fit(relations["text"], relations["labels"])
    by_code = RuleClassifier(RELATIONS, label_names=names).fit(relations["text"], codes)
    assert fits[0] == fits[1]
    assert names[by_code.predict(relations["text"])].tolist() == by_name.predict(relations["text"]).tolist()


def test_meta_estimators_that_encode_the_classes(fits, relations):
    texts, true = relations["text"], relations["labels"]
    expected = RuleClassifier(RELATIONS).fit(texts, true).predict_proba(texts)
    named = RuleClassifier(RELATIONS, label_names=np.unique(true))
    voting = VotingClassifier([("rules", named)], voting="soft").fit(texts, true)
    stacking = StackingClassifier([("rules", named)], cv=2).fit(texts, true)
    assert np.allclose(voting.predict_proba(texts), expected)
    assert np.allclose(stacking.transform(texts), expected)
    assert np.allclose(
        cross_val_predict(named, texts, true, cv=2, method="predict_proba"), expected, atol=1e-4
    )


def test_several_labels_as_cells_lists_or_indicators(fits, chinese_model):
    with (DATA / "crime" / "new.csv").open(encoding="utf-8") as file:
        texts, cells = zip(*list(csv.reader(file))[1:], strict=True)
    lists = [[label.strip() for label in cell.split(";") if cell != "-"] for cell in cells]
    binarizer = MultiLabelBinarizer().fit(lists)
    indicators = binarizer.transform(lists)
    expected = binarizer.transform(found.labels for found in chinese_model.predict(texts))
    scores = chinese_model.scores(texts)[:, [chinese_model.labels.index(x) for x in binarizer.classes_]]
    for y in (cells, lists, indicators, pd.DataFrame(indicators, columns=binarizer.classes_)):
        classifier = RuleClassifier(CRIME).fit(texts, y)
        assert [*map(set, fits[-1])] == [*map(set, lists)]
        assert np.array_equal(classifier.predict(texts), expected)
        assert np.array_equal(classifier.predict_proba(texts), scores)
        assert classifier.score(texts, y) == accuracy_score(indicators, expected)


@pytest.mark.parametrize(
    ("label", "y", "settings", "classes", "said"),
    [
        ("spam", None, {}, ["-", "spam"], ["spam", "-"]),
        ("spam", None, {"no_label": "ham"}, ["ham", "spam"], ["spam", "ham"]),
        ("spam", ["spam", "ham"], {}, ["ham", "spam"], ["spam", "ham"]),
        ("spam", ["spam", None], {}, ["-", "spam"], ["spam", "-"]),
        ("spam", [True, False], {"label_names": ["ham", "spam"]}, [False, True], [True, False]),
        ("1", np.array([1, 0]), {}, [0, 1], [1, 0]),
        ("1", [1, -1], {}, [-1, 1], [1, -1]),
        ("2", [2.0, np.nan], {}, [-1.0, 2.0], [2.0, -1.0]),
    ],
)
def test_no_label_has_the_type_of_the_classes(tiny_encoder, label, y, settings, classes, said):
    texts = ["win a prize", "see you"]
    classifier = RuleClassifier([(label, "prize")], encoder=tiny_encoder, **settings).fit(texts, y)
    assert repr((classifier.classes_.tolist(), classifier.predict(texts).tolist())) == repr((classes, said))
    assert np.allclose(classifier.predict_proba(texts).sum(1), 1)
    assert classifier.predict([]).shape == (0,)


def test_where_every_class_has_rules_the_likeliest_is_given_and_never_a_barred_one(tiny_encoder):
    rules = [("1", "prize"), ("0", "dinner"), ("!0", "click")]
    texts, y = ["win a prize", "dinner at six", "see you", "click here", "good night"], [1, 0, 0, 1, 0]
    classifier = RuleClassifier(rules, encoder=tiny_encoder).fit(texts, y)
    assert classifier.classes_.tolist() == [0, 1]
    assert classifier.predict(texts).tolist() == y
    assert get_scorer("f1")(classifier, texts, y) == get_scorer("f1_macro")(classifier, texts, y) == 1


def test_options_may_be_numpy_values_and_reach_the_rules(tiny_encoder, tmp_path):
    options = {"single_label": np.True_, "fast": np.False_, "seed": np.int64(1), "ignore_case": np.True_}
    classifier = clone(RuleClassifier([("spam", "prize")], encoder=tiny_encoder, **options))
    classifier.fit(["a PRIZE", "see you"]).model_.save(tmp_path / "model")
    assert nre.load(tmp_path / "model").predict(["a PRIZE"])[0].labels == ["spam"]


@pytest.mark.parametrize(
    ("y", "settings", "message"),
    [
        ([0, 1], {}, "label_names"),
        ([["a"], ["a", "b"]], {"single_label": True}, "one class for each text"),
        (["a", "b"], {"no_label": 0}, "type of the classes"),
        (["a"], {}, "2 texts and 1 labels"),
    ],
)
def test_refusals_name_the_cause(y, settings, message):
    with pytest.raises(NreError, match=message):
        RuleClassifier([("a", "x"), ("b", "y")], **settings).fit(["x", "y"], y)
