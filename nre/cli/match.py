"""Label texts exactly as the rules' own regex engine would, with the spans that matched.

example:
  nre match rules.tsv texts.csv -o matched.csv
"""

from argparse import ArgumentParser, Namespace

from nre.cli import options
from nre.cli.rule_options import add_rule_options
from nre.cli.streaming import label_texts


def configure(parser: ArgumentParser) -> None:
    options.add_rules(parser)
    options.add_texts(parser)
    options.add_output(parser)
    options.add_single_label(parser)
    options.add_reading(parser)
    options.add_dask(parser)
    add_rule_options(parser)


def run(args: Namespace) -> int:
    return label_texts(args)
