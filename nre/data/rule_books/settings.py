"""The cells that say how one rule applies: its priority, its way of matching, and its role."""

import re

from nre.data.columns import fold

_METHODS = {
    "regex": "re|regexp?|regularexpression|patterns?|正[则則](?:表达式)?(?:匹配)?",
    "contains": "contains?|substring|keywords?|literal|plain|text|string|phrase|partial|包含(?:匹配)?"
    "|关键[词字](?:匹配)?|文本|字符串",
    "word": "(?:whole)?words?|[全整]词(?:匹配)?",
    "equals": "equals?|is|full(?:match)?|等于|相等|全匹配|完全(?:匹配|相同|一致)",
    "exact": "exact(?:match)?|精[确准](?:匹配)?",
    "starts": "(?:starts?|begins?)with|prefix|前缀(?:匹配)?|开头(?:是|匹配)?",
    "ends": "ends?with|suffix|后缀(?:匹配)?|结尾(?:是|匹配)?",
}
_MARKS = {
    "": "includes?|inclusion|positive|match|block|deny|(?:black|block|deny)list|正向|肯定|包含|命中|黑名单"
    "|拦截|屏蔽",
    "!": "excludes?|exclusion|negative|veto|never|排除|否定|[负反]向",
    "~": "allow|(?:white|allow)list|白名单|豁免|放行",
}
_LEVELS = (
    "highest|critical|urgent|最高|紧急",
    "high|高",
    "medium|normal|中|普通|一般",
    "low|低",
    "lowest|最低",
)


def method(cell: str) -> str | None:
    return next((name for name, words in _METHODS.items() if re.fullmatch(words, fold(cell))), None)


def is_method(cell: str) -> bool:
    return method(cell) is not None


def role_mark(cell: str) -> str | None:
    """The mark before a label that says the same as a cell such as `exclude`."""
    found = (mark for mark, words in _MARKS.items() if re.fullmatch(f"(?:{words})(?:规则|词)?", fold(cell)))
    return next(found, None)


def priority(cell: str, header: str) -> float | None:
    """Lower ranks higher, unless the header says the opposite."""
    if number := re.fullmatch(r"[Pp]?(-?\d{1,9}(?:\.\d+)?(?:E\+?\d\d?)?)级?", cell.strip()):
        is_reversed = re.search(
            "越大|越小越[低后]|大.?优先|(high|larg|bigg)er.*(first|wins)|1.*(lowest|最低)", header.lower()
        )
        return float(number[1]) * (-1 if is_reversed else 1)
    return next((float(at) for at, words in enumerate(_LEVELS) if re.fullmatch(words, fold(cell))), None)
