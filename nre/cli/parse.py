"""Show a rule's module tree, as RPN and as a drawing.

example:
  nre parse "broke.{0,8}(door|lock)@@key"
"""

from argparse import ArgumentParser, Namespace

from nre.cli.rule_options import add_rule_options, rule_options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "rule", metavar="RULE", help="positive@@negative; put -- before one that starts with -"
    )
    parser.add_argument("--model", metavar="MODEL", help="use the neural parser of this model")
    add_rule_options(parser)


def run(args: Namespace) -> int:
    from nre.data.terminal import printable
    from nre.parser.draw import draw
    from nre.parser.rpn import to_rpn
    from nre.parser.symbolic import parse_rule
    from nre.parser.translation import python_source

    if args.model:
        from nre.model.model import Model

        model = Model.load(args.model)
        program = model.parse(python_source(args.rule, rule_options(args, model.rules[0].options)))
    else:
        program = parse_rule(python_source(args.rule, rule_options(args)))
    print(printable(f"{to_rpn(program)}\n\n{draw(program)}", keep="\n"))
    return 0
