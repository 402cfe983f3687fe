"""Relation data that names its two entities beside the text, as a text with `<e1>` and `<e2>` in it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import Any

from nre.data.cells import Row, cell_text
from nre.data.columns import fold
from nre.errors import NreError

Span = tuple[int, int]
Pair = tuple[str, str]

TOKENS = ("token", "tokens")
TRIPLES = "spo_list"
PAIRS = [
    *[("h", "t"), ("head", "tail"), ("headentity", "tailentity"), ("e1", "e2"), ("entity1", "entity2")],
    *[("subj", "obj"), ("subject", "object"), ("实体1", "实体2"), ("头实体", "尾实体"), ("主体", "客体")],
]
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_UNSPACED = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")
_INSIDE_WORD = re.compile(r"(?<=[A-Za-z])(?=[A-Za-z])")
_MOST_MENTIONS = 50


def is_marked(text: str) -> bool:
    return "<e1>" in text and "<e2>" in text


def usual_pair(row: Row) -> Pair | None:
    """The entities' columns by their names. `subj_start` counts as `subj`."""
    if isinstance(row.get(TRIPLES), list):
        return "subject", "object"
    stems = {fold(stem): stem for name in row if (stem := name.removesuffix("_start"))}
    return next(((stems[a], stems[b]) for a, b in PAIRS if a in stems and b in stems), None)


def has_offsets(row: Row, pair: Pair) -> bool:
    """Whether the row is in a format for relations, and not a table that happens to have such headers."""
    return TRIPLES in row or f"{pair[0]}_start" in row or isinstance(row.get(pair[0]), dict)


def one_row_a_pair(rows: Iterator[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
    """DuIE lists a text's triples. Each subject and object becomes a row, with its predicates."""
    for line, row in rows:
        predicates = defaultdict(list)
        for triple in row.get(TRIPLES) or ():
            if isinstance(triple, dict):
                value = triple.get("object")
                pair = triple.get("subject"), value.get("@value") if isinstance(value, dict) else value
                predicates[tuple(map(cell_text, pair))].append(triple.get("predicate"))
        for (subject, value), labels in predicates.items() or [(("", ""), [])]:
            yield line, row | {"subject": subject, "object": value, "predicate": labels}


def mark(text: str | list[Any], row: Row, pair: Pair, place: str) -> str:
    """The text, or the tokens joined, with both entities marked; with neither if one is not found."""
    tokens = None
    if isinstance(text, list):
        text, tokens = _joined([_BRACKETS.get(word, word) for word in map(cell_text, text)])
    if is_marked(text):
        return text
    mentions = [_mentions(text, tokens, row, column, place) for column in pair]

    def distance(spans: tuple[Span, ...]) -> tuple[bool, int]:
        gap = max(spans)[0] - min(spans)[1]
        return gap < 0, abs(gap)

    spans = min(product(*mentions), key=distance, default=())
    tags = []
    for number, (start, end) in enumerate(spans, 1):
        # In this order one entity's tags lie inside the other's, and never across them.
        tags += [(start, 1, -end, number, f"<e{number}>"), (end, 0, -start, -number, f"</e{number}>")]
    for at, *_, tag in sorted(tags, reverse=True):
        text = text[:at] + tag + text[at:]
    return text


def _joined(words: Sequence[str]) -> tuple[str, list[Span]]:
    """The tokens as a text, with no spaces beside Chinese, and the place of each."""
    pieces = [
        word if at == 0 or _UNSPACED.search(words[at - 1][-1:] + word[:1]) else f" {word}"
        for at, word in enumerate(words)
    ]
    ends = accumulate(map(len, pieces))
    return "".join(pieces), [(end - len(word), end) for end, word in zip(ends, words, strict=True)]


def _mentions(text: str, tokens: list[Span] | None, row: Row, column: str, place: str) -> list[Span]:
    """Where the entity may stand: at its offsets or, if it has only a name, wherever that does."""
    value = row.get(column)
    start, end = row.get(f"{column}_start"), row.get(f"{column}_end")
    # TACRED's offsets include their last token; OpenNRE's, and all that count characters, do not.
    past = int(tokens is not None and column in ("subj", "obj"))
    if isinstance(value, dict):
        offsets = value.get("pos")
        is_pair = isinstance(offsets, list) and len(offsets) == 2
        start, end = offsets if is_pair else (value.get("start"), value.get("end"))  # type: ignore[misc]
        value = value.get("name", value.get("text"))
    name = cell_text(value).strip()
    if not cell_text(start):
        return _occurrences(name, text)
    try:
        span = int(float(start)), int(float(end)) + past  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        span = 0, 0
    if not 0 <= span[0] < span[1] <= len(text if tokens is None else tokens):
        raise NreError(f"{place}: the offsets of {column!r}, {start} to {end}, do not lie in the text.")
    if tokens is not None:
        return [(tokens[span[0]][0], tokens[span[1] - 1][1])]
    if name and fold(name) != fold(text[slice(*span)]) and (found := _occurrences(name, text)):
        # Some tools count UTF-16 units or bytes, or include the last character.
        return [min(found, key=lambda mention: abs(mention[0] - span[0]))]
    if not name and any(_INSIDE_WORD.match(text, at) for at in span):
        raise NreError(
            f"{place}: the offsets of {column!r}, {start} to {end}, cut a word. "
            "They must count characters from 0, and end after the entity."
        )
    return [span]


def _occurrences(name: str, text: str) -> list[Span]:
    """Whole words, and the name's own case, come first."""
    exact = _places(name, text)
    loose = _places(name.lower(), text.lower()) if len(text.lower()) == len(text) else []
    for spans in (exact, loose):
        if words := [span for span in spans if not any(_INSIDE_WORD.match(text, at) for at in span)]:
            return words
    return exact or loose


def _places(name: str, text: str) -> list[Span]:
    places: list[Span] = []
    while (
        name and len(places) < _MOST_MENTIONS and (at := text.find(name, places[-1][1] if places else 0)) >= 0
    ):
        places.append((at, at + len(name)))
    return places
