"""The commands as functions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from nre.data.arguments import Rules, as_rules, as_texts
from nre.data.labels import normalise_labels
from nre.data.source import StrPath
from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.records import LabelledText, Prediction
from nre.training.options import FitOptions

if TYPE_CHECKING:
    from nre.model.model import Model


def match(rules: Rules, texts: Iterable[str], *, single_label: bool = False) -> list[Prediction]:
    """What Python's `re` says. `rules` is a rule file, or pairs of label and `positive@@negative`."""
    return Matcher(as_rules(rules)).predict(as_texts(texts), single_label=single_label)


def fit(
    rules: Rules,
    texts: Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    progress: bool = False,
    **options: Any,
) -> Model:
    """Train a model. `options` are those of `nre fit`, such as `precision=0.9` or `single_label=True`.

    `labels` has one entry a text: a label, a list of labels, `[]` for none, or None if it is not known.
    """
    from nre.training.pipeline import fit_model

    parsed, texts = as_rules(rules), as_texts(texts)
    known = (
        [None] * len(texts) if labels is None else normalise_labels(labels, [rule.label for rule in parsed])
    )
    if len(known) != len(texts):
        raise NreError(
            f"There are {len(texts)} texts and {len(known)} labels. Give None for an unlabelled text."
        )
    labelled = [LabelledText(text, own) for text, own in zip(texts, known, strict=True) if own is not None]
    return fit_model(parsed, texts, labelled, FitOptions(**options), progress=progress)


def load(path: StrPath, device: str | None = None) -> Model:
    """Open a model folder. Nothing is downloaded."""
    from nre.model.model import Model

    return Model.load(path, device)
