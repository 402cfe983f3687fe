"""Turn what a model learned into plain regex: stand-ins to add to the rules' phrases.

examples:
  nre suggest model texts.csv
  nre suggest model texts.csv --labels labelled.csv --rules rules.xlsx -o new-rules.xlsx

Given --rules of the same format, the new file is a copy of it in which only the rules' cells change.
"""

from __future__ import annotations

import logging
import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from nre.cli import options
from nre.cli.rule_options import add_rule_options
from nre.errors import NreError

if TYPE_CHECKING:
    from nre.review.suggest.suggest import Advice, Suggestion
    from nre.service.workbench.rule_file import RuleFile

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_texts(parser)
    add = parser.add_argument
    add("--labels", metavar="FILE", help="texts with their true labels; elsewhere the model is the judge")
    add(
        "-o",
        "--output",
        metavar="NEW_RULES",
        help="write the rules with every suggestion: .tsv, .csv or .xlsx",
    )
    add("--rules", metavar="RULES", help="improve this rule file instead of the model's own")
    add("--phrases", metavar="SHEET", help="follow the decisions in a sheet from `nre phrases`")
    add(
        "--correlates",
        action="store_true",
        help="also make rules and vetoes of words that merely go with a label",
    )
    options.add_device(parser)
    add_rule_options(parser)
    options.add_reading(parser, labels=True)


def run(args: Namespace) -> int:
    from nre.cli.loading import load_model
    from nre.data.output import check_output
    from nre.data.rule_files import write_rules
    from nre.data.texts import read_labelled, read_texts
    from nre.review.suggest.output import describe
    from nre.review.suggest.suggest import suggest

    if args.label_column and not args.labels:
        raise NreError(
            f"--label-column needs --labels. To use the labels in TEXTS, add --labels {args.texts}"
        )
    check_output(args.output, [args.model, args.texts, args.labels, args.rules, args.phrases])
    texts, model = read_texts(args.texts, **options.reading(args)), load_model(args, args.model)
    labelled = read_labelled(args.labels, model.labels, **options.reading(args)) if args.labels else []
    advice = suggest(model, texts, labelled, with_correlates=args.correlates)
    if args.output and not _write_edited_copy(args, advice):
        write_rules(args.output, advice.rules)
    print(describe(advice), file=sys.stderr if args.output == "-" else sys.stdout)
    return 0


def _write_edited_copy(args: Namespace, advice: Advice) -> bool:
    """Whether the owner's own file could take the suggestions, with its columns, comments and sheets."""
    from nre.data.output import atomic_file
    from nre.service.workbench.rule_file import RuleFile

    source = Path(args.rules or "")
    if not source.is_file() or source.suffix.lower() != Path(args.output).suffix.lower():
        return False
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copyfile(source, Path(folder, source.name)))
        file = RuleFile(copy, args.encoding, advice.rules[0].options)
        try:
            for suggestion in advice.suggestions:
                _make(suggestion, file)
        except NreError as error:
            log.warning("%s The new file has columns of its own.", error)
            return False
        with atomic_file(args.output) as target:
            target.write(copy.read_bytes())
    return True


def _make(suggestion: Suggestion, file: RuleFile) -> None:
    from nre.service.workbench.rule_file import Draft

    edit, book = suggestion.edit, file.book()
    entry = next(x for x in book.entries if x.line == suggestion.before.line)
    old, is_plain = (
        book.draft_of(entry),
        book.typed.options.literal or entry.pattern.kind in ("plain", "words", "keywords"),
    )
    new = Draft(old.label, *edit.made_in(old.pattern, old.exclusion))
    if is_plain and edit.kind == "phrase":
        file.save(None, Draft(old.label, edit.words, old.exclusion))
    elif is_plain or new == old:
        raise NreError(f"The cell on {suggestion.before.place} cannot hold its suggestion.")
    else:
        file.save(None if edit.adds_rule else (entry.line, old), new)
