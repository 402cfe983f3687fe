"""Show why a text got its labels or, with --label, why it did not get one.

examples:
  nre explain model "嫌疑人进入室内，盗得现金。"
  nre explain model "The <e1>key</e1> went into the <e2>lock</e2>." --label Entity-Destination
"""

import os
import shutil
import sys
from argparse import ArgumentParser, Namespace

from nre.cli import options


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("text", metavar="TEXT", help="the text itself; put -- before one that starts with -")
    parser.add_argument("--label", metavar="L", help="explain this label, whether or not the text gets it")
    parser.add_argument("--rules", metavar="RULES", help="use this rule file instead of the model's own")
    options.add_device(parser)


def run(args: Namespace) -> int:
    from nre.data.rule_files import read_rules
    from nre.model.model import Model
    from nre.review.explain.explain import explain

    model = Model.load(args.model, device=args.device)
    if args.rules:
        model = model.with_rules(read_rules(args.rules))
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print(explain(model, args.text, args.label, width=shutil.get_terminal_size().columns, colour=colour))
    return 0
