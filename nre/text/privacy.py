"""What a model may keep of its training texts: nothing rare, and nothing shaped like a person's name."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

# A word or pair of words enters a model only if this many distinct texts hold it.
LEAST_TEXTS = 10
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许邓冯韩曹曾彭萧肖蔡潘田董袁于余叶蒋杜苏魏程吕丁沈任姚卢傅钟"
    "姜崔谭廖范汪陆金石戴贾韦夏邱方侯邹熊孟秦白江阎闫薛尹段雷黎史龙陶贺顾毛郝龚邵万钱严赖覃洪武莫孔付向汤常温康施文"
    "牛樊葛邢安齐易乔伍庞颜倪庄聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮柯纪梅童凌毕单季裴霍涂苗谷盛曲翁冉骆蓝欧"
)
_AFTER_SURNAME = re.compile(f"(?<=[{_SURNAMES}])[\u3400-\u9fff]")
_CAPITALISED = r"[A-ZÀ-Þ][a-zß-ÿ]+"
_LATIN_NAME = re.compile(rf"\b(?:{_CAPITALISED}|[A-Z]\.|Mrs?\.|Ms\.|Dr\.)(?:[ -]{_CAPITALISED})+")


@cache
def _common_words() -> frozenset[str]:
    """The first two characters of jieba's words that start like a surname, but name no person."""
    spec = find_spec("jieba")
    assert spec is not None and spec.origin is not None
    entries = Path(spec.origin).with_name("dict.txt").read_text(encoding="utf-8")
    return frozenset(re.findall(rf"(?m)^([{_SURNAMES}]\S) \d+ (?!nr)", entries))


def name_spans(text: str) -> list[tuple[int, int]]:
    """Runs of capitalised words, and the character that joins a Chinese surname to a given name."""
    spans = [found.span() for found in _LATIN_NAME.finditer(text)]
    # A headline has capitals throughout.
    if sum(end - start for start, end in spans) > 0.7 * len(text) and text.count(" ") > 3:
        spans = []
    after = (found.start() for found in _AFTER_SURNAME.finditer(text))
    return spans + [(at, at + 1) for at in after if text[at - 1 : at + 1] not in _common_words()]


def is_name(word: str) -> bool:
    return bool(name_spans(word))
