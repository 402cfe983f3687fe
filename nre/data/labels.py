"""True labels as people write them, brought to the spelling of the rules."""

import ast
import logging
import re
import unicodedata
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

from nre.errors import NreError

log = logging.getLogger(__name__)

NO_LABEL = "-"
_SEPARATOR = re.compile(r"([;；,，|\n]+(?![^(]*\)))")
# These also occur inside labels, as in 窝藏、包庇.
_WEAK_SEPARATOR = re.compile(r"([、/\s]+)")
_DIRECTED = re.compile(r"(\w+)-(\w+)\s*\((e1,\s*e2|e2,\s*e1)\)", re.IGNORECASE)
_MAX_PIECES = 8


def _key(label: str) -> str:
    # CAIL brackets the alternatives inside a charge, and pandas saves the label 1 as 1.0.
    folded = unicodedata.normalize("NFKC", label).casefold().replace("[", "").replace("]", "").strip()
    return re.sub(r"^(-?\d+)\.0$", r"\1", folded.rstrip(".。"))


class _Speller:
    def __init__(self, rule_labels: Sequence[str]) -> None:
        self.exact = set(rule_labels)
        self.by_key = {_key(label): label for label in reversed(rule_labels)}

    def spell(self, label: str) -> str:
        label = label.strip()
        if label in self.exact:
            return label
        if _key(label) not in self.by_key and (relation := _DIRECTED.fullmatch(label)):
            first, second, direction = relation.groups()
            label = f"{first}-{second}" if direction.lower().startswith("e1") else f"{second}-{first}"
        return self.by_key.get(_key(label), label)

    def split(self, cell: str, separator: re.Pattern[str]) -> list[str]:
        """Cut at each separator that is not inside one of the rules' labels."""
        pieces, labels, start = separator.split(cell), [], 0
        while start < len(pieces):
            ends = range(min(len(pieces), start + 2 * _MAX_PIECES - 1), start, -2)
            end = next((x for x in ends if self.spell("".join(pieces[start:x])) in self.exact), start + 1)
            labels.append(self.spell("".join(pieces[start:end])))
            start = end + 1
        return [label for label in labels if label]


def is_missing(value: Any) -> bool:
    """None, NaN, or the NA of pandas, which is no dependency."""
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, Real) and value != value)


def _items(value: Any) -> list[str] | str | None:
    """A list of whole labels, a cell that may hold several, or None where nobody has labelled."""
    if isinstance(value, str):
        value = value.strip()
        if value.startswith("[") and value.endswith("]"):
            try:
                return _items(ast.literal_eval(re.sub(r"'\s+'", "', '", value)))
            except (ValueError, SyntaxError, TypeError, RecursionError):
                pass
        return value or None
    if isinstance(value, dict):
        raise NreError(f"A label must be a text, a number or a list of them, not {value!r}.")
    if isinstance(value, Iterable):
        return [str(item) for item in value if item is not None]
    return None if is_missing(value) else str(value)


def normalise_labels(
    values: Iterable[Any], rule_labels: Iterable[str], *, origin: str = "The labels"
) -> list[tuple[str, ...] | None]:
    """Each text's labels, from a label, a cell of several or a list; None for a text left blank.

    A label that no rule names is kept. If no label at all is a rule's, that is an error.
    """
    speller = _Speller(list(rule_labels))
    known = speller.exact
    parsed = [_items(value) for value in values]
    cells = {cell: speller.split(cell, _SEPARATOR) for cell in parsed if isinstance(cell, str)}
    unknown = {label for labels in cells.values() for label in labels} - known
    parts = {label: speller.split(label, _WEAK_SEPARATOR) for label in unknown}
    lists = {label for label in unknown if known.issuperset(parts[label])}
    # 盗窃、侮辱尸体 is one charge and 盗窃、赌博 two. Only the other cells show which is meant.
    doubtful = sorted(label for label in unknown - lists if "、" in label and known & set(parts[label]))
    if any("、" in label for label in lists):
        lists.update(doubtful)
    elif doubtful:
        log.warning(
            "%s: read %s as one label. Put ; between several.", origin, ", ".join(map(repr, doubtful[:5]))
        )
    cells = {
        cell: [part for label in labels for part in (parts[label] if label in lists else [label])]
        for cell, labels in cells.items()
    }

    result: list[tuple[str, ...] | None] = []
    for items in parsed:
        labels = cells[items] if isinstance(items, str) else map(speller.spell, items or ())
        kept = (label for label in labels if label in known or label not in ("", NO_LABEL))
        result.append(None if items is None else tuple(dict.fromkeys(kept)))
    seen = list(dict.fromkeys(label for labels in result for label in labels or ()))
    if seen and known.isdisjoint(seen):
        raise NreError(
            f"{origin}: no true label matches a rule's. Found {', '.join(map(repr, seen[:5]))}; "
            f"the rules have {', '.join(map(repr, sorted(known)[:5]))}. Check --label-column."
        )
    return result
