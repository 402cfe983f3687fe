"""Show a rule's module tree, as RPN and as a drawing.

example:
  nre parse "跟在.*后面|跟踪@@事主.*跟随"
"""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "rule", metavar="RULE", help="positive@@negative; put -- before one that starts with -"
    )
    parser.add_argument("--model", metavar="MODEL", help="use the neural parser of this model")


def run(args: Namespace) -> int:
    from nre.parser.draw import draw
    from nre.parser.rpn import to_rpn
    from nre.parser.symbolic import parse_rule

    if args.model:
        from nre.model.model import Model

        program = Model.load(args.model).parse(args.rule)
    else:
        program = parse_rule(args.rule)
    print(f"{to_rpn(program)}\n\n{draw(program)}")
    return 0
