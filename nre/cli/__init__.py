"""The `nre` command. Each module here with `configure(parser)` and `run(args)` is a subcommand.

The first line of its docstring is its summary, and the rest ends its help.
"""

from nre.cli.app import main

__all__ = ["main"]
