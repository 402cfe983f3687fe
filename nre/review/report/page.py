"""The report as data, and as one HTML file whose script draws that data."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from nre import __version__
from nre.data.output import atomic_file
from nre.data.source import StrPath
from nre.model.drift import Drift
from nre.model.summary import Summary
from nre.parser.rules import Rule
from nre.records import Span
from nre.review.comparison import Result
from nre.review.diff.verdict import Verdict
from nre.review.page.document import document
from nre.review.report import figures
from nre.review.report.cases import Case, Finding, Side, labels_of

ASSETS = [f"review/report/{name}.js" for name in ("texts", "tables", "curve", "report")]


def write_page(path: StrPath, title: str, cases: Sequence[Case], old: Side, new: Side, **parts: Any) -> None:
    """`parts` are the further arguments of `report_data`."""
    page = document(title, [*ASSETS, "review/report/page.js"], report_data(title, cases, old, new, **parts))
    with atomic_file(path) as file:
        file.write(page)


def report_data(
    title: str,
    cases: Sequence[Case],
    old: Side,
    new: Side,
    *,
    curve: Sequence[tuple[float, float, float]] = (),
    summary: Summary | None = None,
    drift: Drift | None = None,
    verdict: Verdict | None = None,
) -> dict[str, Any]:
    labels = labels_of(old, new)
    counts, comparison = figures.count_texts(cases, labels), figures.score(cases, labels)
    return {
        "title": title,
        "version": __version__,
        "names": [old.name, new.name] if old.name else None,
        "labelled": sum(case.truth is not None for case in cases),
        "scored": comparison.texts if comparison else 0,
        "unnamed": figures.unnamed_labels(cases, labels),
        "total": _figures(counts[None], comparison.overall if comparison else None),
        "labels": [
            {"label": label, **_figures(counts[label], comparison.by_label[label] if comparison else None)}
            for label in labels
        ],
        "kinds": {kind: asdict(tally) for kind, tally in figures.by_kind(cases).items()},
        "rules": [_rule_figures(item) for item in figures.by_rule(cases, new.matcher.rules)],
        "oldRules": [rule_data(rule) for rule in old.matcher.rules],
        "curve": curve,
        "summary": summary and asdict(summary),
        "drift": [asdict(measure) for measure in drift.measures if measure.drifted] if drift else [],
        "verdict": verdict and verdict.to_dict(),
        "rows": [_row(case) for case in cases],
    }


def rule_data(rule: Rule) -> dict[str, Any]:
    origin = rule.origin
    place = {"file": origin.file, "sheet": origin.sheet, "row": origin.row or rule.line}
    return {"label": rule.label, "line": rule.line, "id": rule.id, "source": rule.typed, **place}


def marks(spans: Sequence[Span]) -> list[Any]:
    return [(span.start, span.end, span.pattern) for span in spans]


def _figures(texts: dict[str, int], result: Result | None) -> dict[str, Any]:
    if result is None or result.model is None:
        return {"texts": texts}
    new = result.model
    return {
        "texts": texts,
        "old": asdict(result.regex),
        "new": asdict(new),
        "precisionInterval": figures.interval(new.right, new.given),
        "recallInterval": figures.interval(new.right, new.true),
    }


def _rule_figures(item: figures.RuleFigures) -> dict[str, Any]:
    counts = {"overlap": item.overlap, "conflict": item.conflict, "vetoed": item.vetoed}
    return rule_data(item.rule) | counts | {"hits": asdict(item.hits), "soft": asdict(item.soft)}


def _row(case: Case) -> list[Any]:
    """Lists, not objects, since there may be 100,000. `texts.js` names the fields."""
    return [case.place, case.text, case.truth and case.truth.labels, [*map(_finding, case.findings)]]


def _finding(finding: Finding) -> list[Any]:
    lines = finding.fired if finding.soft_rule is None else [*finding.fired, finding.soft_rule]
    vetoes = [(veto.line, marks(veto.spans), marks(veto.objections)) for veto in finding.vetoes]
    fields: list[Any] = [finding.label, finding.groups(), lines, vetoes]
    if evidence := finding.new or finding.old:
        fields += [evidence.kind, evidence.rule, marks(evidence.spans), finding.new and finding.new.score]
    return fields
