"""Label texts with a fitted model, with the evidence for each label.

example:
  nre predict model new.csv -o labelled.xlsx
"""

from argparse import ArgumentParser, Namespace

from nre.cli import options
from nre.cli.rule_options import add_rule_options
from nre.cli.streaming import label_texts


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_texts(parser)
    options.add_output(parser)
    options.add_prediction(parser)
    options.add_reading(parser)
    options.add_dask(parser)
    add_rule_options(parser)


def run(args: Namespace) -> int:
    return label_texts(args, args.model)
