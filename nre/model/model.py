"""A fitted model: rules, and what was learned about them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nre.data.arguments import Rules, as_rules, as_texts
from nre.data.model_folder import Arrays, read_model_folder, write_model_folder
from nre.data.source import StrPath
from nre.data.unmarked import MarkerCheck
from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.exact.symbolic import RuleTimeout
from nre.model.engine import Engine, Verdicts
from nre.model.evidence import evidence_for
from nre.model.learned import Learned
from nre.model.migration import migrate
from nre.model.origin import Identified, inherit_origin, restore_origin
from nre.model.signals import RuleSignals
from nre.model.summary import Summary
from nre.parser.rules import Rule, rules_from_document, rules_to_document
from nre.parser.tree import Program
from nre.records import Prediction
from nre.student.arrays import logit, sigmoid
from nre.student.threads import small_matrices

if TYPE_CHECKING:
    from nre.modules.book import Entry

BATCH_CHARACTERS = 60_000


class Model(Identified):
    """Made by `nre.fit` or `nre.load`. It does not change afterwards, so threads may share it."""

    def __init__(
        self, rules: Sequence[Rule], learned: Learned, summary: Summary, device: str | None = None
    ) -> None:
        self.matcher = Matcher(rules)
        self.rules, self.labels = self.matcher.rules, self.matcher.labels
        self.learned, self.summary, self.device = learned, summary, device
        self.single_label, self.threshold = learned.single_label, learned.decision.threshold
        self._check_markers = MarkerCheck(self.rules, learned.layout.markers.required)
        self.engine = Engine(learned, learned.teacher, self.matcher) if learned.teacher else None

    @property
    def thresholds(self) -> dict[str, float]:
        """Each label's own threshold, which is `threshold` or higher. An exact hit needs only `threshold`."""
        if self.engine is None or self.threshold > 1:
            return dict.fromkeys(self.labels, self.threshold)
        return dict(
            zip(self.labels, sigmoid(logit(self.threshold) + self.engine.margins).tolist(), strict=True)
        )

    def predict(self, texts: Iterable[str], *, require_rule: bool = False) -> list[Prediction]:
        """The labels of each text, best first, with evidence. `require_rule` leaves out `learned` ones."""
        texts = as_texts(texts)
        self._check_markers(texts)
        if self.engine is None:
            return self.matcher.predict(texts, single_label=self.single_label)
        predictions = []
        for verdicts in self.verdicts(texts):
            for evidence in evidence_for(self.engine, verdicts):
                evidence = [item for item in evidence if item.kind != "learned" or not require_rule]
                predictions.append(Prediction([item.label for item in evidence], evidence))
        return predictions

    def scores(self, texts: Iterable[str], *, use_rules: bool = True) -> np.ndarray:
        """Probabilities [texts, labels]: the teacher's, or without `use_rules` the student's alone."""
        texts = as_texts(texts)
        if not use_rules and self.learned.student is None:
            raise NreError("This model has no student, so it cannot score without its rules.")
        if self.engine is None:
            return RuleSignals.of(self.matcher, self.matcher.run(texts), single_label=False).hits.astype(
                float
            )
        logits = [found.logits if use_rules else found.student for found in self.verdicts(texts)]
        return sigmoid(np.concatenate([np.zeros((0, len(self.labels))), *logits]))

    def with_rules(self, rules: Rules, **rule_options: Any) -> Model:
        """The same model under an edited or new rule file, without training."""
        return self._edited(as_rules(rules, self.rules[0].options, **rule_options), self.learned)

    def with_phrases(self, entries: Iterable[Entry]) -> Model:
        """The same model, bound by the owner's entries for its phrase book."""
        if self.learned.soft is None:
            raise NreError("This model has no phrase book: it is a fast one, or it learned nothing.")
        return self._edited(
            self.matcher.all_rules, replace(self.learned, soft=self.learned.soft.with_phrases(entries))
        )

    def _edited(self, rules: Sequence[Rule], learned: Learned) -> Model:
        return inherit_origin(Model(rules, learned, self.summary, self.device), self)

    def parse(self, source: str, label: str | None = None) -> Program:
        """The neural parser's program for a rule, rewritten if fine-tuning found a better one.

        A rewrite belongs to one label. Without `label`, it applies if only that label has this rule.
        """
        if self.learned.parser is None:
            raise NreError("This model has no neural parser. Fit it with --neural PNAS.")
        labels = {label} if label else {rule.label for rule in self.rules if rule.source == source}
        rewritten = [x.after for x in self.learned.rewrites if x.before == source and {x.label} == labels]
        return self.learned.parser.parse(rewritten[0] if rewritten else source)

    def save(self, path: StrPath) -> None:
        write_model_folder(path, *self.to_files())

    @staticmethod
    def load(path: StrPath, device: str | None = None) -> Model:
        documents, arrays = read_model_folder(path)
        try:
            return Model.from_files(*migrate(documents, arrays), device)
        except (KeyError, TypeError, RuntimeError) as error:
            raise NreError(f"The model {path} is damaged: {error!r}. Copy or fit it again.") from None

    def content(self) -> tuple[dict[str, Any], Arrays]:
        documents, arrays = self.learned.to_files()
        rules = rules_to_document(self.matcher.all_rules)
        return documents | {"rules": rules, "summary": asdict(self.summary)}, arrays

    @staticmethod
    def from_files(documents: dict[str, Any], arrays: Arrays, device: str | None = None) -> Model:
        rules, learned = (
            rules_from_document(documents["rules"]),
            Learned.from_files(documents, arrays, device),
        )
        return restore_origin(
            Model(rules, learned, Summary.from_dict(documents["summary"]), device), documents
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_files, (*self.to_files(), self.device)

    def verdicts(self, texts: list[str]) -> Iterator[Verdicts]:
        """All that the engine finds, batch by batch. A model that only has its regexes has no engine."""
        assert self.engine is not None
        guard: Any = nullcontext
        if self.learned.encoder is not None:
            from nre.encoder.device import predicting as guard
        sizes = np.cumsum([len(text) + 20 for text in texts]) // BATCH_CHARACTERS
        starts = np.unique(sizes, return_index=True)[1].tolist()
        for start, end in zip(starts, [*starts[1:], len(texts)], strict=False):
            try:
                with guard(), small_matrices():
                    verdicts = self.engine.judge(texts[start:end])
            except RuleTimeout as error:
                error.row = None if error.row is None else start + error.row
                raise
            yield verdicts
