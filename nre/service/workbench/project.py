"""The owner's files, which are all the state that the workbench has."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from nre.data.cells import Row
from nre.data.model_folder import MANIFEST, is_model_folder
from nre.data.texts import Reading, TextRows, read_batches
from nre.errors import NreError
from nre.modules.book import Entry
from nre.parser.rules import RuleOptions
from nre.review.pick import identifiers
from nre.service.workbench.label_file import LabelFile
from nre.service.workbench.phrase_file import PhraseFile
from nre.service.workbench.rule_file import RuleFile, RuleListing

if TYPE_CHECKING:
    from nre.model.model import Model


@dataclass(frozen=True)
class ProjectFiles:
    """`fit_arguments` are the options of `nre fit` that say how the files are read and the model is made."""

    rules: Path
    texts: Path
    labels: Path
    pinned: Path
    phrases: Path
    model: Path
    reading: Reading = field(default_factory=Reading)
    rule_options: RuleOptions = field(default_factory=RuleOptions)
    single_label: bool = False
    device: str | None = None
    fit_arguments: Sequence[str] = ()


class Texts:
    """The input's texts, each of them once."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self._batches = list(read_batches(path, **reading))
        self.rows: dict[str, tuple[TextRows, int]] = {}
        for batch in self._batches:
            for at, text in enumerate(batch.texts):
                if text.strip():
                    self.rows.setdefault(text, (batch, at))
        self.distinct = list(self.rows)
        if not self.distinct:
            raise NreError(f"{path} has no texts to work on.")

    @cached_property
    def _ids(self) -> dict[str, Row]:
        return identifiers(self._batches)

    def source_row(self, text: str) -> tuple[Row, Row]:
        """The text's whole row and its ID columns. Both are empty for a text from elsewhere."""
        batch, at = self.rows.get(text, (None, 0))
        return batch.rows[at] if batch else {}, self._ids.get(text, {})

    def place(self, text: str) -> str:
        batch, at = self.rows.get(text, (None, 0))
        ids = [str(value) for value in self._ids.get(text, {}).values() if value not in (None, "")]
        return " · ".join([f"{Path(batch.origin).name}:{batch.lines[at]}", *ids]) if batch else ""

    def sample(self, count: int) -> list[str]:
        """Spread evenly over the input."""
        return self.distinct[:: -(-len(self.distinct) // count)]


class SavedModel:
    """The model at `path`, if there is one. It is loaded again when another takes its place."""

    def __init__(self, path: Path, device: str | None) -> None:
        self.path, self._device, self._lock = path, device, threading.Lock()
        self._manifest: bytes | None = None
        self._model: Model | None = None

    def get(self) -> Model | None:
        if not is_model_folder(self.path):
            return None
        from nre.model.model import Model

        with self._lock:
            file = self.path / MANIFEST
            manifest = file.read_bytes() if file.exists() else b""
            if manifest != self._manifest:
                self._model, self._manifest = Model.load(self.path, self._device), manifest
            return self._model


class Project:
    """Whoever reads a file in order to write it holds `writing`."""

    def __init__(self, settings: ProjectFiles, saved: SavedModel | None = None) -> None:
        self.settings, self.writing = settings, threading.RLock()
        self.rules = RuleFile(settings.rules, settings.reading.get("encoding"), settings.rule_options)
        self.texts = Texts(settings.texts, settings.reading)
        self.labels, self.pinned = (
            LabelFile(path, settings.reading, lambda: self.rules.book().matcher.labels, self.texts.source_row)
            for path in (settings.labels, settings.pinned)
        )
        self.saved = saved or SavedModel(settings.model, settings.device)
        self.phrases = PhraseFile(settings.phrases, settings.reading.get("encoding"))
        self._with_rules, self._with_phrases = lru_cache(1)(_with_rules), lru_cache(1)(_with_phrases)

    def model(self, *, phrases: bool = True) -> Model | None:
        """The saved model under the files as they are now, as `nre predict --rules --phrases` runs it."""
        saved, book = self.saved.get(), self.rules.book()
        if saved is None or not book.matcher.rules:
            return None
        model = self._with_rules(saved, book)
        return self._with_phrases(model, tuple(self.phrases.entries())) if phrases else model


def _with_rules(model: Model, book: RuleListing) -> Model:
    return model.with_rules(book.matcher.all_rules)


def _with_phrases(model: Model, entries: tuple[Entry, ...]) -> Model:
    return model.with_phrases(entries) if entries and model.learned.soft else model
