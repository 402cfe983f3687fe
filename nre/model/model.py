"""A fitted model: rules, and what was learned about them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.special import expit

from nre.data.arguments import Rules, as_rules, as_texts
from nre.data.model_folder import Arrays, read_model_folder, write_model_folder
from nre.data.source import StrPath
from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.exact.symbolic import RuleTimeout
from nre.model.engine import Engine, Verdicts
from nre.model.evidence import evidence_for
from nre.model.learned import Learned
from nre.model.origin import Identified, inherit_origin, restore_origin
from nre.model.summary import Summary
from nre.model.teacher import Signals
from nre.parser.rules import Rule, rules_from_document, rules_to_document
from nre.parser.tree import Program
from nre.records import Prediction
from nre.student.network import choose_device

BATCH_CHARACTERS = 60_000


class Model(Identified):
    """Made by `nre.fit` or `nre.load`. It does not change afterwards, so threads may share it."""

    def __init__(self, rules: Sequence[Rule], learned: Learned, summary: Summary) -> None:
        self.matcher = Matcher(rules)
        self.rules, self.labels = self.matcher.rules, self.matcher.labels
        self.learned, self.summary = learned, summary
        self.single_label, self.threshold = learned.single_label, learned.threshold
        self.engine = Engine(learned, learned.teacher, self.matcher) if learned.teacher else None

    def predict(self, texts: Iterable[str], *, require_rule: bool = False) -> list[Prediction]:
        """The labels of each text, best first, with evidence. `require_rule` leaves out `learned` ones."""
        texts = as_texts(texts)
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
        if not use_rules and self.learned.ngrams is None:
            raise NreError("This model has no student, so it cannot score without its rules.")
        if self.engine is None:
            return Signals.of_rules(self.matcher, texts, single_label=False).truths["exact"]
        logits = [found.logits if use_rules else found.student for found in self.verdicts(texts)]
        return expit(np.concatenate([np.zeros((0, len(self.labels))), *logits]))

    def with_rules(self, rules: Rules) -> Model:
        """The same model under an edited or new rule file, without training."""
        return inherit_origin(Model(as_rules(rules), self.learned, self.summary), self)

    def parse(self, source: str) -> Program:
        """The neural parser's program for a rule, rewritten if fine-tuning found a better one."""
        if self.learned.parser is None:
            raise NreError("This model has no neural parser. Fit it with --neural PNAS.")
        rewritten = {rewrite.before: rewrite.after for rewrite in self.learned.rewrites}
        return self.learned.parser.parse(rewritten.get(source, source))

    def save(self, path: StrPath) -> None:
        write_model_folder(path, *self.to_files())

    @staticmethod
    def load(path: StrPath, device: str | None = None) -> Model:
        documents, arrays = read_model_folder(path)
        try:
            return Model.from_files(documents, arrays, device)
        except (KeyError, TypeError, RuntimeError) as error:
            raise NreError(f"The model {path} is damaged: {error!r}. Copy or fit it again.") from None

    def content(self) -> tuple[dict[str, Any], Arrays]:
        documents, arrays = self.learned.to_files()
        rules = rules_to_document(self.matcher.all_rules)
        return documents | {"rules": rules, "summary": asdict(self.summary)}, arrays

    @staticmethod
    def from_files(documents: dict[str, Any], arrays: Arrays, device: str | None = None) -> Model:
        rules = rules_from_document(documents["rules"])
        learned = Learned.from_files(documents, arrays, choose_device(device))
        return restore_origin(Model(rules, learned, Summary.from_dict(documents["summary"])), documents)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_files, self.to_files()

    def verdicts(self, texts: list[str]) -> Iterator[Verdicts]:
        """All that the engine finds, batch by batch. A model that only has its regexes has no engine."""
        assert self.engine is not None
        sizes = np.cumsum([len(text) + 20 for text in texts]) // BATCH_CHARACTERS
        starts = np.unique(sizes, return_index=True)[1].tolist()
        for start, end in zip(starts, [*starts[1:], len(texts)], strict=False):
            try:
                yield self.engine.judge(texts[start:end])
            except RuleTimeout as error:
                error.row = None if error.row is None else start + error.row
                raise
