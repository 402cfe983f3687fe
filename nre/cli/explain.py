"""Show why a text got its labels or, with --label, why it did not get one.

examples:
  nre explain model "I wish to end my subscription."
  nre explain model "The <e1>key</e1> went into the <e2>lock</e2>." --label Entity-Destination
"""

import os
import shutil
import sys
from argparse import ArgumentParser, Namespace

from nre.cli import options
from nre.cli.rule_options import add_rule_options


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("text", metavar="TEXT", help="the text itself; put -- before one that starts with -")
    parser.add_argument("--label", metavar="L", help="explain this label, whether or not the text gets it")
    parser.add_argument("--rules", metavar="RULES", help="use this rule file instead of the model's own")
    parser.add_argument(
        "--phrases", metavar="SHEET", help="follow the decisions in a sheet from `nre phrases`"
    )
    options.add_device(parser)
    add_rule_options(parser)


def run(args: Namespace) -> int:
    from nre.cli.loading import load_model
    from nre.review.explain.explain import explain

    def shown(text: str) -> str:
        encoding = sys.stdout.encoding or "utf-8"
        return text.encode(encoding, sys.stdout.errors or "strict").decode(encoding)

    colour, width = sys.stdout.isatty() and not os.environ.get("NO_COLOR"), shutil.get_terminal_size().columns
    print(
        explain(load_model(args, args.model), args.text, args.label, width=width, colour=colour, shown=shown)
    )
    return 0
