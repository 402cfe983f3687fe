"""A model or a bare rule file, for the commands that take either."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from nre.data.results import Predict
from nre.exact.matcher import Matcher
from nre.model.origin import rules_id
from nre.parser.rules import Rule

if TYPE_CHECKING:
    from nre.model.model import Model


@dataclass(frozen=True)
class Labeller:
    id: str
    matcher: Matcher
    predict: Predict
    single_label: bool
    model: Model | None = None
    require_rule: bool = False

    @classmethod
    def of_model(cls, model: Model, *, require_rule: bool = False) -> Labeller:
        predict = partial(model.predict, require_rule=require_rule)
        return cls(model.id, model.matcher, predict, model.single_label, model, require_rule)

    @classmethod
    def of_rules(cls, rules: Sequence[Rule], *, single_label: bool = False) -> Labeller:
        matcher = Matcher(rules)
        predict = partial(matcher.predict, single_label=single_label)
        return cls(rules_id(rules, single_label=single_label), matcher, predict, single_label)
