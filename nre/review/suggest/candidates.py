"""The edits that are worth trying: from the model's evidence, from missed labels and from false hits."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import product

from scipy.stats import hypergeom

from nre.parser.regex.writer import escape
from nre.parser.symbolic import split_rule
from nre.records import Evidence
from nre.review.suggest.edits import Edit
from nre.review.suggest.trial import Trial
from nre.review.suggest.words import as_regex, phrase_spans
from nre.text.markers import TAG, Markers

LEAST_TEXTS = 3
NEAR = (5, 12, 24)
VETOES_TRIED = 3
VETO_CHANCE = 0.05
_PHRASES = re.compile(r"(?:\((?:\?:)?)?([\w ]+)(?:\|[\w ]+)*\)?")

# What stands before a phrase, the phrase as regex, what stands after it, and the phrase as text.
Shape = tuple[str, str, str, str]


def additions(trial: Trial, markers: Markers) -> list[Edit]:
    """Phrases and rules that several texts call for, each of which has a label that the rules miss."""
    shapes: Counter[tuple[str, Shape]] = Counter()
    edits: Counter[Edit] = Counter()
    places = {rule.line: index for index, rule in enumerate(trial.rules)}
    for row, text in enumerate(trial.texts):
        missed = sorted(trial.truth[row] - trial.said[row])
        phrases = list(phrase_spans(text)) if missed else []
        for label in missed:
            evidence = next((item for item in trial.judge.evidence[row] if item.label == label), None)
            relied_on = [(span.start, span.end) for span in evidence.spans] if evidence else [(0, len(text))]
            touched = [(a, b) for a, b in phrases if any(a < end and start < b for start, end in relied_on)]
            shapes.update({(label, shape): 1 for a, b in touched for shape in _shapes(text, a, b, markers)})
            if evidence and evidence.kind == "soft" and evidence.rule in places:
                edits.update(dict.fromkeys(_soft_phrases(evidence, places[evidence.rule], text, phrases), 1))
    common = [edit for edit, count in edits.items() if count > 1]
    hosts: dict[tuple[str, str, str], tuple[int, str] | None] = {}
    for (label, (before, phrase, after, words)), count in shapes.items():
        if count >= LEAST_TEXTS:
            if (label, before, after) not in hosts:
                hosts[label, before, after] = _host(trial, label, before, after)
            if host := hosts[label, before, after]:
                common.append(Edit("phrase", label, host[0], phrase, host[1], words))
            common.append(Edit("rule", label, None, before + phrase + after, words=words))
    return list(dict.fromkeys(common))


def _soft_phrases(
    evidence: Evidence, index: int, text: str, phrases: list[tuple[int, int]]
) -> Iterator[Edit]:
    for span in evidence.spans:
        old, words = (span.pattern or "").strip(), span.text.strip()
        start = text.index(words, span.start)
        if span.pattern and old != words and (start, start + len(words)) in phrases:
            left, right = not span.pattern[0].isspace(), not span.pattern[-1].isspace()
            new = as_regex(text, start, start + len(words), left=left, right=right)
            yield Edit("phrase", evidence.label, index, new, escape(old), words)


def _shapes(text: str, start: int, end: int, markers: Markers) -> Iterator[Shape]:
    """The phrase in its place among the markers: beside the nearest one, near it, or at any distance."""
    tags = [tag for tag in TAG.finditer(text) if tag[2] in markers.tags] if markers.tags else []
    befores, afters = [""], [""]
    if tag := next((tag for tag in reversed(tags) if tag.end() <= start), None):
        space = " " * (text[start - 1] == " ")
        befores = [tag[0] + gap + space for gap in _gaps(text[tag.end() : start], inside=not tag[1])]
    if tag := next((tag for tag in tags if tag.start() >= end), None):
        space = " " * (text[end] == " ")
        afters = [space + gap + tag[0] for gap in _gaps(text[end : tag.start()], inside=bool(tag[1]))]
    for before, after in product(befores, afters):
        left, right = not before.endswith((" ", ">")), not after.startswith((" ", "<"))
        yield before, as_regex(text, start, end, left=left, right=right), after, text[start:end]


def _gaps(between: str, *, inside: bool) -> list[str]:
    near = [f".{{0,{most}}}" for most in NEAR if not inside and len(between.strip()) < most]
    return [".*", *near, *[""] * (between in ("", " "))]


def _host(trial: Trial, label: str, before: str, after: str) -> tuple[int, str] | None:
    """The label's busiest rule that is just phrases in this shape, and its first phrase."""
    for index in sorted(range(len(trial.rules)), key=lambda index: -len(trial.hits[index])):
        rule = trial.rules[index]
        if rule.label == label:
            positive = split_rule(rule.source)[0]
            is_shaped = positive.startswith(before) and positive.endswith(after)
            if is_shaped and (found := _PHRASES.fullmatch(positive, len(before), len(positive) - len(after))):
                return index, found[1]
    return None


def vetoes(trial: Trial) -> Iterator[Edit]:
    """Phrases that stand in a rule's false hits more often than chance explains, given their number."""
    for index, (rule, hits) in enumerate(zip(list(trial.rules), list(trial.hits), strict=True)):
        false = [trial.texts[row] for row in sorted(hits) if rule.label not in trial.truth[row]]
        if len(false) < LEAST_TEXTS:
            continue
        counts: Counter[tuple[str, str]] = Counter()
        for text in false:
            counts.update({(text[a:b], as_regex(text, a, b)): 1 for a, b in phrase_spans(text)})
        true = [trial.texts[row] for row in hits if rule.label in trial.truth[row]]
        ranked = []
        for (words, pattern), count in counts.items():
            if count >= LEAST_TEXTS:
                search = re.compile(pattern).search
                lost = sum(1 for text in true if words in text and search(text))
                ranked.append((count - 2 * lost, -len(words), count, lost, words, pattern))
        for _, _, count, lost, words, pattern in sorted(ranked, reverse=True)[:VETOES_TRIED]:
            if hypergeom.sf(count - 1, len(hits), len(false), count + lost) * len(counts) < VETO_CHANCE:
                yield Edit("veto", rule.label, index, pattern, words=words)
