"""The spans that the student relied on for a label."""

import numpy as np

from nre.records import Span
from nre.student.ngrams import Ngrams

MOST_COVERED = 0.3
SAFETY = 1.5


def relied_on(
    text: str, units: Ngrams, contributions: np.ndarray, lead: float, given: list[Span]
) -> list[Span]:
    """The units that add most, until they outweigh `lead`, the score's distance above the threshold.

    The rule's spans in `given` count first; only further spans are returned, and they have no pattern.
    """
    taken = np.zeros(len(contributions), dtype=bool)
    for span in given:
        taken |= (units.starts < span.end) & (units.ends > span.start)
    needed = SAFETY * (lead + 1) - contributions[taken].sum()
    room = MOST_COVERED * len(text) - sum(span.end - span.start for span in given)
    lengths, chosen = units.ends - units.starts, []
    for unit in np.argsort(-contributions, kind="stable").tolist():
        if (chosen or given) and (needed <= 0 or contributions[unit] <= 0 or room <= 0):
            break
        if not taken[unit]:
            chosen.append(unit)
            needed, room = needed - contributions[unit], room - lengths[unit] - 1

    ranges: list[list[int]] = []
    for unit in sorted(chosen):
        start, end = int(units.starts[unit]), int(units.ends[unit])
        if ranges and not text[ranges[-1][1] : start].strip():
            ranges[-1][1] = end
        else:
            ranges.append([start, end])
    return [Span(start, end, text[start:end], None) for start, end in ranges]
