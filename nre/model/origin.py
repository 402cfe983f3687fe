"""A model's ID, which follows from its content, and its origin, which lies outside the ID."""

from __future__ import annotations

import hashlib
import json
import math
import platform
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, TypeVar

from nre import __version__
from nre.data.model_folder import Arrays, file_checksums
from nre.exact.matcher import Matcher
from nre.model.drift import DriftWatch, Profile
from nre.parser.rules import Rule, rules_to_document
from nre.records import LabelledText, Prediction

# These describe a model and do not change what it says.
_OUTSIDE_ID = ("origin.json", "summary.json")
_LIBRARIES = ("numpy", "scikit-learn", "tokenizers", "torch")


def _digest(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(json.dumps(value).encode() + b"\n")
    return digest.hexdigest()


def _labels_digest(labelled: Iterable[LabelledText]) -> str:
    return _digest(sorted((item.text, sorted(item.labels), item.random) for item in labelled))


def _content_id(checksums: Mapping[str, str]) -> str:
    return _digest(sorted(item for item in checksums.items() if item[0] not in _OUTSIDE_ID))[:16]


def rules_id(rules: Iterable[Rule], *, single_label: bool = False) -> str:
    """The ID of a rule file that is run without a model."""
    return _content_id(file_checksums({"rules": rules_to_document(rules), "single_label": single_label}, {}))


@dataclass(frozen=True)
class Origin:
    """When a model was fitted (UTC), by which versions, and the SHA-256 of its inputs as they were read.

    All of it is empty for a model of format 3 or earlier.
    """

    created: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    profile: Profile | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {"created": self.created, "versions": self.versions, "inputs": self.inputs}

    def has_labels(self, labelled: Iterable[LabelledText]) -> bool:
        """Whether these are the very labels that the model was fitted on, in any order."""
        return self.inputs.get("labels") == _labels_digest(labelled)


class Identified:
    """The part of `Model` that says which model it is, and what it was fitted on."""

    matcher: Matcher
    origin = Origin()

    def content(self) -> tuple[dict[str, Any], Arrays]:
        """The documents and arrays of the model's folder, but for its origin."""
        raise NotImplementedError

    def predict(self, texts: Iterable[str]) -> list[Prediction]:
        raise NotImplementedError

    @cached_property
    def id(self) -> str:
        """16 hex digits that change with the rules or the weights, and stay through saving and loading."""
        return _content_id(file_checksums(*self.content()))

    def to_files(self) -> tuple[dict[str, Any], Arrays]:
        documents, arrays = self.content()
        profile = self.origin.profile and self.origin.profile.to_document()
        return documents | {"origin": {"id": self.id, **self.origin.to_dict(), "profile": profile}}, arrays

    def watch_drift(self, *, require_rule: bool = False, window: float = math.inf) -> DriftWatch:
        """Give the watch each batch of texts and predictions with `add`, then ask for its `drift()`."""
        same_rules = self.origin.inputs.get("rules") == _rules_digest(self.matcher)
        labels = same_rules and not require_rule
        return DriftWatch(self.origin.profile, hits=same_rules, labels=labels, window=window)


M = TypeVar("M", bound=Identified)


def _rules_digest(matcher: Matcher) -> str:
    return _digest(rules_to_document(matcher.all_rules))


def record_origin(model: M, texts: Sequence[str], labelled: Sequence[LabelledText], **others: Any) -> M:
    """The last step of a fit. `others` are further inputs by name, hashed by their `repr`."""
    from importlib.metadata import version

    versions = {"nre": __version__, "python": platform.python_version()}
    inputs = {"rules": _rules_digest(model.matcher), "texts": _digest(texts)}
    if labelled:
        inputs["labels"] = _labels_digest(labelled)
    given = set(texts)
    usual = [*texts, *(item.text for item in labelled if item.random and item.text not in given)]
    model.origin = Origin(
        datetime.now(UTC).isoformat(timespec="seconds"),
        versions | {name: version(name) for name in _LIBRARIES},
        inputs | {name: _digest([repr(value)]) for name, value in others.items() if value},
        Profile.of(usual, model.predict),
    )
    return model


def inherit_origin(model: M, parent: Identified) -> M:
    """For an edited copy of `parent`. It has an ID of its own."""
    model.origin = parent.origin
    return model


def restore_origin(model: M, documents: Mapping[str, Any]) -> M:
    """A saved ID stands, so it outlasts a migration. An older folder's follows from its checksums."""
    if saved := documents.get("origin"):
        profile = saved["profile"] and Profile.from_document(saved["profile"])
        model.id = saved["id"]
        model.origin = Origin(saved["created"], saved["versions"], saved["inputs"], profile)
    elif "manifest" in documents:
        model.id = _content_id(documents["manifest"]["files"])
    return model
