"""The commands as functions."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from nre.data.arguments import (
    RULE_OPTIONS,
    Cases,
    Rules,
    as_cases,
    as_labelled,
    as_rules,
    as_texts,
    given_labels,
)
from nre.data.source import StrPath
from nre.data.unmarked import MarkerCheck
from nre.exact.matcher import Matcher
from nre.parser.rules import Rule
from nre.records import Prediction

if TYPE_CHECKING:
    from nre.model.model import Model
    from nre.modules.book import Entry


def read_rules(path: StrPath, encoding: str | None = None, **rule_options: Any) -> list[Rule]:
    """The parsed rules of a file or folder.

    The `rule_options` are `ignore_case`, `whole_words`, `literal`, `first_match`, `dialect` and `sheet`.
    """
    return as_rules(path, encoding=encoding, **rule_options)


def match(
    rules: Rules, texts: Iterable[str], *, single_label: bool = False, **rule_options: Any
) -> list[Prediction]:
    """What the regexes say. `rules` is a rule file, or pairs of label and `positive@@negative`."""
    matcher, texts = Matcher(as_rules(rules, **rule_options)), as_texts(texts)
    MarkerCheck(matcher.rules)(texts)
    return matcher.predict(texts, single_label=single_label)


def fit(
    rules: Rules,
    texts: Iterable[str],
    labels: StrPath | Iterable[Any] | None = None,
    *,
    pinned: Cases | None = None,
    phrases: StrPath | Iterable[Entry] | None = None,
    progress: bool = False,
    **options: Any,
) -> Model:
    """Train a model. `options` are those of `nre fit`, such as `precision=0.9` or `ignore_case=True`.

    `labels` has one entry a text: a label, a list of labels, `[]` for none, or None if it is not known.
    It may also be a file of labelled texts, or what `read_labelled` gave for one.
    `pinned` cases must come out right, and `phrases` is a sheet from `nre phrases`.
    """
    from nre.modules.sheet import read_phrases
    from nre.training.options import FitOptions
    from nre.training.pipeline import fit_model

    # A search over a numpy grid gives numpy's booleans and numbers, which JSON cannot save.
    options = {name: x.item() if getattr(x, "shape", None) == () else x for name, x in options.items()}
    parsed = as_rules(rules, **{name: options.pop(name) for name in RULE_OPTIONS if name in options})
    texts, names = as_texts(texts), given_labels(parsed)
    return fit_model(
        parsed,
        texts,
        as_labelled(labels, texts, names),
        FitOptions(**options),
        pinned=[] if pinned is None else as_cases(pinned, names),
        phrases=read_phrases(phrases) if isinstance(phrases, str | os.PathLike) else list(phrases or ()),
        progress=progress,
    )


def load(path: StrPath, device: str | None = None) -> Model:
    """Open a model folder. Nothing is downloaded."""
    from nre.model.model import Model

    return Model.load(path, device)
