"""Paired `<tag>…</tag>` markers, and the role that they give to each character."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import numpy as np

TAG = re.compile(r"<(/?)([A-Za-z][\w-]{0,19})>")
MOST_TAGS = 4
LEAST_SHARE, NEARLY_ALL = 0.2, 0.98
OUTSIDE, BETWEEN, AFTER, FIRST_TAG = range(4)

# These lay a text out, and point at nothing.
_HTML = {
    "a",
    "b",
    "body",
    "div",
    "em",
    "h1",
    "h2",
    "h3",
    "html",
    "i",
    "li",
    "p",
    "span",
    "strong",
    "td",
    "title",
    "ul",
}

Orientation = Literal["usual", "reversed", "unknown"]


def paired_tags(text: str) -> list[str]:
    """The names of the tags that open and close, in the order in which they open."""
    found = dict.fromkeys(TAG.findall(text))
    return [name for slash, name in found if not slash and ("/", name) in found]


def converse(label: str) -> str | None:
    """The name of a relation read the other way: `Effect-Cause`, or `part(e2,e1)` for `part(e1,e2)`."""
    if found := re.fullmatch(r"(.*\()(\w+)(, ?)(\w+)\)|()([^-]+)(-)([^-]+)", label):
        head, first, joint, second = (part for part in found.groups() if part is not None)
        return head + second + joint + first + ")" * bool(head)
    return None


@dataclass(frozen=True)
class Markers:
    """The tags that a corpus uses to point at parts of its texts.

    `required` are those that nearly every text has, and `order` is set if they nearly always stand in one.
    """

    tags: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    order: tuple[str, ...] = ()

    @classmethod
    def discover(cls, texts: Sequence[str]) -> Markers:
        each = list(map(paired_tags, texts))
        counts = Counter(name for names in each for name in names)
        common = sorted(counts, key=lambda name: (-counts[name], name))[:MOST_TAGS]
        tags = tuple(sorted(name for name in common if counts[name] >= LEAST_SHARE * len(texts)))
        required = tuple(
            name for name in tags if counts[name] >= NEARLY_ALL * len(texts) and name not in _HTML
        )
        orders = Counter(tuple(name for name in names if name in required) for names in each)
        usual = [order for order, count in orders.items() if count >= NEARLY_ALL * len(texts)]
        return cls(tags, required, usual[0] if usual and len(required) > 1 else ())

    def orient(self, text: str) -> tuple[str, Orientation]:
        """The text as the corpus would mark it. Two tags in the reverse order change places."""
        if not self.required:
            return text, "usual"
        names = tuple(name for name in paired_tags(text) if name in self.required)
        if len(names) == len(self.required) and self.order in ((), names):
            return text, "usual"
        if len(names) != 2 or names[::-1] != self.order or len(names[0]) != len(names[1]):
            return text, "unknown"
        other = dict(zip(names, self.order, strict=True))
        return TAG.sub(lambda tag: f"<{tag[1]}{other.get(tag[2], tag[2])}>", text), "reversed"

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
    import numpy as np  # `nre match` needs only the tags

    roles = np.zeros(length, dtype=np.int64)
    if marked:
        roles[min(marked)[0] :] = BETWEEN
        roles[marked[-1][1] :] = AFTER
    for start, end, index in marked:
        roles[start:end] = FIRST_TAG + index
    return roles
