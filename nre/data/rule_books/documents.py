"""YAML and JSON rule books, Rasa's and spaCy's among them, as tables whose headers are their keys."""

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from json.decoder import scanstring  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any, NamedTuple, NoReturn

from nre.data.rule_books.headers import ALLOWS, RULES, VETOES, meaning, title_meaning, yes_or_no
from nre.data.rule_books.keywords import Item, has_regex_syntax
from nre.data.rule_books.tables import RuleTable
from nre.data.source import Source
from nre.errors import NreError
from nre.parser.regex.writer import escape

SUFFIXES = (".yaml", ".yml", ".json", ".jsonl", ".ndjson")

_QUOTE_IT = "Put the pattern or the label in single quotes."
_CONTAINERS = re.compile(
    "rules|labels|categories|classes|intents|topics|entities|patterns|regex(es)?|keywords|规则|标签|关键词"
)
_ABOUT = re.compile(
    r"\$?(schema|version|name|title|description|author|updated|meta(data)?|language)|版本|说明"
)


class Node(NamedTuple):
    """A scalar's text, a list of nodes, or a mapping as a tuple of key and value pairs."""

    line: int
    value: Any

    def get(self, key: str) -> "Node | None":
        return next((x for name, x in self.value if name == key), None) if type(self.value) is tuple else None

    @property
    def items(self) -> list["Node"]:
        return self.value if type(self.value) is list else [self]


Record = tuple[int, list[tuple[str, str]]]


def document_tables(source: Source) -> list[RuleTable]:
    reader, text = _DocumentReader(source.name), "".join(source.lines())
    try:
        nodes = _yaml(text, source.name) if source.suffix in (".yaml", ".yml") else _json(text, source.name)
        is_spacy = source.suffix in (".jsonl", ".ndjson") and all(map(_has_spacy_keys, nodes))
        if (len(nodes) > 1 and source.suffix not in (".yaml", ".yml")) or is_spacy:
            nodes = [Node(1, nodes)]
        for node in nodes:
            reader.document(node, is_spacy)
    except RecursionError:
        raise NreError(f"{source.name} is nested too deeply to be a rule book.") from None
    return [_table(section, records) for section, records in reader.sections.items() if records]


def _yaml(text: str, name: str) -> list[Node]:
    import yaml

    def convert(node: Any) -> Node:
        line = node.start_mark.line + 1
        if id(node) in converted:
            return converted[id(node)]
        if not node.tag.startswith("tag:yaml.org"):
            raise NreError(f"{name}:{line}: YAML reads {node.tag} as a tag. {_QUOTE_IT}")
        if isinstance(node, yaml.MappingNode):
            value: Any = tuple((str(convert(key).value), convert(item)) for key, item in node.value)
        elif isinstance(node, yaml.SequenceNode):
            value = [convert(item) for item in node.value]
        else:
            value = "" if node.tag.endswith(":null") and node.value in ("", "~", "null") else node.value
            line += node.style in ("|", ">")
        return converted.setdefault(id(node), Node(line, value))

    converted: dict[int, Node] = {}
    try:
        documents = list(yaml.compose_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise NreError(
            f"{name}:{mark.line + 1 if mark else 1}: not YAML: {cause}. Indent with spaces. {_QUOTE_IT}"
        ) from None
    return [convert(node) for node in documents]


def _json(text: str, name: str) -> list[Node]:
    """Every value in the file, so that JSON Lines is read too."""
    breaks = [found.start() for found in re.finditer("\n", text)]

    def string(text: str, start: int, strict: bool) -> tuple[Node, int]:
        value, end = scanstring(text, start, strict)
        return Node(bisect_left(breaks, start) + 1, value), end

    def convert(value: Any) -> Node:
        if isinstance(value, Node):
            return value
        if type(value) is list:
            items = [convert(item) for item in value]
            return Node(next((x.line for x in items if x.line), 0), items)
        if type(value) is tuple:
            pairs = tuple((key, convert(item)) for key, item in value)
            return Node(next((x.line for _, x in pairs if x.line), 0), pairs)
        return Node(0, "" if value is None else json.dumps(value))

    # Only the scanner that is written in Python takes a reader for strings, which notes their lines.
    decoder: Any = json.JSONDecoder(object_pairs_hook=tuple, strict=False)
    decoder.parse_string = string
    decoder.scan_once = py_make_scanner(decoder)
    nodes, position = [], 0
    while start := re.compile(r"\S").search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except ValueError as error:
            line, cause = getattr(error, "lineno", 1), getattr(error, "msg", error)
            remedy = " Double each backslash in a string." * ("escape" in str(cause))
            raise NreError(f"{name}:{line}: this is not JSON: {cause}.{remedy}") from None
        nodes.append(convert(value))
    return nodes


def _has_spacy_keys(node: Node) -> bool:
    return type(node.value) is tuple and {key for key, _ in node.value} - {"id"} == {"label", "pattern"}


def _table(section: str, records: list[Record]) -> RuleTable:
    """A key that a record repeats becomes several columns."""
    columns: dict[tuple[str, int], int] = {("label", 1): 0}
    rows = []
    for line, pairs in records:
        seen: Counter[str] = Counter()
        row = {}
        for key, value in pairs:
            seen[key] += 1
            row[columns.setdefault((key, seen[key]), len(columns))] = value
        rows.append((line or 1, row))
    lines = [(line, [row.get(at, "") for at in range(len(columns))]) for line, row in rows]
    return RuleTable([(0, [key for key, _ in columns]), *lines], "document", section=section)


class _DocumentReader:
    def __init__(self, name: str) -> None:
        self.name = name
        self.sections: dict[str, list[Record]] = {}
        self.records, self.rule_key = self.sections.setdefault("", []), "pattern"

    def fail(self, node: Node, cause: str) -> NoReturn:
        raise NreError(f"{self.name}:{node.line or 1}: {cause}")

    def document(self, node: Node, is_spacy: bool) -> None:
        if rasa := node.get("nlu") or node.get("rasa_nlu_data"):
            return self.rasa(rasa)
        patterns = [x for item in node.items if _has_spacy_keys(item) and (x := item.get("pattern"))]
        has_tokens = any(
            type(x.value) is list and type(x.value and x.value[0].value) is tuple for x in patterns
        )
        if has_tokens or (
            is_spacy and all(type(x.value) is str and not has_regex_syntax(x.value) for x in patterns)
        ):
            return self.spacy(node)
        if type(node.value) is not tuple:
            return self.rules(node)
        sections = {key: x for key, x in node.value if _is_section(key, x)}
        has_container = any(map(_CONTAINERS.fullmatch, sections))
        for key, value in node.value:
            if key in sections:
                # Beside `rules`, `patterns` may hold the parts that they are made of.
                is_main = _CONTAINERS.fullmatch(key) and (key != "patterns" or len(sections) == 1)
                self.records = self.sections.setdefault("" if is_main else key, [])
                self.rule_key = key if meaning(key) == "keywords" else "pattern"
                self.rules(value)
            elif not has_container and key != "version":
                self.records, self.rule_key = self.sections[""], "pattern"
                self.rules(Node(value.line, ((key, value),)))
            elif not _ABOUT.fullmatch(key):
                self.fail(value, f"{key!r} beside the rules is not understood. Remove it, or use an option.")

    def rules(self, node: Node, label: str | None = None) -> None:
        """Records, a mapping from labels, or under a label its patterns."""
        for item in node.items:
            labelled = [] if label is None else [("label", label)]
            if type(item.value) is list:
                if label is not None or len(item.value) != 2 or type(item.value[0].value) is not str:
                    self.fail(item, f"a list stands where a pattern should. {_QUOTE_IT}")
                self.rules(item.value[1], item.value[0].value)
            elif type(item.value) is str:
                if item is node and item.value in ("true", "false"):
                    self.fail(item, f"the setting {label!r} is not understood. Remove it, or use an option.")
                self.records.append(
                    (item.line, [*labelled, (self.rule_key, _scalar(item, item is not node))])
                )
            elif any(meaning(key) in RULES for key, _ in item.value) and (labelled or item is not node):
                self.record(item, labelled)
            elif label is None:
                for key, value in item.value:
                    self.rules(value, key)
            else:
                self.fail(item, f"the entry under {label!r} has no key `pattern` or `keywords`. {_QUOTE_IT}")

    def record(self, node: Node, shared: list[tuple[str, str]]) -> None:
        """One row for each pattern, with all else that the record says."""
        shared, rows = shared.copy(), []
        for key, value in node.value:
            role = meaning(key)
            is_rule = role in RULES and not (
                role == "rule" and type(value.value) is str and _is_switch(node, value)
            )
            for item in value.items:
                if is_rule and type(item.value) is tuple and any(meaning(x) in RULES for x, _ in item.value):
                    rows.append((key, item, False))
                elif type(item.value) is not str:
                    if role != "note":
                        self.fail(item, f"what stands under {key!r} is not understood. {_QUOTE_IT}")
                elif is_rule:
                    rows.append((key, item, item is not value))
                else:
                    is_item = item is not value and role in VETOES + ALLOWS
                    shared.append(("is regex" if role == "rule" else key, _scalar(item, is_item)))
        for key, item, is_item in rows:
            if type(item.value) is tuple:
                self.record(item, shared)
            else:
                self.records.append((item.line, [*shared, (key, _scalar(item, is_item))]))

    def rasa(self, node: Node) -> None:
        """Rasa takes a lookup table as whole words in any case. Its intents' examples are not rules."""
        for kind, key in (("regex", "regex_features"), ("lookup", "lookup_tables")):
            entries = [(x.get(kind), x.get("examples")) for x in node.items]
            if older := node.get(key):
                entries = [(x.get("name"), x.get("pattern") or x.get("elements")) for x in older.items]
            for label, examples in entries:
                if label is None:
                    continue
                if examples is None or (older and kind == "lookup" and type(examples.value) is str):
                    self.fail(label, f"{label.value} needs its examples here, not in another file.")
                for line, text in _rasa_examples(examples, is_block=not older):
                    rule = [("regex", text)] if kind == "regex" else [("plain text", text)]
                    switches = [("whole words", "yes"), ("ignore case", "yes")] * (kind == "lookup")
                    self.records.append((line, [("label", str(label.value)), *rule, *switches]))

    def spacy(self, node: Node) -> None:
        for item in node.items:
            if not (pattern := item.get("pattern")) or not _has_spacy_keys(item):
                self.fail(item, "a spaCy pattern has the keys `label`, `pattern` and perhaps `id`.")
            rule = ("plain text", Item(pattern.value))
            if type(pattern.value) is not str:
                tokens = [self.token(token) for token in pattern.items]
                # Punctuation is a token of its own with or without a space.
                gaps = [" " if a[1] and b[1] else " ?" for a, b in pairwise(tokens)]
                rule = (
                    "python regex",
                    Item("".join(x + gap for (x, _), gap in zip(tokens, [*gaps, ""], strict=False))),
                )
            others = [(key, str(x.value)) for key, x in item.value if key != "pattern"]
            self.records.append((pattern.line, [*others, rule, ("whole words", "yes")]))

    def token(self, node: Node) -> tuple[str, bool]:
        """A token's regex, and whether it is a word that needs a space before the next."""
        key, value = node.value[0] if type(node.value) is tuple and len(node.value) == 1 else ("", node)
        texts = [item.value for item in (value.get("IN") or value).items]
        if key.upper() not in ("LOWER", "TEXT", "ORTH") or any(type(text) is not str for text in texts):
            self.fail(
                node, "only tokens given by LOWER, TEXT or ORTH can be read. Write this one as a regex."
            )
        is_word = all(re.fullmatch("[^\\W\u2e80-\u9fff]+", text) for text in texts)
        return f"(?{'i' * (key.upper() == 'LOWER')}:{'|'.join(map(escape, texts))})", is_word


def _is_section(key: str, node: Node) -> bool:
    if title_meaning(key) == "allows":
        return True
    holds_mappings = any(type(item.value) is tuple for item in node.items)
    is_record = type(node.value) is tuple and any(meaning(name) in RULES for name, _ in node.value)
    is_named = bool(_CONTAINERS.fullmatch(key)) or title_meaning(key) in ("definitions", "bars")
    return is_named and holds_mappings and not is_record


def _is_switch(record: Node, node: Node) -> bool:
    """As `regex: true` is, beside a `pattern`."""
    return yes_or_no(node.value) is not None and sum(meaning(key) in RULES for key, _ in record.value) > 1


def _scalar(node: Node, is_item: bool) -> str:
    """A block scalar ends in a line break that nobody meant."""
    text = node.value.rstrip("\n") or node.value
    return Item(text) if is_item else text


def _rasa_examples(node: Node, *, is_block: bool) -> Iterator[tuple[int, str]]:
    if is_block and type(node.value) is str:
        for line, text in enumerate(node.value.split("\n"), node.line):
            if text.strip():
                yield line, Item(text.strip().removeprefix("-").strip())
    else:
        for item in node.items:
            example = item.get("text") or item
            yield example.line, Item(str(example.value).strip("\n"))
