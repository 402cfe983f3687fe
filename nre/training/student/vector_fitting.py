"""Fitting the vector view: its vocabulary from the encoder's embeddings, its net from a lesson."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from nre.encoder.transformer import Encoder
from nre.student.ngrams import LEAST_TEXTS, Ngrams, unit_hashes
from nre.student.vectors import VectorView, Vocabulary
from nre.training.student.lessons import Lesson, with_none

WIDTH, HIDDEN = 256, 256
MOST_TOKENS = 40_000
BATCH, EPOCHS, LEAST_STEPS, MOST_STEPS = 128, 25, 200, 1500
RATE, DECAY, DROPOUT = 3e-3, 0.1, 0.3


def gather_vocabulary(encoder: Encoder, texts: Sequence[str], ngrams: Sequence[Ngrams]) -> Vocabulary:
    """The tokenizer's own words, and those that several texts share. Rare ones would identify people."""
    counts = Counter(
        word
        for text, units in zip(texts, ngrams, strict=True)
        for word in {text[start:end].lower() for start, end in zip(units.starts, units.ends, strict=True)}
    )
    shared = sorted(
        (x for x in counts if counts[x] >= LEAST_TEXTS and not x[0].isdigit()), key=lambda x: (-counts[x], x)
    )
    numbers = range(min(encoder.tokenizer.get_vocab_size(), MOST_TOKENS))
    tokens = (token.strip().lower() for token in encoder.tokenizer.decode_batch([[x] for x in numbers]))
    words = list(dict.fromkeys([*shared, *filter(str.isalpha, tokens), *("0" * x for x in range(1, 7))]))

    vectors = encoder.embed_words(words).cpu()
    vectors = nn.functional.normalize(vectors - vectors.mean(0))
    vectors = vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -WIDTH:]
    stems, whole = zip(*map(unit_hashes, words), strict=True)
    # Of equal hashes the first wins: a word before a stem, and a common word before a rare one.
    hashes, places = np.unique(np.array(whole + stems, dtype=np.uint64), return_index=True)
    return Vocabulary(
        hashes, (places % len(words)).astype(np.int32), (vectors / vectors.std()).half().float().numpy()
    )


def fit_vectors(
    vocabulary: Vocabulary, ngrams: Sequence[Ngrams], lesson: Lesson, *, role_count: int, single_label: bool
) -> VectorView:
    """Random numbers come from torch's generator, which the stage has seeded."""
    pooled = torch.from_numpy(vocabulary.pooled([ngrams[row].hashes for row in lesson.rows], role_count + 2))
    targets = torch.from_numpy(with_none(lesson.targets) if single_label else lesson.targets).float()
    hidden, output = nn.Linear(pooled.shape[1], HIDDEN), nn.Linear(HIDDEN, targets.shape[1])
    net = nn.Sequential(nn.Dropout(DROPOUT), hidden, nn.ReLU(), nn.Dropout(DROPOUT), output)
    loss = nn.CrossEntropyLoss() if single_label else nn.BCEWithLogitsLoss()
    steps = int(np.clip(EPOCHS * len(pooled) / BATCH, LEAST_STEPS, MOST_STEPS))
    optimizer = torch.optim.AdamW(net.parameters(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for batch in torch.multinomial(torch.from_numpy(lesson.repeats), steps * BATCH, True).view(steps, -1):
        optimizer.zero_grad()
        loss(net(pooled[batch]), targets[batch]).backward()
        optimizer.step()
        schedule.step()
    first, first_bias, last, last_bias = (x.detach().numpy().T.copy() for x in net.parameters())
    return VectorView(vocabulary, first, first_bias, last, last_bias, single_label)
