"""Finding the subcommands, running one, and turning its failures into messages."""

import argparse
import atexit
import errno
import gc
import logging
import os
import pkgutil
import re
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from nre import __version__
from nre.cli.options import check_sheets
from nre.data.terminal import printable, use_stand_ins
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


class _Notices(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record), keep="\n\t")


def main(argv: Sequence[str] | None = None) -> int:
    use_stand_ins(sys.stdout)
    use_stand_ins(sys.stderr)
    if logging.lastResort:
        logging.lastResort.setFormatter(_Notices())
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
        # As it exits, Python would search all of torch's objects for cycles, several times over.
        atexit.register(gc.freeze)
        _unwind_on_signals()
    try:
        check_sheets(args)
        status = args.run(args)
        sys.stdout.flush()
        return status
    except NreError as error:
        _complain(str(error))
    except KeyboardInterrupt:
        _complain("interrupted.")
        return 130
    except OSError as error:
        if _is_closed_pipe(error):
            _discard_stdout()
            return 0
        place = f"{error.filename}: " if error.filename else ""
        _complain(f"{place}{error.strerror or error}.")
        try:
            sys.stdout.flush()
        except OSError:
            _discard_stdout()
    return 2


def _unwind_on_signals() -> None:
    """Unwinding removes unfinished work. A signal that is ignored, as under `nohup`, stays so."""
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))


def _complain(message: str) -> None:
    from nre.parser.errors import for_console

    # An indented line quotes a rule or points into it, and belongs with the line above.
    problems = re.split(r"\n(?!    )", message)
    print("nre:", "\n".join(for_console(x, sys.stderr.encoding) for x in problems), file=sys.stderr)


def _is_closed_pipe(error: OSError) -> bool:
    is_windows_form = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return is_windows_form or isinstance(error, BrokenPipeError)


def _discard_stdout() -> None:
    """Python flushes stdout once more as it exits, and would report the same failure again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
