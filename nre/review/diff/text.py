"""A diff for the terminal. The details come first, so that the totals and the verdict stay in view."""

from collections.abc import Iterator

from nre.data.terminal import printable
from nre.review.comparison import align
from nre.review.diff.changes import Cause, Diff, Example, LabelChanges
from nre.review.diff.verdict import DRAWS, Difference, Verdict

MOST_CAUSES = 5
EXCERPT = 70
_NAMES = {"precision": "precision", "recall": "recall", "f1": "F1"}


def describe(found: Diff, metric: str = "f1") -> str:
    blocks = ["\n".join(_details(own)) for own in found.labels]
    if found.labels:
        blocks.append(_table(found))
    blocks.append(f"{found.changed:,} of {found.texts:,} texts get other labels.")
    if found.verdict and found.changed:
        blocks.append(_verdict(found.verdict, metric))
    return "\n\n".join(blocks)


def _details(own: LabelChanges) -> Iterator[str]:
    yield printable(own.label)
    for cause in own.causes[:MOST_CAUSES]:
        yield f"  {_cause(cause)}"
        yield from (f"      {_example(example)}" for example in cause.examples)
    if rest := own.causes[MOST_CAUSES:]:
        yield f"  and {sum(cause.count for cause in rest):,} more under other rules; --json lists them"


def _cause(cause: Cause) -> str:
    sign, side = ("+", "new") if cause.direction == "added" else ("-", "old")
    truths = f" ({cause.true:,} true, {cause.false:,} false)" if cause.true or cause.false else ""
    rule = f", {side} {cause.rule}: {_cut(cause.source or '', 0)}" if cause.rule else ""
    return printable(f"{sign}{cause.count:,}{truths} {cause.kind}{rule}")


def _cut(text: str, start: int) -> str:
    return f"{'...' * (start > 0)}{text[start : start + EXCERPT]}{'...' * (len(text) > start + EXCERPT)}"


def _example(example: Example) -> str:
    first = min((span.start for span in example.spans), default=0)
    start = max(min(first - EXCERPT // 4, len(example.text) - EXCERPT), 0)
    truth = {True: " true", False: " false", None: ""}[example.true]
    return printable(f"{example.place}{truth}: {_cut(example.text, start)}")


def _table(found: Diff) -> str:
    parts = ("count", "true", "false") if found.labelled else ("count",)
    columns = [(direction, of) for direction in ("added", "removed") for of in parts]
    rows = [["label", "old", "new", *(direction if of == "count" else of for direction, of in columns)]]
    for own in found.labels:
        numbers = [own.old, own.new, *(own.total(*column) for column in columns)]  # type: ignore[arg-type]
        rows.append([printable(own.label), *(f"{number:,}" for number in numbers)])
    return align(rows)


def _p_value(difference: Difference) -> str:
    return f"p <= {1 / DRAWS}" if difference.p_value <= 1 / DRAWS else f"p = {difference.p_value:.2g}"


def _verdict(verdict: Verdict, metric: str) -> str:
    rows = [["", "old", "new", "change", "95% interval", "", "better"]]
    for name, own in verdict.differences.items():
        figures = [f"{own.old:.3f}", f"{own.new:.3f}", f"{own.new - own.old:+.3f}"]
        interval = "{:+.3f} to {:+.3f}".format(*own.interval)
        rows.append([_NAMES[name], *figures, interval, _p_value(own), own.better or "unclear"])
    chosen, basis = verdict.differences[metric], f"On {verdict.texts:,} labelled texts"
    if chosen.better:
        sentence = f"{basis}, {chosen.better.upper()} has the better {_NAMES[metric]} ({_p_value(chosen)})."
    else:
        sentence = f"{basis}, the change in {_NAMES[metric]} could be chance ({_p_value(chosen)})."
    return f"{align(rows)}\n\n{sentence}"
