"""scikit-learn's forms of X and y, as texts and the rules' labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import issparse

from nre.data.arguments import as_texts
from nre.data.labels import NO_LABEL, is_missing, normalise_labels
from nre.errors import NreError

UNKNOWN = -1


def _column(values: Any) -> Any:
    """A table of one column as that column."""
    shape = getattr(values, "shape", ())
    return np.asarray(values, dtype=object)[:, 0] if shape[1:] == (1,) else values


def text_column(texts: Any) -> list[str]:
    """A missing text is an empty one."""
    texts = _column(texts)
    if len(getattr(texts, "shape", ())) > 1:
        raise NreError(f"X has the shape {texts.shape}. Give the one column that holds the texts.")
    return as_texts(texts if isinstance(texts, str) else ["" if is_missing(x) else x for x in texts])


@dataclass
class Targets:
    """`labels` has each text's labels in the rules' spelling, or None where they are not known.

    If `y` has a class a text, `counts` counts them. `names` spells its classes, or its indicator `columns`.
    """

    labels: list[tuple[str, ...] | None]
    is_multi_label: bool
    names: dict[Any, str] = field(default_factory=dict)
    counts: Counter[Any] = field(default_factory=Counter)
    columns: bool = False

    @staticmethod
    def read(y: Any, rule_labels: list[str], label_names: Sequence[str] | None) -> Targets:
        header = list(y.columns) if hasattr(y, "columns") else None
        y = y.toarray() if issparse(y) else y
        table = np.asarray(y, dtype=object)
        if table.ndim == 2 and table.shape[1] > 1 and not any(isinstance(cell, str) for cell in table.flat):
            names = label_names if label_names is not None else header or _in_order(rule_labels)
            return _from_indicators(table, list(names), rule_labels)
        if table.ndim == 0 or len(header or ()) > 1:
            raise NreError("y must have a class, a list of labels or a row of indicators for each text.")
        values = [None if is_missing(x) else x.item() if isinstance(x, np.generic) else x for x in _column(y)]
        if any(isinstance(x, Iterable) and not isinstance(x, str) for x in values):
            return Targets(_normalised(values, rule_labels), is_multi_label=True)
        return _from_classes(values, rule_labels, label_names)

    def classes(self, rule_labels: list[str]) -> dict[Any, str]:
        """Every class that `y` has or the model can give, as `y` would write it, with its label."""
        seen = sorted({label for labels in self.labels for label in labels or ()} - {NO_LABEL})
        if seen and set(rule_labels).isdisjoint(seen):
            raise NreError(
                f"No label of y is a rule's: y has {seen[:5]}, and the rules {rule_labels[:5]}. "
                "If y holds codes, name them with label_names."
            )
        if self.columns:
            return self.names
        if self.is_multi_label:
            return {label: label for label in _in_order(rule_labels)}
        kind = type(next(iter(self.names), ""))
        unseen = [label for label in rule_labels if label not in self.names.values()]
        try:
            return dict(sorted((self.names | {kind(label): label for label in unseen}).items()))
        except ValueError:
            raise NreError(f"y has no number for one of {unseen}. Name its codes with label_names.") from None


def _in_order(labels: list[str]) -> list[str]:
    """As `MultiLabelBinarizer` orders them."""
    return sorted(labels, key=int if all(map(str.isdecimal, labels)) else str)


def _normalised(values: Iterable[Any], rule_labels: list[str]) -> list[tuple[str, ...] | None]:
    """A test fold may have none of the rules' labels, which a file may not. So one is added, and cut off."""
    return normalise_labels([*values, rule_labels[:1]], rule_labels, origin="y")[:-1]


def _spelled(names: Iterable[Any], rule_labels: list[str]) -> list[str]:
    return [labels[0] if labels else NO_LABEL for labels in _normalised(([x] for x in names), rule_labels)]


def _from_indicators(table: np.ndarray, names: list[Any], rule_labels: list[str]) -> Targets:
    if len(names) != table.shape[1]:
        raise NreError(f"y has {table.shape[1]} columns, for {len(names)} labels. Set label_names to match.")
    spelled = _spelled(names, rule_labels)
    if absent := [label for label in rule_labels if label not in spelled]:
        raise NreError(f"y has no column for the rules' labels {absent}. Add them, or set label_names.")
    labels: list[tuple[str, ...] | None] = []
    for row, cells in enumerate(table):
        if all(is_missing(cell) or cell == UNKNOWN for cell in cells):
            labels.append(None)
        elif all(not is_missing(cell) and cell in (0, 1) for cell in cells):
            labels.append(tuple(name for name, cell in zip(spelled, cells, strict=True) if cell))
        else:
            raise NreError(f"Row {row} of y must be all 0 or 1 or, for an unlabelled text, all -1.")
    return Targets(labels, True, dict(zip(names, spelled, strict=True)), columns=True)


def _from_classes(values: list[Any], rule_labels: list[str], label_names: Sequence[str] | None) -> Targets:
    counts = Counter(x for x in values if x is not None and str(x).strip())
    # As in scikit-learn's semi-supervised estimators, unless a rule names -1 or the classes are -1 and 1.
    if str(UNKNOWN) not in rule_labels and (counts.keys() != {UNKNOWN, 1} or label_names is not None):
        del counts[UNKNOWN], counts[str(UNKNOWN)]
    is_text = {isinstance(value, str) for value in counts}
    if len(is_text) > 1:
        raise NreError("y mixes strings and numbers. Use one type for the classes.")
    if label_names is not None and True not in is_text:
        if stray := counts.keys() - set(range(len(label_names))):
            raise NreError(f"y has the codes {sorted(stray)}, and there are {len(label_names)} label_names.")
        kind = type(next(iter(counts), 0))
        names = {kind(code): name for code, name in enumerate(_spelled(label_names, rule_labels))}
    else:
        names = dict(zip(counts, _spelled(counts, rule_labels), strict=True))
    if True in is_text:
        cells = _normalised([x if x in counts else None for x in values], rule_labels)
        if any(len(own or ()) > 1 and set(own or ()) & set(rule_labels) for own in cells):
            return Targets(cells, is_multi_label=True)
    return Targets([(names[x],) if x in counts else None for x in values], False, names, counts)
