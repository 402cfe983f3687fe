"""Finding the header row, and the columns that hold the text and the labels."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from nre.data.grids import Line
from nre.errors import NreError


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
        if chosen is not None:
            alike = [name for name in columns if fold(name) == fold(chosen) != ""]
            return [chosen] if chosen in columns else alike
        usual = [name for name in columns if fold(name) in self.usual]
        return usual or [name for name in columns if fold(name) in self.possible]

    def only(self, found: Sequence[str], columns: Sequence[str], chosen: str | None, origin: str) -> str:
        if len(found) == 1:
            return found[0]
        if found:
            raise NreError(
                f"{origin}: the {self.noun} could be in {_listed(found, ' or ')}. Choose with {self.option}."
            )
        problem = f"there is no column {chosen!r}" if chosen else f"no column is clearly the {self.noun}"
        raise NreError(
            f"{origin}: {problem} among {_listed(columns[:20], ', ')}. Name one with {self.option}, "
            "or give its number if the table has no header."
        )


def _listed(names: Sequence[str], separator: str) -> str:
    return separator.join(repr(name if len(name) <= 30 else f"{name[:30]}...") for name in names)


TEXT = Role(
    "text",
    "--text-column",
    _names(
        "text texts content fact sentence body 文本 内容 案情 正文 句子 事实 简要案情 文本内容 案情描述 內容"
    ),
    _names("message sms question description comment review document tweet narrative 描述 评论 短信 问题"),
)
LABEL = Role(
    "labels",
    "--label-column",
    _names("label labels inputlabels gold truelabel metaaccusation accusation 标签 標籤 罪名"),
    _names("category categories class relation tag tags target 类别 分类 案由 案件类别"),
)
IDENTIFIERS = _names("id no index idx 编号 序号 案号 案件编号")


def text_candidates(columns: Sequence[str], chosen: str | None) -> list[str]:
    """The columns with a text's name or, failing that, the only one that is neither an ID nor the labels."""
    found = TEXT.candidates(columns, chosen)
    if found or chosen is not None:
        return found
    others = [name for name in columns if fold(name) not in IDENTIFIERS | LABEL.usual | LABEL.possible]
    return others if len(others) == 1 < len(columns) else []


def find_header(head: Sequence[Line], names: Collection[str]) -> int | None:
    """Where in `head` a row has one of the folded `names`, with nothing but a title above it."""
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in head]
    found = []
    for index, (line, cells) in enumerate(head):
        if not any(len(cell) < 200 and fold(cell) in names for cell in cells):
            continue
        is_wider = all(width < widths[index] for width in widths[:index])
        is_set_apart = (
            0 < index <= 5 and line > head[index - 1][0] + 1 and "\n" not in "".join(head[index - 1][1])
        )
        if is_wider or (is_set_apart and not found):
            found.append(index)
    # A title may be a lone word such as "Text"; the header of a wider table is then below it.
    return next((index for index in found if widths[index] > 1), found[0] if found else None)


def unique_names(header: Sequence[str]) -> list[str]:
    """A column without a name goes by its number, and a repeated name gets that number added."""
    names: list[str] = []
    for number, cell in enumerate(header, 1):
        name = cell.strip() or str(number)
        while name in names:
            name = f"{name} ({number})"
        names.append(name)
    return names
