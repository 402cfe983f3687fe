"""Texts as the views read them. Each form is worked out once, when a view first asks for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nre.student.units import Units
from nre.text.passages import Layout

if TYPE_CHECKING:
    from torch import Tensor

    from nre.encoder.tokens import Tokens
    from nre.encoder.transformer import Encoder
    from nre.student.ngrams import Entries, NgramTable


class Batch:
    """A text has one passage or more. `firsts` is each text's first, and `offsets` each passage's start.

    `known` has the trunk's states for the first passages, if those have been read.
    """

    def __init__(
        self,
        texts: Sequence[str],
        layout: Layout,
        encoder: Encoder | None = None,
        known: Sequence[Tensor] = (),
    ) -> None:
        self.texts, self.layout, self.encoder = texts, layout, encoder
        spans = list(map(layout.passages, texts))
        self.passages = [
            text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own
        ]
        self.offsets = [start for own in spans for start, _ in own]
        self.counts = np.array(list(map(len, spans)))
        self.firsts = self.counts.cumsum() - self.counts
        places = zip(self.firsts.tolist(), self.counts.tolist(), strict=True)
        self.distinct = [len(set(self.passages[first : first + count])) for first, count in places]
        self._known = dict(zip(self.firsts.tolist(), known, strict=False))
        self._entries: tuple[NgramTable, Entries] | None = None

    @cached_property
    def units(self) -> Units:
        return Units.of(self.passages, self.layout.markers, self.layout.focus)

    def entries(self, table: NgramTable) -> Entries:
        if self._entries is None or self._entries[0] is not table:
            self._entries = table, table.entries(self.units)
        return self._entries[1]

    @cached_property
    def tokens(self) -> list[Tokens]:
        assert self.encoder is not None
        return self.encoder.tokenize(self.passages)

    @cached_property
    def trunk(self) -> list[Tensor]:
        assert self.encoder is not None
        read = iter(self.encoder.read_trunk([x for at, x in enumerate(self.tokens) if at not in self._known]))
        return [self._known[at] if at in self._known else next(read) for at in range(len(self.tokens))]

    @cached_property
    def top(self) -> list[Tensor]:
        assert self.encoder is not None
        return self.encoder.read_top(self.tokens, self.trunk)

    def forget_top(self) -> None:
        """For when the encoder's top has been tuned."""
        vars(self).pop("top", None)

    def trunk_of_texts(self) -> list[tuple[Tokens, Tensor]] | None:
        """For the modules: each text's first passage, at the text's offsets. None for long texts."""
        if self.encoder is None or not self.encoder.depths.top:
            return None
        return [
            (replace(own, text=text, starts=own.starts + offset, ends=own.ends + offset), self.trunk[first])
            for text, first in zip(self.texts, self.firsts.tolist(), strict=True)
            for own, offset in [(self.tokens[first], self.offsets[first])]
        ]
