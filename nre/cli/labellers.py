"""An argument that names either a model or a rule file."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from nre.cli.loading import load_model
from nre.cli.rule_options import load_rules
from nre.errors import NreError

if TYPE_CHECKING:
    from nre.model.labeller import Labeller


def open_model(args: Namespace, path: str) -> Labeller:
    from nre.model.labeller import Labeller

    model = load_model(args, path)
    if args.single_label and not model.single_label:
        raise NreError(f"The model {path} gives several labels. --single-label is chosen at `nre fit`.")
    return Labeller.of_model(model, require_rule=args.require_rule)


def open_rules(args: Namespace, path: str, like: Labeller | None = None) -> Labeller:
    """Read and run as the rules of `like` are, unless the command line says otherwise."""
    from nre.model.labeller import Labeller

    rules = load_rules(args, path, like.matcher.all_rules[0].options if like else None)
    return Labeller.of_rules(rules, single_label=args.single_label or bool(like and like.single_label))
