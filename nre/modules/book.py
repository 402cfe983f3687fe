"""The phrase book: what the rules' phrases may be taken to mean, by the fit's finding or the owner's word."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from typing import Any

from nre.text.spelling import lower

NOISE = re.compile(r"[^\w<>]+|_+")


def key_of(words: str) -> str:
    """What all spellings of some words share: `Fell asleep` and `fell-asleep`, `毒品` and `毒*品`."""
    return NOISE.sub("", lower(words))


@dataclass(frozen=True, slots=True)
class Entry:
    """A stand-in that the owner accepts or strikes out, in one label's rules or, with no `label`, in all."""

    phrase: str
    stand_in: str
    keep: bool
    label: str | None = None


@dataclass(frozen=True, slots=True)
class StandIn:
    """Words that the fit found for a phrase, with Find's log-odds before it reads their context."""

    phrase: str
    words: str
    prior: float
    texts: int


@dataclass(frozen=True)
class Book:
    """Phrases are given by their keys.

    A `closed` phrase takes only the book's stand-ins; any other is also compared with each window of a text.
    A `proven` phrase stands in a rule that fired on the training texts, and only its matches can gain by
    fine-tuning. So no amount of labels makes a classifier of a rule that says nothing.
    """

    stand_ins: tuple[StandIn, ...] = ()
    closed: tuple[str, ...] = ()
    proven: tuple[str, ...] = ()
    entries: tuple[Entry, ...] = ()

    def to_document(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Book:
        stand_ins = tuple(StandIn(**row) for row in document["stand_ins"])
        entries = tuple(Entry(**row) for row in document["entries"])
        return cls(stand_ins, tuple(document["closed"]), tuple(document["proven"]), entries)
