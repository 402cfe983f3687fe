"""Everything in a model that has torch weights, and the one encoder pass that feeds it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from nre.encoder.device import choose_device as choose_device
from nre.encoder.tokens import Tokens
from nre.encoder.transformer import Encoder
from nre.encoder.word_vectors import WordVectors
from nre.modules.executor import Modules
from nre.modules.reading import Reading, read, word_states
from nre.student.quadratic import QuadraticReader
from nre.student.sentence import SentenceReader, pool
from nre.text.words import word_spans


@dataclass(frozen=True, slots=True)
class Encoded:
    """A text with its states [tokens, width], as far as the encoder reads texts.

    If there is a `focus`, neural Find looks only at those stretches.
    """

    text: str
    tokens: Tokens | None = None
    states: Tensor | None = None
    top_states: Tensor | None = None
    focus: Sequence[tuple[int, int]] = ()


class Network(nn.Module):
    """With a student, the sentence reader is the student's encoder view, and the modules read the trunk.

    Without one, the reader serves And_Ordered, and the modules read the tuned top. `general` keeps the
    pretrained modules, for labels that the fit never saw.
    """

    def __init__(self, encoder: Encoder, label_count: int, *, single_label: bool, has_student: bool) -> None:
        super().__init__()
        self.encoder, self.has_student = encoder, has_student
        self.words = WordVectors(encoder.width)
        self.general, self.tuned = Modules(encoder.width), Modules(encoder.width)
        self.reader = SentenceReader(encoder.width, encoder.markers, label_count, single_label=single_label)
        self.eval()

    def place(self, device: torch.device) -> Network:
        """The modules stay on the CPU, where their search runs."""
        for part in (self.encoder, self.words, self.reader):
            part.to(device)
        return self

    def read_quadratically(self) -> QuadraticReader:
        """Replaces the sentence reader by a quadratic one that is yet to be fitted or loaded."""
        encoder, single_label = self.encoder, self.reader.single_label
        label_count = len(self.reader.bias) - single_label
        reader = QuadraticReader(encoder.width, encoder.markers, label_count, single_label=single_label)
        self.reader = reader.to(encoder.device)
        return reader

    @property
    def reads_texts(self) -> bool:
        return self.encoder.depths.top > 0

    def look_up(self, words: Sequence[str]) -> np.ndarray:
        return self.words.look_up(self.encoder, words)

    def encode(self, texts: Sequence[str]) -> list[Encoded]:
        if not self.reads_texts:
            return [Encoded(text) for text in texts]
        tokens = self.encoder.tokenize(texts)
        return self.encode_top(tokens, self.encoder.read_trunk(tokens))

    @torch.no_grad()
    def encode_top(self, tokens: Sequence[Tokens], trunk: Sequence[Tensor]) -> list[Encoded]:
        return [
            Encoded(own.text, own, (lower if self.has_student else upper)[1:-1], upper[1:-1])
            for own, lower, upper in zip(tokens, trunk, self.encoder.read_top(tokens, trunk), strict=True)
        ]

    def sentence_logits(self, tokens: Sequence[Tokens], trunk: Sequence[Tensor]) -> Tensor:
        """[texts, classes], with gradient."""
        states = self.encoder.read_top(tokens, trunk)
        markers = self.encoder.markers
        pooled = [pool(own[1:-1], text.roles, markers) for text, own in zip(tokens, states, strict=True)]
        return self.reader(torch.stack(pooled))

    def readings(self, encoded: Sequence[Encoded]) -> list[Reading]:
        plain = [self.encoder.markers.lift(item.text)[0] for item in encoded]
        spans = [
            [span for stretch in item.focus or [(0, len(text))] for span in word_spans(text, *stretch)]
            for item, text in zip(encoded, plain, strict=True)
        ]
        words = [
            [text[start:end].lower() for start, end in own] for text, own in zip(plain, spans, strict=True)
        ]
        self.look_up(list({word: None for own in words for word in own}))  # one batch fills the cache
        readings = []
        for item, own_spans, own_words in zip(encoded, spans, words, strict=True):
            states = None
            if item.tokens is not None and item.states is not None:
                states = word_states(item.tokens, item.states.float().cpu().numpy(), own_spans)
            readings.append(read(item.text, own_spans, self.look_up(own_words), states))
        return readings
