"""A file of regex rules as one soft-logic rule."""

from collections.abc import Sequence
from os import PathLike

import torch
from torch import Tensor

from nre.data.rule_files import read_rules
from nre.errors import NreError
from nre.exact.matcher import Matcher


class RegexRules:
    """A match supports its label, a veto speaks against it, and silence says nothing.

    As everywhere in the engine, a veto gives way if another rule for the same label fires.
    """

    def __init__(self, path: str | PathLike[str], labels: Sequence[str], *, multi_label: bool) -> None:
        rules = read_rules(path)
        columns = {label: column for column, label in enumerate(labels)}
        if len(columns) < len(labels):
            raise NreError("`labels` names a label twice.")
        for rule in rules:
            if rule.label not in columns:
                raise NreError(
                    f"{path}:{rule.line}: the label {rule.label!r} is not in `labels`, "
                    "which must name the model's outputs in order."
                )
        self._matcher = Matcher(rules)
        self._columns = [columns[rule.label] for rule in rules]
        self._label_count = len(labels)
        self._multi_label = multi_label

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Truth values [texts, labels], or [texts, labels, 2] for multi-label output."""
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise NreError("A rule file reads the batch's texts: pass them as a list of strings.")
        matched, vetoed = torch.zeros(2, len(texts), self._label_count, dtype=torch.bool)
        for row, firings in enumerate(self._matcher.run(list(texts))):
            matched[row, [self._columns[index] for index in firings.fired]] = True
            vetoed[row, [self._columns[index] for index in firings.vetoed]] = True
        if self._multi_label:
            return torch.stack([~matched, matched | ~vetoed], -1).float()
        return torch.where(matched.any(1, keepdim=True), matched, ~vetoed).float()
