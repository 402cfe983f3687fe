"""The edits that are worth trying: from the phrase book, from missed labels and from false hits."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from scipy.stats import hypergeom

from nre.modules.paths import Match
from nre.parser.regex.writer import escape
from nre.parser.render import to_regex
from nre.parser.tree import AndOrdered, Find, Node, Program
from nre.review.phrases import stand_ins
from nre.review.suggest.edits import Edit
from nre.review.suggest.trial import Trial
from nre.review.suggest.words import as_regex, phrase_spans
from nre.text.markers import TAG, Markers

LEAST_TEXTS = 3
NEAR = (5, 12, 24)
VETOES_TRIED = 3
VETO_CHANCE = 0.05


def stand_in_edits(trial: Trial) -> list[Edit]:
    """What the modules took for a rule's phrases, in texts that have a label that the rules miss."""
    edits: Counter[Edit] = Counter()
    for row, outcome in trial.judge.soft_hits:
        text, rule = trial.texts[row], trial.rules[outcome.rule]
        found = [(find, *_stripped(text, match)) for find, match in stand_ins(outcome, text)]
        if not found or rule.label not in trial.truth[row] - trial.said[row]:
            continue
        own = []
        for find, start, end in found:
            left, right = not find.phrase[0].isspace(), not find.phrase[-1].isspace()
            new = as_regex(text, start, end, left=left, right=right)
            own.append(
                Edit("phrase", rule.label, outcome.rule, new, escape(find.phrase.strip()), text[start:end])
            )
        # Two phrases at once, or one that the rule does not spell out, need a rule of their own.
        if len(own) > 1 or not own[0].applied(trial.rules, 0):
            variant = to_regex(Program(_as_said(outcome.path.positive, text)))
            own.append(Edit("variant", rule.label, outcome.rule, variant, words=own[0].words))
        edits.update(dict.fromkeys(own, 1))
    return [edit for edit, count in edits.items() if count > 1]


def _stripped(text: str, match: Match) -> tuple[int, int]:
    said = text[match.start : match.end]
    return match.end - len(said.lstrip()), match.start + len(said.rstrip())


def _as_said(match: Match, text: str) -> Node:
    """The branches of a rule that matched, with the text's words for its phrases."""
    if isinstance(node := match.node, AndOrdered):
        return AndOrdered(_as_said(match.children[0], text), _as_said(match.children[1], text), node.gap)
    return (
        replace(node, phrase=text[match.start : match.end])
        if isinstance(node, Find) and match.question
        else node
    )


def correlates(trial: Trial, markers: Markers) -> list[Edit]:
    """New rules, from words that stand in several texts with a label that the rules miss."""
    edits: Counter[Edit] = Counter()
    models = {rule.label: index for index, rule in reversed(list(enumerate(trial.rules)))}
    for row, text in enumerate(trial.texts):
        missed = sorted(trial.truth[row] - trial.said[row])
        phrases = list(phrase_spans(text)) if missed else []
        for label in missed:
            evidence = next((item for item in trial.judge.evidence[row] if item.label == label), None)
            relied_on = [(span.start, span.end) for span in evidence.spans] if evidence else [(0, len(text))]
            touched = [(a, b) for a, b in phrases if any(a < end and start < b for start, end in relied_on)]
            shapes = [(shape, text[a:b]) for a, b in touched for shape in _shapes(text, a, b, markers)]
            edits.update(
                {Edit("rule", label, models[label], shape, words=words): 1 for shape, words in shapes}
            )
    return [edit for edit, count in edits.items() if count >= LEAST_TEXTS]


def _shapes(text: str, start: int, end: int, markers: Markers) -> Iterator[str]:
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
        yield before + as_regex(text, start, end, left=left, right=right) + after


def _gaps(between: str, *, inside: bool) -> list[str]:
    near = [f".{{0,{most}}}" for most in NEAR if not inside and len(between.strip()) < most]
    return [".*", *near, *[""] * (between in ("", " "))]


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
