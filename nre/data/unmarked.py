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
        if not required and sum(map(bool, named)) > 0.9 * len(rules):
            required = list(set().union(*named))
        self.tags, self.has_warned = sorted(required), False

    def problem(self, texts: Sequence[str]) -> str | None:
        if not self.tags:
            return None
        first, last = f"</{self.tags[0]}>", f"</{self.tags[-1]}>"
        count = sum((first not in text or last not in text) and bool(text.strip()) for text in texts)
        if not count:
            return None
        shown = " and ".join(f"<{name}>...</{name}>" for name in self.tags)
        return f"{count:,} of {len(texts):,} texts lack the markers {shown}, which labelling needs."

    def __call__(self, texts: Sequence[str]) -> None:
        """Warns once."""
        if not self.has_warned and (problem := self.problem(texts)):
            self.has_warned = True
            log.warning("%s Later texts are not checked.", problem)
