"""Entities, their BIOES tags, and the rules on which tag may follow which."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch

from nre.distill import Transitions


class Entity(NamedTuple):
    start: int
    end: int
    type: str


def entities(tags: Sequence[str]) -> list[Entity]:
    """Read tags of any scheme as conlleval does: a tag that cannot continue an entity starts one."""
    found: list[Entity] = []
    for position, (before, tag) in enumerate(pairwise(["O", *tags])):
        if _continues(before, tag):
            found[-1] = found[-1]._replace(end=position + 1)
        elif tag != "O":
            found.append(Entity(position, position + 1, tag[2:]))
    return found


def may_follow(before: str, tag: str) -> bool:
    return _continues(before, tag) or (before[0] in "OES" and tag[0] in "OBS")


def invalid_transitions(tags: Sequence[str]) -> int:
    """The sentence's edges count as O."""
    return sum(not may_follow(before, tag) for before, tag in pairwise(["O", *tags, "O"]))


def _continues(before: str, tag: str) -> bool:
    return before[0] in "BI" and tag[0] in "IE" and before[2:] == tag[2:]


class TagSet:
    """`type_of` [tags] numbers each tag's entity type, with 0 for O."""

    def __init__(self, types: Iterable[str]) -> None:
        names = sorted(set(types))
        self.tags = ["O", *(f"{place}-{name}" for name in names for place in "BIES")]
        self.type_of = torch.tensor([0, *(names.index(tag[2:]) + 1 for tag in self.tags[1:])])
        pairs = torch.tensor([[float(may_follow(before, tag)) for tag in self.tags] for before in self.tags])
        self.transitions = Transitions(pairs, first=pairs[0], last=pairs[:, 0])

    def encode(self, found: Iterable[Entity], length: int) -> list[int]:
        tags = [0] * length
        for start, end, name in found:
            places = "S" if end - start == 1 else "B" + "I" * (end - start - 2) + "E"
            tags[start:end] = [self.tags.index(f"{place}-{name}") for place in places]
        return tags
