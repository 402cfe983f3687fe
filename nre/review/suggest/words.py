"""The phrases of a text that may enter a rule file: no numbers, and no names."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from nre.parser.regex.writer import escape
from nre.text.markers import TAG
from nre.text.privacy import is_name
from nre.text.words import HAN, segmenter, word_spans

MOST_WORDS = 4
LONGEST_CHINESE = 6
NAME_TAGS = ("nr", "ns", "nt")  # jieba's people, places and organisations
_CONTEXT = 8
_PRIVATE = re.compile(r"\S*[@/\\_\d]\S*|\w+\.\w\S*", re.ASCII)
# Markers, Chinese numbers, and aliases such as 张某甲
_NO_WORDS = re.compile(rf"{TAG.pattern}|[〇零一二三四五六七八九十百千万亿]{{2,}}|.?某+[甲乙丙丁戊]?")


def phrase_spans(text: str) -> Iterator[tuple[int, int]]:
    """Runs of a few words that cross no marker, punctuation, number or address."""
    plain = _NO_WORDS.sub(lambda found: "\n" * len(found[0]), text)
    plain = re.sub(r"[!-~]+", lambda run: "\n" * len(run[0]) if _PRIVATE.search(run[0]) else run[0], plain)
    words = [(start, end) for start, end in word_spans(plain) if plain[start].isalpha()]
    for first, (start, reached) in enumerate(words):
        is_chinese = HAN.match(plain, start)
        for following, end in words[first : first + MOST_WORDS]:
            if plain[reached:following] not in ("", " ", "-") or (
                is_chinese and end - start > LONGEST_CHINESE
            ):
                break
            reached = end
            if end - start > 1:
                yield start, end


def as_regex(text: str, start: int, end: int, *, left: bool = True, right: bool = True) -> str:
    """The phrase, with a word boundary on each wanted side where its script has them."""

    def boundary(inside: str, outside: str) -> str:
        return "" if HAN.match(inside) or re.match(r"\w", outside) else r"\b"

    before, after = (
        boundary(text[start], text[start - 1 : start]),
        boundary(text[end - 1], text[end : end + 1]),
    )
    return before * left + escape(text[start:end]) + after * right


@cache
def _chinese_tagger() -> Any:
    cutter = segmenter()
    from jieba.posseg import POSTokenizer

    return POSTokenizer(cutter)


class Names:
    """Tells names by the texts: a word that is never in lower case, or Chinese that jieba tags as one."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts

    @cached_property
    def words(self) -> set[str]:
        return {word for text in self.texts for word in re.findall(r"\w+", text)}

    def occur_in(self, phrase: str, examples: Sequence[str]) -> bool:
        if is_name(phrase) or any(
            word != word.lower() and word.lower() not in self.words for word in re.findall(r"\w+", phrase)
        ):
            return True
        votes = [_is_tagged(phrase, text) for text in examples if phrase in text and HAN.search(phrase)]
        return 2 * sum(votes) >= max(len(votes), 1)


def _is_tagged(phrase: str, text: str) -> bool:
    start = text.index(phrase)
    position = max(start - _CONTEXT, 0)
    for word, tag in _chinese_tagger().cut(text[position : start + len(phrase) + _CONTEXT]):
        if tag.startswith(NAME_TAGS) and start - len(word) < position < start + len(phrase):
            return True
        position += len(word)
    return False
