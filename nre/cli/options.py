"""Arguments that several commands share."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nre.data.texts import Reading


def add_rules(parser: ArgumentParser) -> None:
    parser.add_argument(
        "rules", metavar="RULES", help="rule file: label, tab, positive@@negative; or a table, YAML, a folder"
    )


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="folder written by `nre fit`")


def add_texts(parser: ArgumentParser) -> None:
    parser.add_argument(
        "texts",
        metavar="TEXTS",
        help="CSV, a workbook, Parquet, JSON (Lines), one text a line, a folder, or - for stdin",
    )


def add_sheet(parser: ArgumentParser) -> None:
    """One `--sheet` serves rules and texts alike, so a second call adds nothing."""
    if parser.get_default("sheet") is None:
        parser.add_argument(
            "--sheet",
            metavar="NAME",
            action="append",
            default=[],
            help="read this sheet of each workbook that has it; may be repeated",
        )


def check_sheets(args: Namespace) -> None:
    """A workbook passes over a name that it lacks, so a mistyped one must be caught for the whole command."""
    if names := getattr(args, "sheet", None):
        from nre.data.workbooks import check_sheet_names

        paths = [value for name, value in vars(args).items() if isinstance(value, str) and name != "output"]
        check_sheet_names(names, paths)


def add_reading(parser: ArgumentParser, *, labels: bool = False) -> None:
    """How files of texts are read, with `--label-column` for a command that reads true labels."""
    add = parser.add_argument
    add(
        "--text-column",
        metavar="NAME",
        action="append",
        help="the text's column, or its number if there is no header; repeat it to join several",
    )
    if labels:
        add("--label-column", metavar="NAME", help="the true labels' column")
    add(
        "--entity-columns",
        metavar=("E1", "E2"),
        nargs=2,
        help="mark these columns' entities in the text as <e1> and <e2> (default: found by their headers)",
    )
    add("--no-entities", dest="entity_columns", action="store_const", const=(), help="mark no entities")
    add_sheet(parser)
    add("--encoding", metavar="NAME", help="such as gb18030 (default: detected for each file)")


def reading(args: Namespace) -> "Reading":
    """What `add_reading` parsed, as keywords for `read_texts`, `read_labelled` and `read_batches`."""
    return {
        "text_column": args.text_column,
        "label_column": getattr(args, "label_column", None),
        "entity_columns": args.entity_columns,
        "sheet": args.sheet,
        "encoding": args.encoding,
    }


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help=".jsonl, .json, .csv, .tsv or .xlsx (default: JSON Lines on stdout)",
    )


def add_single_label(parser: ArgumentParser) -> None:
    parser.add_argument("--single-label", action="store_true", help="give a text one label at most")


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", metavar="D", help="cpu, cuda or cuda:N (default: CUDA if there is one)")


def add_prediction(parser: ArgumentParser) -> None:
    """How a fitted model is run: `--rules`, `--phrases`, `--require-rule` and `--device`."""
    parser.add_argument("--rules", metavar="RULES", help="use this rule file instead of the model's own")
    parser.add_argument(
        "--phrases", metavar="FILE", help="a sheet from `nre phrases`, whose accepted and struck entries bind"
    )
    parser.add_argument("--require-rule", action="store_true", help="leave out labels that no rule supports")
    add_device(parser)


def add_dask(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dask",
        nargs="?",
        const="local",
        metavar="ADDRESS",
        help="share a folder's files among Dask workers: this scheduler's, or local processes",
    )
