"""The stretches of a text that the student reads."""

import re
from dataclasses import dataclass
from itertools import islice, pairwise

from nre.text.markers import TAG, Markers

# A text this many times the usual length is also read in parts.
LONG = 4
_SENTENCE_END = re.compile(r"[。！？；\n]|[.!?](?=\s)|\Z")
# Two Chinese characters count as a word, and a tag as none.
_WORD = re.compile(r"</?[\w-]+>|([\u3400-\u9fff]{1,2}|[^\W\u3400-\u9fff]+)")


def words_before(text: str, first: int, end: int, count: int) -> int:
    """Where the last `count` words of `text[first:end]` start, or `first` if there are no more than that."""
    starts = [found.start() for found in _WORD.finditer(text, first, end) if found[1]]
    return starts[-count] if len(starts) > count else first


def words_after(text: str, start: int, last: int, count: int) -> int:
    """Where the first `count` words of `text[start:last]` end, or `last` if there are no more than that."""
    ends = list(islice((found.end() for found in _WORD.finditer(text, start, last) if found[1]), count + 1))
    return ends[-2] if len(ends) > count else min(last, len(text))


@dataclass(frozen=True)
class Layout:
    """How a corpus's texts are built. A marked text is read up to `reach` words around its markers.

    With a `focus`, an n-gram counts half at so many units from the nearest marked span.
    """

    markers: Markers
    usual_length: int = 0
    reach: int = 0
    focus: int = 0

    def passages(self, text: str) -> list[tuple[int, int]]:
        """The marked stretch, or else the whole text.

        Runs of sentences follow if the text is long, so that boilerplate cannot drown a decisive one.
        """
        if self.markers.required and (tags := [x for x in TAG.finditer(text) if x[2] in self.markers.tags]):
            start = words_before(text, 0, tags[0].start(), self.reach)
            return [(start, words_after(text, tags[-1].end(), len(text), self.reach))]
        whole, usual = [(0, len(text))], self.usual_length
        if len(text) <= LONG * usual:
            return whole
        ends, cuts = [found.end() for found in _SENTENCE_END.finditer(text)], [0]
        for end, following in zip(ends, [*ends[1:], None], strict=True):
            while end - cuts[-1] > 2 * usual:
                cuts.append(cuts[-1] + usual)
            if end > cuts[-1] and (following is None or following - cuts[-1] > usual):
                cuts.append(end)
        return whole + list(pairwise(cuts))
