"""Words with their offsets: jieba's for Chinese, runs of letters or digits for the rest."""

import warnings
from functools import cache
from typing import Any

import regex

HAN = regex.compile(r"\p{Han}")
_RUN = regex.compile(r"(?V1)(\p{Han}+)|[[\p{L}\p{M}]--\p{Han}]+(?:['’][a-z]+)?|\p{N}+")


@cache
def _segmenter() -> Any:
    with warnings.catch_warnings(action="ignore"):
        import jieba

    # Built by hand, because `initialize` logs and reads a cache file that any local user can replace.
    segmenter = jieba.Tokenizer()
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    return segmenter


def word_spans(text: str) -> list[tuple[int, int]]:
    """Chinese that is no dictionary word, such as a name, comes as single characters."""
    spans = []
    for run in _RUN.finditer(text):
        if run[1]:
            offset = run.start()
            pieces = _segmenter().tokenize(run[1], HMM=False)
            spans += [(offset + start, offset + end) for _, start, end in pieces]
        else:
            spans.append(run.span())
    return spans


def words_of(text: str) -> list[str]:
    return [text[start:end].lower() for start, end in word_spans(text)]
