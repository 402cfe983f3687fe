"""Finding lists, and the words that stand at matching places in their items."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

MIN_ITEMS = 3
MAX_BLOCK_WORDS = 3

# (sentence, word) in a document
Place = tuple[int, int]

_DASHES = {"-", "--", "–", "—", "*", "•"}
_NUMBER = re.compile(r"(\d{1,3})([.)]?)")


def counterparts(sentences: Sequence[Sequence[str]]) -> list[list[Place]]:
    """Groups of places that should share an entity type.

    A list has three items or more, numbered from 1 or dashed, in one sentence or in neighbouring ones.
    Punctuation cuts an item into blocks, which must be short and capitalised. The first words of the items'
    k-th blocks are counterparts.
    """
    lists: list[list[list[Place]]] = []
    expected, last_sentence = None, 0
    for sentence, words in enumerate(sentences):
        for number, start, end in _items(words):
            blocks = [(sentence, position) for position in _blocks(words, start, end)]
            if blocks and number == expected and sentence - last_sentence <= 1:
                lists[-1].append(blocks)
            elif blocks and number <= 1:
                lists.append([blocks])
            else:
                expected = None
                continue
            expected, last_sentence = number + 1 if number else 0, sentence
    groups = (
        [blocks[k] for blocks in items if k < len(blocks)]
        for items in lists
        if len(items) >= MIN_ITEMS
        for k in range(max(map(len, items)))
    )
    return [group for group in groups if len(group) > 1]


def _items(words: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Each item's number, 0 for a dash, and the range of its words."""
    markers: list[tuple[int, int]] = []
    for position, word in enumerate(words):
        number = _NUMBER.fullmatch(word)
        # Dashes also join ranges and titles, so a sentence's first one must open it or follow a colon.
        if word in _DASHES and (
            position == 0 or words[position - 1] == ":" or (markers and not markers[-1][0])
        ):
            markers.append((0, position))
        elif (
            number and int(number[1]) and (number[2] or {".", ")"} & set(words[position + 1 : position + 2]))
        ):
            markers.append((int(number[1]), position))
    ends = [position for _, position in markers[1:]] + [len(words)]
    for (value, position), end in zip(markers, ends, strict=False):
        yield value, position + 1, end


def _blocks(words: Sequence[str], start: int, end: int) -> list[int]:
    """Where the item's blocks start; none if it reads like prose. Figures cut like punctuation."""
    runs = groupby(range(start, end), key=lambda position: any(map(str.isalpha, words[position])))
    blocks = [list(positions) for is_word, positions in runs if is_word]
    name_like = all(
        len(block) <= MAX_BLOCK_WORDS and not any(words[position][0].islower() for position in block)
        for block in blocks
    )
    return [block[0] for block in blocks] if name_like else []
