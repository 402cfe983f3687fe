"""The corpus as each view reads it, worked out once for all folds."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from nre.encoder.tokens import Tokens
from nre.encoder.transformer import Encoder
from nre.student.batch import Batch
from nre.student.encoder_view import pool
from nre.student.ngrams import NgramTable, features_of
from nre.student.units import Units, unit_hashes
from nre.student.vectors import VectorTable
from nre.text.privacy import LEAST_TEXTS, name_spans
from nre.training.config import TrainConfig
from nre.training.corpus import Corpus
from nre.training.plan import FitPlan
from nre.training.stages import Work
from nre.training.student.mixture import find_topics

CHUNK = 512


@dataclass(frozen=True)
class TrainingSet:
    """One row a text. `pooled` is the untuned encoder's [texts, pools, width], and `vectors` the words'."""

    corpus: Corpus
    units: Units
    table: NgramTable
    ngrams: csr_array
    encoder: Encoder | None
    trunk: list[tuple[Tokens, Tensor]]
    pooled: Tensor | None = None
    vector_table: VectorTable | None = None
    vectors: Tensor | None = None
    topics: np.ndarray | None = None

    def batch(self, rows: np.ndarray) -> Batch:
        """These texts as a model would get them."""
        known = [self.trunk[row][1] for row in rows] if self.trunk else ()
        return Batch([self.corpus.texts[row] for row in rows], self.corpus.layout, self.encoder, known)

    @torch.no_grad()
    def pool(self, rows: np.ndarray) -> Tensor:
        """Like `pooled`, but from the encoder's top as it is now."""
        assert self.encoder is not None and self.pooled is not None
        pooled = [self.pooled[:0]]
        for start in range(0, len(rows), CHUNK):
            tokens, states = zip(*(self.trunk[row] for row in rows[start : start + CHUNK]), strict=True)
            top = self.encoder.read_top_packed(tokens, torch.cat(states))
            pooled.append(pool(top, [own.roles for own in tokens], self.encoder.markers).cpu())
        return torch.cat(pooled)


def read_corpus(
    corpus: Corpus, encoder: Encoder | None, plan: FitPlan, config: TrainConfig
) -> Work[TrainingSet]:
    # Long texts are learned from whole.
    layout, markers = replace(corpus.layout, usual_length=2**40), corpus.layout.markers
    whole = Batch(corpus.texts, layout)
    units, private = whole.units, _in_names(whole)
    table, ngrams = _ngrams(units, private)
    trunk, pooled = [], []
    for start in range(0, len(corpus.texts) if plan.depths.top else 0, CHUNK):
        batch = Batch(corpus.texts[start : start + CHUNK], layout, encoder)
        trunk += [(tokens, states.half()) for tokens, states in batch.trunk_of_texts() or ()]
        if plan.views:
            with torch.no_grad():
                pooled.append(pool(torch.cat(batch.top), [x.roles for x in batch.tokens], markers).cpu())
        yield len(trunk) / len(corpus.texts)
    data = TrainingSet(corpus, units, table, ngrams, encoder, trunk, torch.cat(pooled) if pooled else None)
    if "any" in plan.weights:
        data = replace(data, topics=find_topics(ngrams, config.mixture.topics, config.mixture.topic_rounds))
    if encoder is not None and "vectors" in plan.views:
        words = _word_vectors(encoder, whole, private, config)
        data = replace(data, vector_table=words, vectors=torch.from_numpy(words.pool(units, markers)[0]))
    return data


def _in_names(batch: Batch) -> np.ndarray:
    """[units]: whether it is part of a person's name."""
    units, inside = batch.units, np.zeros(len(batch.units.owners), dtype=bool)
    cuts = units.owners.searchsorted(np.arange(units.count + 1)).tolist()
    for passage, first, last in zip(batch.passages, cuts, cuts[1:], strict=False):
        for start, end in (
            units.starts[first:last].searchsorted(np.reshape(name_spans(passage), (-1, 2))).tolist()
        ):
            inside[first + start : first + end] = True
    return inside


def _ngrams(units: Units, private: np.ndarray) -> tuple[NgramTable, csr_array]:
    """Only n-grams that many texts share outside of names are kept, since a hash can be guessed."""
    counted = ~np.stack([private, private, private | np.roll(private, 1)])
    hashes, numbers = np.unique(features_of(units)[counted], return_inverse=True)
    cells = np.broadcast_to(units.owners, counted.shape)[counted], numbers
    present = csr_array((np.ones(len(numbers), dtype=bool), cells), shape=(units.count, len(hashes)))
    counts = np.bincount(present.indices, minlength=len(hashes))
    shared = counts >= LEAST_TEXTS
    idf = 1 + np.log((1 + units.count) / (1 + counts[shared]))
    idf = np.append(idf, np.median(idf) if len(idf) else 1).astype(np.float32)
    table = NgramTable(np.append(hashes[shared], np.iinfo(np.uint64).max), idf, marks_negation=True)
    rows, columns, values, *_ = table.entries(units)
    return table, csr_array((values, (rows, columns)), shape=(units.count, len(idf)))


def _word_vectors(encoder: Encoder, batch: Batch, private: np.ndarray, config: TrainConfig) -> VectorTable:
    """For the tokenizer's own words, and those that many texts share."""
    units = batch.units
    places = zip(
        *(x[units.is_word & ~private].tolist() for x in (units.owners, units.starts, units.ends)), strict=True
    )
    counts = Counter(
        word for _, word in {(row, batch.passages[row][start:end].lower()) for row, start, end in places}
    )
    shared = sorted(
        (word for word in counts if counts[word] >= LEAST_TEXTS), key=lambda word: (-counts[word], word)
    )
    numbers = range(min(encoder.tokenizer.get_vocab_size(), config.heads.vector_words))
    tokens = (token.strip().lower() for token in encoder.tokenizer.decode_batch([[x] for x in numbers]))
    words = list(dict.fromkeys([*shared, *filter(str.isalpha, tokens), *("0" * x for x in range(1, 7))]))

    vectors = encoder.embed_words(words).cpu()
    vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
    vectors = vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -config.heads.vector_width :]
    stems, whole, _ = zip(*map(unit_hashes, words), strict=True)
    # Of equal hashes the first wins: a word before a stem, and a common word before a rare one.
    hashes, firsts = np.unique(np.array(whole + stems, dtype=np.uint64), return_index=True)
    return VectorTable(
        hashes, (firsts % len(words)).astype(np.int32), (vectors / vectors.std()).half().float().numpy()
    )
