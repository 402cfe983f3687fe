"""What `match` and `predict` do to a file, as a value that can be sent to another process."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from nre.data.results import Predict, result_lines
from nre.data.rule_files import read_rules
from nre.data.source import StrPath
from nre.data.texts import read_batches


@dataclass(frozen=True)
class Job:
    """Exact matching of the file `rules`, or the predictions of `model`, under `rules` if given."""

    rules: str | None = None
    model: str | None = None
    device: str | None = None
    single_label: bool = False
    require_rule: bool = False
    text_column: str | None = None
    encoding: str | None = None
    for_sheet: bool = False

    def load(self) -> Predict:
        rules = [] if self.rules is None else read_rules(self.rules, self.encoding)
        if self.model is None:
            from nre.exact.matcher import Matcher

            return partial(Matcher(rules).predict, single_label=self.single_label)
        from nre.model.model import Model

        model = Model.load(self.model, device=self.device)
        return partial((model.with_rules(rules) if rules else model).predict, require_rule=self.require_rule)

    def results(self, predict: Predict, texts: StrPath) -> Iterator[bytes]:
        batches = read_batches(texts, text_column=self.text_column, encoding=self.encoding)
        return result_lines(predict, batches, for_sheet=self.for_sheet)
