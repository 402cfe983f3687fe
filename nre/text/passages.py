"""Cutting a long text into passages, so that boilerplate cannot drown one decisive sentence."""

import re
from itertools import pairwise

from nre.text.markers import TAG, Markers

LONG = 4
_SENTENCE_END = re.compile(r"[。！？；\n]|[.!?](?=\s)|\Z")


def passages(text: str, usual_length: int, markers: Markers) -> list[tuple[int, int]]:
    """The whole text first. If it is unusually long, runs of sentences of about the usual length follow."""
    whole = [(0, len(text))]
    if len(text) <= LONG * usual_length:
        return whole
    ends = [found.end() for found in _SENTENCE_END.finditer(text)]
    if tags := [tag.start() for tag in TAG.finditer(text) if tag[2] in markers.tags]:
        start = max((end for end in ends if end <= tags[0]), default=0)
        return [*whole, (start, min(end for end in ends if end > tags[-1]))]
    cuts = [0]
    for end, following in zip(ends, [*ends[1:], None], strict=True):
        while end - cuts[-1] > 2 * usual_length:
            cuts.append(cuts[-1] + usual_length)
        if end > cuts[-1] and (following is None or following - cuts[-1] > usual_length):
            cuts.append(end)
    return whole + list(pairwise(cuts))
