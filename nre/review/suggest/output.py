"""Suggestions as text for the owner, and as a new rule file."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from nre.data.output import atomic_file
from nre.data.rule_files import write_rules
from nre.data.source import StrPath, open_source
from nre.parser.errors import printable
from nre.parser.rules import Rule
from nre.review.comparison import align
from nre.review.metrics import Counts
from nre.review.suggest.suggest import Advice, Suggestion

CONTEXT = 36
HEADINGS = {"phrase": "add a phrase", "rule": "new rule", "veto": "add a veto", "rewrite": "parser's rewrite"}


def describe(advice: Advice) -> str:
    blocks = ["\n".join(_lines(advice, suggestion)) for suggestion in advice.suggestions]
    estimated = len(advice.texts) - advice.labelled
    closing = [f"Suggestions: {len(blocks):,}, from {len(advice.texts):,} different texts."]
    if not advice.texts:
        return "No suggestions: there is no text to judge. A model that learned nothing needs --labels."
    if not blocks:
        return f"{closing[0]} No change gains enough at the rules' precision. More texts or labels may help."
    rows = [["", "precision", "recall"]]
    if estimated:
        rows += _table_rows("all texts, estimated", advice.judged)
    if advice.labelled:
        rows += _table_rows(f"{advice.labelled:,} labelled", advice.measured)
    closing.append(align(rows))
    if estimated:
        closing.append(
            f"These are estimates: on the {estimated:,} texts without true labels, the model is the judge."
            "\nIts own mistakes count as right, so the true precision is lower."
        )
    closing.append("These texts also chose the suggestions. Run `nre eval` on others before you switch.")
    return "\n\n".join([*blocks, "\n".join(closing)])


def _table_rows(name: str, counts: tuple[Counts, Counts]) -> list[list[str]]:
    return [
        [f"{name}: {when}", f"{found.precision:.3f}", f"{found.recall:.3f}"]
        for when, found in zip(("before", "after"), counts, strict=True)
    ]


def _lines(advice: Advice, suggestion: Suggestion) -> Iterator[str]:
    edit, effect = suggestion.edit, suggestion.effect
    place = f"line {suggestion.before.line}, " if suggestion.before else ""
    added = f" {edit.new}" if edit.kind in ("phrase", "veto") else ""
    yield f"{place}{printable(edit.label)}: {HEADINGS[edit.kind]}{added}"
    if suggestion.before and edit.kind == "rewrite":
        yield f"  before  {printable(suggestion.before.source)}"
    yield f"  rule    {printable(suggestion.after.source)}"
    changed = effect.improved + effect.harmed
    labelled = sum(row < advice.labelled for row in changed)
    support = f"{len(changed):,} texts" + f", {labelled:,} of them labelled" * bool(advice.labelled)
    yield f"  effect  {effect.right:+,} right, {effect.wrong:+,} wrong on {support}"
    for name, rows in (("better", effect.improved[:2]), ("worse", effect.harmed[:1])):
        for row in rows:
            yield f"  {name:<6}  {_excerpt(advice.texts[row], edit.words)}"


def _excerpt(text: str, words: str) -> str:
    found = re.search(rf"\b{re.escape(words)}\b", text) or re.search(re.escape(words), text)
    start, end = found.span() if found and words else (0, CONTEXT)
    reach = CONTEXT if text.isascii() else CONTEXT // 2
    start, end = max(start - reach, 0), end + reach
    return "…" * (start > 0) + printable(text[start:end]) + "…" * (end < len(text))


def write_with_comments(
    path: StrPath, rules: Sequence[Rule], original: StrPath, encoding: str | None
) -> None:
    """Write the rules, between the comments and blank lines of the text file that they came from."""
    with open_source(original, encoding) as source:
        if source.binary_format() or Path(path).suffix.lower() in (".csv", ".xlsx"):
            return write_rules(path, rules)
        if source.detect_encoding() == "utf-8":
            source.encoding = "utf-8"
        # `#` alone in its cell heads a column of numbers.
        lines = {
            number: line.rstrip("\r\n").encode()
            for number, line in enumerate(source.lines(), 1)
            if re.match(r"\s*(#(?!\t)|\Z)", line)
        }
    with tempfile.TemporaryDirectory() as folder:
        write_rules(plain := Path(folder, "rules.tsv"), rules)
        written = plain.read_bytes().splitlines()
    last = max([*lines, *(rule.line for rule in rules)])
    for rule, line in zip(rules, written, strict=True):
        is_taken = rule.line in lines
        lines[(last := last + 1) if is_taken else rule.line] = line
    with atomic_file(path) as file:
        file.writelines(lines[number] + b"\n" for number in sorted(lines))
