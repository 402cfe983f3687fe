"""Opening a model as a command's options describe it."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from nre.cli.rule_options import load_rules, rule_options
from nre.errors import NreError

if TYPE_CHECKING:
    from nre.model.model import Model
    from nre.modules.book import Entry


def load_model(args: Namespace, path: str) -> Model:
    """The model under `--phrases` and `--rules`, which are read with the options that it remembers."""
    from dataclasses import replace

    from nre.data.workbooks import sheet_names
    from nre.model.model import Model

    model = Model.load(path, device=args.device)
    remembered = model.rules[0].options
    if args.rules:
        # A --sheet that is meant for the texts leaves the remembered choice of rule sheets as it is.
        named = [name for name in getattr(args, "sheet", ()) if name in sheet_names([args.rules])]
        for_rules = Namespace(**vars(args) | {"sheet": named})
        model = model.with_rules(load_rules(for_rules, args.rules, remembered))
    elif replace(rule_options(args, remembered), sheet=remembered.sheet) != remembered:
        raise NreError("A model's own rules are read already. To read them another way, add --rules FILE.")
    entries = load_phrases(args)
    return model.with_phrases(entries) if entries else model


def load_phrases(args: Namespace) -> list[Entry]:
    if not getattr(args, "phrases", None):
        return []
    from nre.modules.sheet import read_phrases

    return read_phrases(args.phrases, getattr(args, "encoding", None))
