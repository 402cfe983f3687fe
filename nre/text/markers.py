"""Paired `<tag>…</tag>` markers, and the role that they give to each character."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

TAG = re.compile(r"<(/?)([A-Za-z][\w-]{0,19})>")
MOST_TAGS = 4
LEAST_SHARE = 0.2
OUTSIDE, BETWEEN, AFTER, FIRST_TAG = range(4)


@dataclass(frozen=True)
class Markers:
    """The tags that a corpus uses to point at parts of its texts."""

    tags: tuple[str, ...] = ()

    @classmethod
    def discover(cls, texts: Sequence[str]) -> Markers:
        counts: Counter[str] = Counter()
        for text in texts:
            found = set(TAG.findall(text))
            counts.update(name for slash, name in found if slash and ("", name) in found)
        common = sorted(counts, key=lambda name: (-counts[name], name))[:MOST_TAGS]
        return cls(tuple(sorted(name for name in common if counts[name] >= LEAST_SHARE * len(texts))))

    @property
    def role_count(self) -> int:
        return FIRST_TAG + len(self.tags)

    def lift(self, text: str) -> tuple[str, np.ndarray]:
        """The text with spaces in place of its markers, so offsets hold, and each character's role."""
        if not self.tags or "<" not in text:
            return text, roles_of([], len(text))
        opened: dict[str, int] = {}
        marked, pieces, done = [], [], 0
        for tag in TAG.finditer(text):
            (closes, name), (start, end) = tag.groups(), tag.span()
            if name in self.tags:
                pieces.append(text[done:start].ljust(end - done))
                done = end
                if not closes:
                    opened[name] = end
                elif name in opened:
                    marked.append((opened.pop(name), start, self.tags.index(name)))
        return "".join(pieces) + text[done:], roles_of(marked, len(text))


def roles_of(marked: Sequence[tuple[int, int, int]], length: int) -> np.ndarray:
    """Each position's role. `marked` has each span's start, end and tag number, in the order of the ends."""
    roles = np.zeros(length, dtype=np.int64)
    if marked:
        roles[min(marked)[0] :] = BETWEEN
        roles[marked[-1][1] :] = AFTER
    for start, end, index in marked:
        roles[start:end] = FIRST_TAG + index
    return roles
