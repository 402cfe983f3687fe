"""Label texts, edit rules, fit and compare, on one page in the browser.

example:
  nre workbench rules.tsv texts.csv --labels labelled.csv -o model

Every change is saved at once, in files that the other commands read too. A file that does not exist is made
when it is first needed. Without their options, such files lie beside TEXTS and are named after it.
"""

import logging
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from nre.cli import options
from nre.cli.rule_options import add_rule_options, rule_options
from nre.errors import NreError

if TYPE_CHECKING:
    from nre.parser.rules import RuleOptions
    from nre.service.workbench.project import Project

PORT = 8765


def configure(parser: ArgumentParser) -> None:
    options.add_rules(parser)
    add = parser.add_argument
    add("texts", metavar="TEXTS", help="CSV, XLSX, Parquet, JSON (Lines), one text a line, or a folder")
    add("--labels", metavar="FILE", help="where labels are read and written (default: TEXTS.labels.csv)")
    add("-o", "--output", metavar="MODEL", help="the current model's folder (default: TEXTS.model)")
    add("--pinned", metavar="FILE", help="cases that must come out right (default: TEXTS.pinned.csv)")
    add("--phrases", metavar="FILE", help="your decisions on phrases (default: TEXTS.phrases.csv)")
    add("--port", metavar="N", type=int, default=PORT, help=f"0 takes a free one (default: {PORT})")
    add("--no-browser", action="store_true", help="only print the page's address")
    options.add_single_label(parser)
    add("--encoder", metavar="NAME", help="for fits: a hub name or a folder (default: chosen by language)")
    options.add_device(parser)
    options.add_reading(parser, labels=True)
    add_rule_options(parser)


def run(args: Namespace) -> int:
    import threading
    import webbrowser

    from nre.service.server import Server
    from nre.service.workbench.app import make_workbench
    from nre.service.workbench.fitting import Fitting

    project = open_project(args)
    fitting = Fitting(project)
    server = Server(make_workbench(project, fitting), port=args.port)
    # The readers have said their part. The files are read again after every change.
    logging.getLogger("nre.data").setLevel(logging.ERROR)
    print(
        f"Labels go to {project.settings.labels}, and the model to {project.settings.model}.", file=sys.stderr
    )
    print(f"The workbench is at {server.url}/ until you press Ctrl+C.", flush=True)
    if not args.no_browser:
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    try:
        server.run()
    finally:
        fitting.cancel()
    return 0


def open_project(args: Namespace) -> "Project":
    """A model that is there already sets what the command line leaves unsaid."""
    from nre.data.model_folder import check_model_target
    from nre.service.workbench.project import Project, ProjectFiles, SavedModel

    for path in (args.rules, args.texts):
        if not Path(path).is_file() and not Path(path).is_dir():
            raise NreError(
                f"Cannot read {path}: the workbench needs a file or folder that it can read again."
            )
    texts = Path(args.texts) if Path(args.texts).stem.strip(".") else Path(args.texts).resolve()
    endings = {"labels": "labels.csv", "pinned": "pinned.csv", "phrases": "phrases.csv", "output": "model"}
    labels, pinned, phrases, output = (
        Path(getattr(args, name) or texts.with_name(f"{texts.stem}.{ending}"))
        for name, ending in endings.items()
    )
    if len({x.resolve() for x in (labels, pinned, phrases, output)}) < len(endings):
        raise NreError("--labels, --pinned, --phrases and -o each need a name of their own.")
    check_model_target(output)
    saved = SavedModel(output, args.device)
    model = saved.get()
    chosen = rule_options(args, model.rules[0].options if model else None)
    single_label = args.single_label or bool(model and model.single_label)
    fit_arguments = _fit_arguments(args, chosen) + ["--single-label"] * single_label
    files = Path(args.rules), Path(args.texts), labels, pinned, phrases, output
    project = Project(
        ProjectFiles(*files, options.reading(args), chosen, single_label, args.device, fit_arguments), saved
    )
    # A file that cannot be read fails here.
    project.labels.contents(), project.pinned.contents(), project.phrases.entries()
    return project


def _fit_arguments(args: Namespace, chosen: "RuleOptions") -> list[str]:
    """The options again, as `nre fit` takes them."""
    from dataclasses import asdict

    given = asdict(chosen) | {x: getattr(args, x) for x in ("text_column", "encoding", "encoder", "device")}
    arguments = []
    for name, value in given.items():
        option = f"--{name.replace('_', '-')}"
        values = value if isinstance(value, list | tuple) else [value]
        arguments += [option if item is True else f"{option}={item}" for item in values if item]
    if args.entity_columns is not None:
        arguments += ["--entity-columns", *args.entity_columns] if args.entity_columns else ["--no-entities"]
    return arguments
