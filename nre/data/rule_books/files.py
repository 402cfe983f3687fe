"""The tables of a rule file in any format, or of a folder of them."""

import re
from pathlib import Path

from nre.data.rule_books.documents import SUFFIXES, document_tables
from nre.data.rule_books.headers import title_meaning
from nre.data.rule_books.keywords import Item
from nre.data.rule_books.tables import RuleTable, sheet_tables, text_table
from nre.data.source import Source, StrPath, open_source
from nre.data.workbooks import is_workbook
from nre.errors import NreError

_LISTS = ("", ".txt", ".dic", ".dict", ".lst", ".list", ".words")
_TABLES = (".tsv", ".csv", ".xlsx", ".xlsm", ".xls", ".ods", *SUFFIXES)


def read_tables(path: StrPath, encoding: str | None) -> list[RuleTable]:
    if not Path(path).is_dir():
        return _file_tables(path, encoding, may_be_list=False)
    tables = []
    for file in sorted(Path(path).rglob("*")):
        name = file.relative_to(path)
        # Editors and Office keep such files beside the real ones.
        if file.is_dir() or any(re.match(r"\.|~\$|__MACOSX|Thumbs\.db|desktop\.ini", x) for x in name.parts):
            continue
        if file.suffix.lower() == ".md" or re.match("readme|licen[cs]e|说明", file.stem.lower()):
            found = [RuleTable([], "list", hidden=True)]
        elif file.suffix.lower() in _LISTS + _TABLES:
            found = _file_tables(file, encoding, may_be_list=file.suffix.lower() in _LISTS)
        else:
            raise NreError(f"{file} is no word list or rule file. Move it out, or rename it to end in .txt.")
        for table in found:
            table.file = name.as_posix()
        tables += found
    return tables


def _file_tables(path: StrPath, encoding: str | None, *, may_be_list: bool) -> list[RuleTable]:
    with open_source(path, encoding) as source:
        if is_workbook(source):
            return sheet_tables(source)
        if source.binary_format():
            raise NreError(
                f"{source.name}: rules are read from text, CSV, workbooks, YAML or JSON, not Parquet."
            )
        if encoding and source.detect_encoding() == "utf-8":
            source.encoding = "utf-8"  # The option was meant for the texts.
        if source.suffix in SUFFIXES:
            return document_tables(source)
        if may_be_list and not any("\t" in line.strip() for line in source.lines()):
            return [_word_list(source)]
        table = text_table(source)
        if may_be_list and title_meaning(Path(path).stem) != "unnamed" and _has_counts(table):
            raise NreError(
                f"{source.name}: a word list has one word a line. Remove the numbers after the tabs."
            )
        return [table]


def _word_list(source: Source) -> RuleTable:
    lines = [(number, line.strip()) for number, line in enumerate(source.lines(), 1) if line.strip()]
    # A comma is part of a phrase, unless the whole list is on one line or the commas are Chinese.
    cells = [
        (at, x if len(lines) == 1 or re.search("[、|]|[^\0-\x7f][,，]", x) else Item(x.rstrip(",")))
        for at, x in lines
    ]
    return RuleTable([(number, [text]) for number, text in cells], "list")


def _has_counts(table: RuleTable) -> bool:
    return all(re.fullmatch(r"[\d.]*", cell.strip()) for _, cells in table.lines for cell in cells[1:2])
