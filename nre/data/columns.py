"""Finding the header row, and the columns that hold the text and the labels."""

import logging
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nre.data.grids import Line
from nre.errors import NreError

log = logging.getLogger(__name__)

_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_]\S*")


def fold(name: str) -> str:
    """A header without its case, width, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


@dataclass(frozen=True)
class Role:
    """A column that is looked for: first under its `usual` names, then under the `possible` ones."""

    noun: str
    option: str
    usual: frozenset[str]
    possible: frozenset[str]

    def candidates(self, columns: Sequence[str], chosen: str | None = None) -> list[str]:
        if chosen is None:
            return (
                [name for name in columns if fold(name) in self.usual]
                or [name for name in columns if fold(name) in self.possible]
                or [name for name in columns if self._ends(name)]
            )
        if chosen in columns:
            return [chosen]
        if chosen.isdecimal():
            return list(columns[int(chosen) - 1 : int(chosen)])
        return [name for name in columns if fold(name) == fold(chosen) != ""]

    def _ends(self, name: str) -> bool:
        """As `case_text` and 案件内容（必填） do. A long cell is a text, not a header."""
        words = re.findall(r"[^\W_]+", re.sub(r"[(（].*[)）]", "", name).casefold())
        last = words[-1] if 0 < len(words) <= 2 else ""
        return (last if last.isascii() or len(last) > 6 else last[-2:]) in self.usual | self.possible

    def only(self, found: Sequence[str], columns: Sequence[str], chosen: str | None, origin: str) -> str:
        if len(found) == 1:
            return found[0]
        if found:
            raise NreError(
                f"{origin}: the {self.noun} could be in {_listed(found, ' or ')}. Choose with {self.option}"
                + (", repeated to join several." if self is TEXT else ".")
            )
        problem = f"there is no column {chosen!r}" if chosen else f"no column is clearly the {self.noun}"
        raise NreError(
            f"{origin}: {problem} among {_listed(columns[:20], ', ')}. Give {self.option} "
            "its name or, if the table has no header, its number."
        )


def _listed(names: Sequence[str], separator: str) -> str:
    return separator.join(repr(name if len(name) <= 30 else f"{name[:30]}...") for name in names)


TEXT = Role(
    "text",
    "--text-column",
    _names(
        "text texts content fact sentence body 文本 内容 案情 正文 句子 事实 简要案情 文本内容 案情描述 內容"
    ),
    _names(
        "message sms question description comment review document tweet narrative complaint feedback "
        "utterance 描述 评论 短信 问题"
    ),
)
LABEL = Role(
    "labels",
    "--label-column",
    _names("label labels inputlabels gold truelabel metaaccusation accusation 标签 標籤 罪名"),
    _names("category categories class relation predicate tag tags target 类别 分类 案由 案件类别 关系"),
)
ENTITY = Role("entity", "--entity-columns", frozenset(), frozenset())
IDENTIFIERS = _names("id index idx 编号 序号 案号 案件编号")
# These stand beside a text more often than they are one.
HEADINGS = _names("title subject headline summary abstract 标题 標題 主题 摘要")
TITLE_ROWS = 5


def text_column(sample: Sequence[Mapping[str, Any]], origin: str, apart: Collection[str] = ()) -> str:
    """The column with a text's name or, failing that, the only one with words beside IDs and labels.

    A second likely column is never passed over in silence. The columns `apart` have another use.
    """
    columns = [name for name in sample[0] if name not in apart]
    known = IDENTIFIERS | LABEL.usual | LABEL.possible
    others = [name for name in columns if fold(name) not in known]
    words = {name: _usual_words(sample, name) for name in others}
    found = TEXT.candidates(columns)
    if not found and (len(columns) == 1 or (len(others) == 1 and words[others[0]])):
        found = others or columns
    column = TEXT.only(found, columns, None, origin)
    rest = [name for name in others if name != column and words[name]]
    named = [name for name in rest if TEXT.candidates([name]) or fold(name) in HEADINGS]
    longer = [name for name in rest if words[name] > max(words.get(column, 0), 2)]
    rivals = list(dict.fromkeys(named + longer))
    if rivals and (fold(column) not in TEXT.usual or (named and fold(column) not in ("text", "文本"))):
        TEXT.only([name for name in columns if name == column or name in rivals], columns, None, origin)
    if rivals:
        log.warning(
            "%s: the text is read from %r, without %s. Choose with --text-column, repeated to join several.",
            origin,
            column,
            _listed(rivals, " and "),
        )
    return column


def _usual_words(sample: Sequence[Mapping[str, Any]], name: str) -> int:
    """The median number of words in a column, where two Chinese characters make one."""
    cells = (cell if type(cell := row.get(name)) is str else "" for row in sample)
    return sorted(len(_WORD.findall(cell[:1000])) for cell in cells)[len(sample) // 2]


def find_header(head: Sequence[Line], names: Collection[str], alone: Collection[str] = ()) -> int | None:
    """Where in `head` a row has one of the folded `names`, with nothing but a title above it.

    The header of a table of one column must be one of `alone`, since it could as well be a short text.
    """
    filled = [[fold(cell[:200]) for cell in cells if cell.strip()] for _, cells in head]
    for index, cells in enumerate(filled):
        if len(cells) > 1 and any(cell in names for cell in cells):
            is_widest = all(len(above) < len(cells) for above in filled[:index])
            if is_widest or (index <= TITLE_ROWS and _follows_blank_row(head, index)):
                return index
    return next((at for at, cells in enumerate(filled[: TITLE_ROWS + 1]) if "\t".join(cells) in alone), None)


def _follows_blank_row(head: Sequence[Line], index: int) -> bool:
    line, cells = head[index - 1]
    return head[index][0] > line + 1 + "".join(cells).count("\n")


def unique_names(header: Sequence[str]) -> tuple[str, ...]:
    """A column without a name goes by its number, and a repeated name gets that number added."""
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = cell.strip() or str(number)
        while name in names:
            name = f"{name} ({number})"
        names.append(name)
    return tuple(names)
