"""The engine as a scikit-learn classifier over strings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from nre import api
from nre.data.arguments import RULE_OPTIONS, Cases, Rules, as_rules, given_labels
from nre.data.labels import NO_LABEL
from nre.data.source import StrPath
from nre.data.targets import UNKNOWN, Targets, text_column
from nre.errors import NreError

TIE_BREAK = 1e-9


class RuleClassifier(ClassifierMixin, BaseEstimator):
    """Regex rules, with what is learned from texts of which some, all or none are labelled.

    `rules` is a rule file, or pairs of label and `positive@@negative`. `single_label` follows `y` unless it
    is set. `label_names` names the integer codes, or the indicator columns, of `y`. `no_label` is what
    `predict` says where the model gives no label. The other parameters are the options of `nre fit`.
    """

    def __init__(
        self,
        rules: Rules,
        *,
        precision: float | None = None,
        single_label: bool | None = None,
        label_names: Sequence[str] | None = None,
        no_label: Any = None,
        fast: bool = False,
        student: str = "auto",
        neural: str = "PNA",
        encoder: str | None = None,
        seed: int = 0,
        device: str | None = None,
        pinned: Cases | None = None,
        phrases: StrPath | None = None,
        ignore_case: bool = False,
        whole_words: bool = False,
        literal: bool = False,
        first_match: bool = False,
        dialect: str = "python",
        sheet: str | Sequence[str] | None = None,
    ) -> None:
        self.rules, self.precision, self.single_label = rules, precision, single_label
        self.label_names, self.no_label = label_names, no_label
        self.fast, self.student, self.neural, self.encoder = fast, student, neural, encoder
        self.seed, self.device, self.pinned, self.phrases = seed, device, pinned, phrases
        self.ignore_case, self.whole_words, self.literal = ignore_case, whole_words, literal
        self.first_match, self.dialect, self.sheet = first_match, dialect, sheet

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = tags.classifier_tags.multi_label = True
        tags.input_tags.two_d_array = tags.target_tags.required = False
        return tags

    def fit(self, X: Any, y: Any = None) -> RuleClassifier:
        """`y` has a class, a list of labels or an indicator row for each text; None or -1 where unknown."""
        changes = {
            name: value for name in RULE_OPTIONS if (value := getattr(self, name)) and value != "python"
        }
        rules, texts = as_rules(self.rules, **changes), text_column(X)
        labels = given_labels(rules)
        targets = Targets.read([None] * len(texts) if y is None else y, labels, self.label_names)
        single_label = not targets.is_multi_label if self.single_label is None else bool(self.single_label)
        if single_label and targets.is_multi_label:
            raise NreError("With single_label=True, y must have one class for each text.")
        classes = targets.classes(labels)
        if single_label:
            self._set_classes(classes, targets, labels)
        else:
            classes = {x: name for x, name in classes.items() if targets.columns or name in labels}
            self.classes_ = np.array(list(classes))
        self._names = [classes.get(value, str(value)) for value in self.classes_.tolist()]
        names = ("precision", "fast", "student", "neural", "encoder", "seed", "device", "pinned", "phrases")
        options = {name: getattr(self, name) for name in names}
        self.model_ = api.fit(rules, texts, targets.labels, single_label=single_label, **options)
        return self

    def _set_classes(self, classes: dict[Any, str], targets: Targets, labels: list[str]) -> None:
        """Some classes share the probability of no label, in the proportions of `y`.

        They are those that no rule names. Where `y` has several classes and no such one, they are all.
        """
        others = {value: count for value, count in targets.counts.items() if classes[value] not in labels}
        self.no_label_ = None
        if others or len(targets.counts) < 2 or self.no_label is not None:
            is_text = isinstance(next(iter(classes)), str)
            usual = max(others, key=others.__getitem__, default=NO_LABEL if is_text else UNKNOWN)
            self.no_label_ = usual if self.no_label is None else self.no_label
            if isinstance(self.no_label_, str) != is_text:
                raise NreError(f"no_label must have the type of the classes, and {self.no_label!r} has not.")
            others = {self.no_label_: 0 if others else 1} | others
        self.classes_ = np.array(sorted({*classes, *others}))
        shares = np.array([(others or targets.counts).get(value, 0) for value in self.classes_.tolist()])
        self._shares = shares / shares.sum()

    def predict(self, X: Any) -> np.ndarray:
        """One of `classes_` for each text or, with several labels, indicators [texts, classes]."""
        check_is_fitted(self, "model_")
        texts = text_column(X)
        said = [prediction.labels for prediction in self.model_.predict(texts)]
        if not self.model_.single_label:
            return self._indicators(said)
        columns = np.array([self._names.index(labels[0]) if labels else -1 for labels in said], int)
        silent = np.flatnonzero(columns < 0)
        if self.no_label_ is None:
            columns[silent] = self.predict_proba([texts[row] for row in silent]).argmax(1)
        else:
            columns[silent] = self.classes_.tolist().index(self.no_label_)
        return self.classes_[columns]

    def predict_proba(self, X: Any) -> np.ndarray:
        """[texts, classes]. With one label a text, each row sums to 1."""
        check_is_fitted(self, "model_")
        texts, labels = text_column(X), self.model_.labels
        scores = self.model_.scores(texts)
        to_classes = np.array([[label == name for name in self._names] for label in labels], float)
        chances = scores @ to_classes
        if not self.model_.single_label:
            return chances
        if self.no_label_ is None:
            # The scores decide however low they are, and the proportions only where there are none.
            chances += TIE_BREAK * self._shares
            for row, firings in enumerate(self.model_.matcher.run(texts, single_label=True)):
                chances[row] *= 1 - to_classes[list(firings.barred)].sum(0)
        else:
            chances += (1 - scores.sum(1, keepdims=True)).clip(0) * self._shares
        chances += np.finfo(np.float32).tiny
        return chances / chances.sum(1, keepdims=True)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labelled texts. With several labels, a text counts if all of its are right."""
        predicted = self.predict(X)
        true = Targets.read(y, self.model_.labels, self.label_names).labels
        rows = [row for row, labels in enumerate(true) if labels is not None]
        if not rows or len(true) != len(predicted):
            raise NreError("To score, y needs an entry for each text, and at least one known label.")
        if self.model_.single_label:
            predicted = predicted[:, None] == self.classes_
        is_right = (predicted == self._indicators([labels or () for labels in true])).all(1)
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average(is_right[rows], weights=weights))

    def _indicators(self, said: Sequence[Sequence[str]]) -> np.ndarray:
        table = [[name in labels for name in self._names] for labels in said]
        return np.array(table, dtype=int).reshape(len(said), len(self._names))
