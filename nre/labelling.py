"""What `match` and `predict` do to a file, as a value that can be sent to another process."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from nre.data.results import result_lines
from nre.data.source import StrPath
from nre.data.texts import Reading, read_batches
from nre.exact.matcher import Matcher
from nre.parser.rules import Rule
from nre.records import Prediction

if TYPE_CHECKING:
    from nre.model.drift import DriftWatch
    from nre.model.model import Model
    from nre.modules.book import Entry


@dataclass(frozen=True)
class Job:
    """Exact matching of `rules`, or the predictions of `model` under any `rules` and `phrases`."""

    rules: Sequence[Rule] = ()
    model: str | None = None
    phrases: Sequence[Entry] = ()
    device: str | None = None
    single_label: bool = False
    require_rule: bool = False
    reading: Reading = field(default_factory=Reading)
    for_sheet: bool = False

    def load(self) -> Matcher | Model:
        if self.model is None:
            return Matcher(self.rules)
        from nre.model.model import Model

        model = Model.load(self.model, device=self.device)
        model = model.with_rules(self.rules) if self.rules else model
        return model.with_phrases(self.phrases) if self.phrases else model

    def watch(self, labeller: Matcher | Model) -> DriftWatch | None:
        return None if isinstance(labeller, Matcher) else labeller.watch_drift(require_rule=self.require_rule)

    def results(
        self, labeller: Matcher | Model, texts: StrPath, watch: DriftWatch | None
    ) -> Generator[bytes, None, None]:
        check_markers = None  # A model has its own check, and most rules need none.
        if isinstance(labeller, Matcher) and any("<" in rule.source for rule in labeller.rules):
            from nre.data.unmarked import MarkerCheck

            check_markers = MarkerCheck(labeller.rules)

        def predict(texts: list[str]) -> list[Prediction]:
            if check_markers:
                check_markers(texts)
            if isinstance(labeller, Matcher):
                return labeller.predict(texts, single_label=self.single_label)
            predictions = labeller.predict(texts, require_rule=self.require_rule)
            if watch:
                watch.add(texts, predictions)
            return predictions

        model_id = None if isinstance(labeller, Matcher) else labeller.id
        return result_lines(
            predict, read_batches(texts, **self.reading), for_sheet=self.for_sheet, model_id=model_id
        )
