"""Telling the user about texts that lack the markers which the rules or the model need."""

import logging
from collections.abc import Sequence

from nre.parser.rules import Rule
from nre.text.markers import TAG

log = logging.getLogger(__name__)


class MarkerCheck:
    """Markers are needed if a model was fitted on them, or if nearly every rule names one."""

    def __init__(self, rules: Sequence[Rule], required: Sequence[str] = ()) -> None:
        named = [
            {name for _, name in TAG.findall(rule.source.partition("@@")[0])}
            for rule in rules
            if "(?P<" not in rule.source
        ]
        is_needed = sum(map(bool, named)) > 0.9 * len(rules)
        self.tags = sorted(required or set().union(*named * is_needed))
        self.has_warned = False

    def problem(self, texts: Sequence[str]) -> str | None:
        closing = [f"</{name}>" for name in self.tags]
        if not closing or not (
            count := sum((closing[0] not in x or closing[-1] not in x) and bool(x.strip()) for x in texts)
        ):
            return None
        shown = " and ".join(f"<{name}>...</{name}>" for name in self.tags)
        return f"{count:,} of {len(texts):,} texts lack the markers {shown}, which labelling needs."

    def __call__(self, texts: Sequence[str]) -> None:
        """Warns once."""
        if not self.has_warned and (problem := self.problem(texts)):
            self.has_warned = True
            log.warning("%s Later texts are not checked.", problem)
