"""The phrase book for its owner: what each phrase of each rule was taken to mean."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nre.data.output import write_rows
from nre.data.source import StrPath
from nre.errors import NreError
from nre.modules.book import key_of
from nre.modules.outcomes import Outcome
from nre.modules.paths import Match
from nre.parser.tree import Find
from nre.records import LabelledText
from nre.student.arrays import sigmoid
from nre.text.spelling import fold

if TYPE_CHECKING:
    from nre.model.engine import Engine, Verdicts
    from nre.model.model import Model

# A stand-in that scores less hardly ever fires, and is listed only where the given texts show that it did.
LEAST_SCORE = 0.25
CONTEXT = 36
KEEP_WORDS = {None: "auto", True: "yes", False: "no"}


@dataclass
class Listing:
    """`keep` is the owner's decision, and `score` Find's truth before it reads the context.

    `texts` counts the given texts in which a rule fired through this stand-in, and no regex gave the label.
    `judged` of those have true labels, and `right` of these have this one.
    """

    label: str
    place: str
    phrase: str
    stand_in: str
    keep: bool | None
    score: float
    texts: int = 0
    judged: int = 0
    right: int = 0
    example: str = ""


def soft_hits(engine: Engine, verdicts: Verdicts) -> Iterator[tuple[int, Outcome]]:
    """Each row and rule that fires where the regexes are silent, whatever the student makes of it."""
    if engine.executor:
        batch, signals = verdicts.batch, verdicts.signals
        found = engine.executor.match(
            batch.texts, signals.firings, is_open := ~signals.hits & ~signals.vetoed, batch.trunk_of_texts()
        )
        yield from (
            (at[0], outcome) for at, outcome in found.outcomes.items() if outcome.fires and is_open[at]
        )


def stand_ins(outcome: Outcome, text: str) -> Iterator[tuple[Find, Match]]:
    """The Finds that matched other words than their own."""
    for match in outcome.path.positive.parts():
        if isinstance(match.node, Find) and key_of(fold(text[match.start : match.end])) != key_of(
            match.node.phrase
        ):
            yield match.node, match


def list_phrases(
    model: Model, texts: Sequence[str] = (), labelled: Sequence[LabelledText] = ()
) -> list[Listing]:
    """In the order of the rules. Rules of one label that share a phrase share its rows."""
    if not (engine := model.engine) or not (executor := engine.executor):
        raise NreError("This model has no phrase book: it is a fast one, or it learned nothing.")
    soft, book = executor.soft, defaultdict(list)
    for stand_in, score in zip(soft.book.stand_ins, soft.scores(), strict=True):
        book[stand_in.phrase].append((stand_in.words, score))
    heads: dict[tuple[str, str], tuple[str, str, str]] = {}
    rows: dict[tuple[str, str], dict[str, Listing]] = {}
    for rule, phrases in zip(model.rules, executor.finder.of_rules, strict=True):
        for phrase in sorted(phrases.values(), key=lambda phrase: phrase.vetoing):
            if (at := (rule.label, key_of(phrase.text))) in heads:
                continue
            heads[at] = head = rule.label, rule.place + ", veto" * phrase.vetoing, phrase.text
            found = [
                (words, float(sigmoid(x + soft.settings.vetoing * phrase.vetoing)))
                for words, x in book[at[1]]
            ]
            rows[at] = {
                key_of(words): Listing(*head, words, None, x)
                for words, x in found
                if x >= LEAST_SCORE and phrase.is_soft
            }
            for entry in soft.book.entries:
                if entry.label in (None, rule.label) and key_of(fold(entry.phrase)) == at[1]:
                    rows[at][key_of(fold(entry.stand_in))] = Listing(
                        *head, entry.stand_in, entry.keep, float(entry.keep)
                    )

    truth = {item.text: item.labels for item in labelled}
    for verdicts in model.verdicts(list(dict.fromkeys([*truth, *texts]))):
        for row, outcome in soft_hits(engine, verdicts):
            text, label = verdicts.texts[row], model.rules[outcome.rule].label
            for find, match in stand_ins(outcome, text):
                at, words = (label, key_of(find.phrase)), text[match.start : match.end].strip()
                score = float(sigmoid(match.question.prior)) if match.question else 1.0
                listing = rows[at].setdefault(key_of(fold(words)), Listing(*heads[at], words, None, score))
                listing.texts += 1
                listing.judged += text in truth
                listing.right += label in truth.get(text, ())
                listing.example = listing.example or excerpt(text, match.start, match.end)
    return [x for own in rows.values() for x in sorted(own.values(), key=lambda x: (-x.texts, -x.score))]


def excerpt(text: str, start: int, end: int) -> str:
    reach = CONTEXT if text.isascii() else CONTEXT // 2
    start, end = max(start - reach, 0), end + reach
    return "…" * (start > 0) + re.sub(r"\s+", " ", text[start:end]) + "…" * (end < len(text))


def write_phrases(path: StrPath, listings: Iterable[Listing]) -> None:
    """A sheet that `--phrases` reads back. An empty book gives one blank row, under the headers."""
    rows = [
        {
            "label": x.label,
            "phrase": x.phrase,
            "stand-in": x.stand_in,
            "keep": KEEP_WORDS[x.keep] * bool(x.phrase),
            "rule": x.place,
            "score": round(x.score, 2) if x.phrase else "",
            "texts": x.texts or "",
            "labelled": x.judged or "",
            "precision": round(x.right / x.judged, 2) if x.judged else "",
            "example": x.example,
        }
        for x in list(listings) or [Listing("", "", "", "", None, 0)]
    ]
    write_rows(path, rows, choices={"keep": list(KEEP_WORDS.values())}, wrap=("example",))
