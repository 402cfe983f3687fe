"""What the stages of one fit share, with each text encoded once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from nre.parser.rules import Rule
from nre.student.network import Encoded, Network
from nre.student.ngrams import Ngrams, NgramTable, ngrams_of
from nre.student.sentence import pool
from nre.student.vectors import VectorView, Vocabulary
from nre.student.views import NgramView, encoder_scores
from nre.text.passages import passages
from nre.training.corpus import Corpus
from nre.training.options import FitOptions
from nre.training.stages import Stages, Work
from nre.training.student.decoys import Decoys
from nre.training.student.encoder_tuning import EncoderTuner
from nre.training.student.lessons import Lesson
from nre.training.student.vector_fitting import fit_vectors, gather_vocabulary

CHUNK = 512
LEAST_USUAL_LENGTH = 60


def chunks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK)]


class Workspace:
    def __init__(self, corpus: Corpus, network: Network, options: FitOptions, stages: Stages) -> None:
        self.corpus, self.network, self.options, self.stages = corpus, network, options, stages
        self.soft_rules: Sequence[Rule] = corpus.matcher.rules
        self.rows = np.arange(len(corpus.texts))
        self.usual_length = max(int(np.median([len(text) for text in corpus.texts])), LEAST_USUAL_LENGTH)
        self.passages = [passages(text, self.usual_length, network.encoder.markers) for text in corpus.texts]
        self.tuner = stages.show("Reading the texts", self._read()) if network.reads_texts else None

    def _read(self) -> Work[EncoderTuner]:
        encoder, trunk = self.network.encoder, []
        tokens = encoder.tokenize(self.corpus.texts)
        for rows in chunks(self.rows):
            trunk += [states.half() for states in encoder.read_trunk([tokens[row] for row in rows])]
            yield len(trunk) / len(tokens)
        return EncoderTuner(self.network, tokens, trunk)

    def tune(self, lesson: Lesson, rng: np.random.Generator, *, gentleness: float = 1.0) -> Work[None]:
        assert self.tuner is not None
        return self.tuner.learn(self._decoys.added_to(lesson, rng), rng, gentleness=gentleness)

    @cached_property
    def _decoys(self) -> Decoys:
        assert self.tuner is not None
        return Decoys(self.corpus, self.tuner.tokens)

    @cached_property
    def ngrams(self) -> list[Ngrams]:
        texts, markers = self.corpus.texts, self.network.encoder.markers
        return [own for part in chunks(self.rows) for own in ngrams_of([texts[row] for row in part], markers)]

    @cached_property
    def table(self) -> NgramTable:
        return NgramTable.count(self.ngrams)

    @cached_property
    def matrix(self) -> csr_array:
        return self.table.matrix([text.hashes for text in self.ngrams])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return gather_vocabulary(self.network.encoder, self.corpus.texts, self.ngrams)

    def vector_view(self, lesson: Lesson) -> VectorView:
        roles, single_label = self.network.encoder.markers.role_count, self.options.single_label
        return fit_vectors(self.vocabulary, self.ngrams, lesson, role_count=roles, single_label=single_label)

    def view_scores(self, view: NgramView | VectorView, rows: np.ndarray) -> np.ndarray:
        return view.scores([self.ngrams[row] for row in rows], [self.passages[row] for row in rows])

    def encoder_scores(self, rows: np.ndarray) -> np.ndarray:
        scores = [
            encoder_scores(self.network, self._through_top(part), [self.passages[row] for row in part])
            for part in chunks(rows)
        ]
        return np.concatenate(scores)

    def pooled(self, rows: np.ndarray) -> Tensor:
        """[rows, pools * width]: what the sentence reader gets of each whole text."""
        pools = []
        for item in (item for part in chunks(rows) for item in self._through_top(part)):
            assert item.tokens is not None and item.top_states is not None
            pools.append(pool(item.top_states, item.tokens.roles, self.network.encoder.markers))
        return torch.stack(pools)

    def for_modules(self, rows: np.ndarray) -> list[Encoded]:
        if self.tuner is None:
            return [Encoded(self.corpus.texts[row]) for row in rows]
        if self.network.has_student:
            tokens, trunk = self.tuner.tokens, self.tuner.trunk
            return [Encoded(tokens[row].text, tokens[row], trunk[row][1:-1]) for row in rows]
        return [item for part in chunks(rows) for item in self._through_top(part)]

    def _through_top(self, rows: np.ndarray) -> list[Encoded]:
        assert self.tuner is not None
        tokens, trunk = self.tuner.tokens, self.tuner.trunk
        return self.network.encode_top([tokens[row] for row in rows], [trunk[row] for row in rows])
