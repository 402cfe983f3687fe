"""One HTML file. Its figures need no script; the texts are data, drawn a screenful at a time."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from hashlib import sha256
from importlib.resources import files
from typing import Any

import jinja2
from scipy.stats import binomtest

from nre import __version__
from nre.model.summary import Summary
from nre.parser.rules import Rule
from nre.review.report import figures
from nre.review.report.cases import Case, Finding
from nre.review.report.curve import Point


def render(
    title: str, rules: Sequence[Rule], cases: Sequence[Case], curve: Sequence[Point], summary: Summary
) -> Iterator[bytes]:
    style, script, template = (
        files(__package__).joinpath(f"page.{suffix}").read_text("utf-8") for suffix in ("css", "js", "html")
    )
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {"number": "{:,}".format, "percent": "{:.1%}".format}
    labels = list(dict.fromkeys(rule.label for rule in rules))
    counts = figures.count_texts(cases, labels)
    parts = environment.from_string(template).generate(
        title=title,
        version=__version__,
        style=style,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        interval=_interval,
        summary=summary,
        curve=curve,
        labels=labels,
        labelled=sum(case.truth is not None for case in cases),
        comparison=figures.score(cases, labels),
        counts=counts,
        most=max(counts[label][who] for label in labels for who in ("regex", "model")),
        kinds=figures.by_kind(cases),
        rules=figures.by_rule(cases, rules),
        sources={rule.line: rule.source for rule in rules},
        rows=[_row(case, rules) for case in cases],
    )
    # Half of a surrogate pair becomes its JSON escape.
    return (part.encode(errors="backslashreplace") for part in parts)


def _interval(right: int, total: int) -> tuple[float, float]:
    return binomtest(right, total).proportion_ci(0.9, method="wilson")


def _row(case: Case, rules: Sequence[Rule]) -> list[Any]:
    """Lists, not objects, since there may be 100,000. `page.js` names the fields."""
    lines = [rules[index].line for index in case.firings.fired]
    lines += [x.model.rule for x in case.findings if x.model and x.model.kind == "soft" and x.model.rule]
    return [case.place, case.text, case.truth and case.truth.labels, lines, [*map(_finding, case.findings)]]


def _finding(finding: Finding) -> list[Any]:
    fields: list[Any] = [finding.label, finding.groups()]
    if evidence := finding.model or finding.regex:
        spans = [(span.start, span.end, span.pattern) for span in evidence.spans]
        fields += [evidence.kind, evidence.rule, spans, finding.model and finding.model.score]
    return fields
