"""Finding the subcommands, running one, and turning its failures into messages."""

import argparse
import gc
import io
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from nre import __version__
from nre.errors import NreError

EXAMPLE = """example:
  nre fit rules.tsv texts.csv -o model
  nre predict model new.csv -o labelled.csv

`nre COMMAND --help` shows a command's options."""


def command_modules() -> dict[str, ModuleType]:
    """A module of this package that can `configure` a parser is a command."""
    names = [found.name for found in pkgutil.iter_modules([os.path.dirname(__file__)])]
    modules = {name: import_module(f"nre.cli.{name}") for name in names}
    return {name: module for name, module in modules.items() if hasattr(module, "configure")}


def build_parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "nre",
        description="Give regex rules more recall at the same precision, with the reason for each label.",
        epilog=EXAMPLE,
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=f"nre {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, module in command_modules().items():
        summary, _, details = (module.__doc__ or "").partition("\n")
        command = commands.add_parser(
            name, help=summary, description=summary, epilog=details.strip("\n"), formatter_class=layout
        )
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A GBK console has no emoji.
    parser = build_parser()
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help()
        return 2
    if argv is None:
        # Threads that spin while they wait slow a fit tenfold when another program wants a core.
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")
        # Rows are many and short-lived, and make no cycles worth looking for so often.
        gc.set_threshold(50_000)
        # Unwinding removes half-written files.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        # A workbook that was abandoned on a full disk fails once more when it is collected.
        sys.unraisablehook = lambda _: None
    try:
        status = args.run(args)
        sys.stdout.flush()
        return status
    except NreError as error:
        print(f"nre: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("nre: interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        _discard_stdout()
        return 0
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"nre: {place}{error.strerror or error}.", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:
            _discard_stdout()
    return 2


def _discard_stdout() -> None:
    """Python flushes stdout once more as it exits, and would report the same failure again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
