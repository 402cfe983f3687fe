"""Words with their offsets: jieba's for Chinese, runs of letters or digits for the rest."""

import warnings
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

import regex

HAN = regex.compile(r"\p{Han}")
_RUN = regex.compile(r"(?V1)(\p{Han}+)|[[\p{L}\p{M}]--\p{Han}]+(?:['’][a-z]+)?|\p{N}+")


@cache
def segmenter() -> Any:
    with warnings.catch_warnings(action="ignore"):
        import jieba

    # Built by hand, because `initialize` logs and reads a cache file that any local user can replace.
    built = jieba.Tokenizer()
    built.FREQ, built.total = built.gen_pfdict(built.get_dict_file())
    built.initialized = True
    return built


def _chinese_words(run: str) -> Iterator[str]:
    """A compound such as 签订协议 comes as its two words, since a rule may name them apart."""
    cutter = segmenter()
    for word in cutter.cut(run, HMM=False):
        is_compound = len(word) > 3 and cutter.FREQ.get(word[:2]) and cutter.FREQ.get(word[2:])
        yield from (word[:2], word[2:]) if is_compound else (word,)


def word_spans(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """Chinese that is no dictionary word, such as a name, comes as single characters."""
    spans: list[tuple[int, int]] = []
    for run in _RUN.finditer(text, start, end):
        if run[1]:
            spans += pairwise(accumulate(map(len, _chinese_words(run[1])), initial=run.start()))
        else:
            spans.append(run.span())
    return spans


def words_of(text: str) -> list[str]:
    return [text[start:end].lower() for start, end in word_spans(text)]
