"""The clauses of a long text in which a soft match is worth looking for."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nre.student.network import Encoded
from nre.student.ngrams import Ngrams
from nre.student.views import NgramView

UNITS_A_LABEL = 50
_CLAUSE_END = re.compile(r"[，。；！？\n]|[,.;!?]\s")


def focus(
    encoded: Sequence[Encoded],
    ngrams: Sequence[Ngrams],
    view: NgramView,
    wanted: np.ndarray,
    columns: np.ndarray,
) -> list[Encoded]:
    """Narrow each text that the encoder did not read to the clauses that speak most for its wanted labels.

    `columns` gives the view's column for each column of `wanted` [texts, labels].
    """
    return [
        replace(item, focus=_clauses(item.text, units, view, columns[labels]))
        if item.tokens is None and len(units.starts) > 2 * UNITS_A_LABEL and labels.any()
        else item
        for item, units, labels in zip(encoded, ngrams, wanted, strict=True)
    ]


def _clauses(text: str, units: Ngrams, view: NgramView, labels: np.ndarray) -> list[tuple[int, int]]:
    cuts = np.array([0, *(found.end() for found in _CLAUSE_END.finditer(text)), len(text)])
    owners = cuts.searchsorted(units.starts, side="right") - 1
    sizes, chosen = np.bincount(owners), set()
    for adds in view.contributions([units] * len(labels), labels.tolist()).reshape(len(labels), -1):
        best_first = np.argsort(-np.bincount(owners, adds), kind="stable")
        chosen.update(best_first[: sizes[best_first].cumsum().searchsorted(UNITS_A_LABEL) + 1].tolist())
    return [(int(cuts[clause]), int(cuts[clause + 1])) for clause in sorted(chosen)]
