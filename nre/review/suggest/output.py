"""Suggestions as text for the owner."""

import re
from collections.abc import Iterator

from nre.data.terminal import printable
from nre.review.comparison import align
from nre.review.metrics import Counts
from nre.review.phrases import CONTEXT, excerpt
from nre.review.suggest.edits import CORRELATES
from nre.review.suggest.suggest import Advice, Suggestion

HEADINGS = {
    "phrase": "add a stand-in",
    "variant": "new rule, with stand-ins",
    "rewrite": "parser's rewrite",
    "rule": "new rule",
    "veto": "add a veto",
}
APART = "The rest are no stand-ins, but words that go with a label or with false hits in these texts."


def describe(advice: Advice) -> str:
    blocks = ["\n".join(_lines(advice, suggestion)) for suggestion in advice.suggestions]
    estimated = len(advice.texts) - advice.labelled
    closing = [f"Suggestions: {len(blocks):,}, from {len(advice.texts):,} different texts."]
    if apart := [at for at, x in enumerate(advice.suggestions) if x.edit.kind in CORRELATES]:
        blocks.insert(apart[0], APART)
    if not advice.texts:
        return "No suggestions: there is no text to judge. A model that learned nothing needs --labels."
    if not blocks:
        return f"{closing[0]} No change gains enough. More texts, more labels or --correlates may help."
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
    place = f"{printable(suggestion.before.place)}, " * (edit.kind != "rule")
    added = f" {printable(edit.new)}" if edit.kind in ("phrase", "veto") else ""
    yield f"{place}{printable(edit.label)}: {HEADINGS[edit.kind]}{added}"
    if edit.kind == "rewrite":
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
    return printable(excerpt(text, *(found.span() if found and words else (0, CONTEXT))))
