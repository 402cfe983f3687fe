"""The sentiment experiment: "A but B" has the sentiment of B."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from applications.command import Scores
from applications.reviews import Review, Split, withhold_labels
from applications.sentence_cnn import SentenceCnn
from applications.training import Schedule, in_batches, train
from applications.vectors import WordVectors
from nre.distill import distillation_loss, logic, project

SCHEDULE = Schedule(epochs=6, batch_size=50, learning_rate=1e-3, imitation_limit=0.9)
STRENGTH = 20.0


def but_truth(positive_clause: Tensor) -> Tensor:
    """The truth [sentences, 2] of "the label is positive if and only if B is", given p(+|B) [sentences]."""
    label, clause = torch.tensor([0.0, 1.0]), positive_clause[:, None]
    return logic.average(logic.implication(label, clause), logic.implication(clause, label))


@torch.no_grad()
def teach(network: SentenceCnn, reviews: Sequence[Review], logits: Tensor) -> Tensor:
    truths = torch.ones(len(reviews), 1, 2)
    if rows := [row for row, review in enumerate(reviews) if review.after_but]:
        truths[rows, 0] = but_truth(network([reviews[row].after_but for row in rows]).softmax(-1)[:, 1])
    return project(logits, truths, [1.0], strength=STRENGTH)


@torch.no_grad()
def judge(network: SentenceCnn, reviews: Sequence[Review], *, teacher: bool = False) -> list[bool]:
    """Whether each review gets its true label."""
    right = []
    for batch in in_batches(reviews, 100):
        logits = network([review.words for review in batch])
        labels = (teach(network, batch, logits) if teacher else logits).argmax(-1).tolist()
        right += [label == review.label for label, review in zip(labels, batch, strict=True)]
    return right


def fit(
    reviews: Sequence[Review], dev: Sequence[Review], vectors: WordVectors, schedule: Schedule, seed: int
) -> SentenceCnn:
    torch.manual_seed(seed)
    network = SentenceCnn(vectors)

    def loss(batch: list[Review], imitation: float) -> Tensor:
        logits = network([review.words for review in batch])
        targets = torch.tensor([review.label for review in batch])
        teacher = teach(network, batch, logits) if imitation else logits
        return distillation_loss(logits, teacher, targets, targets >= 0, imitation)

    train(
        network,
        reviews,
        schedule,
        length=lambda review: len(review.words),
        loss=loss,
        dev_score=lambda: sum(judge(network, dev)),
        seed=seed,
    )
    return network


def run(
    splits: Sequence[Split],
    vectors: WordVectors,
    schedule: Schedule,
    seed: int,
    *,
    percent: int = 100,
    use_unlabelled: bool = False,
) -> Scores:
    """Train with and without the rule from the same start; the folds' test sentences are scored together."""
    right: dict[str, list[bool]] = {"base": [], "student": [], "teacher": []}
    for split in splits:
        labelled, unlabelled = withhold_labels(split.train, percent, seed)
        # Repeated, or a network with few labels would lose merely by getting few updates.
        labelled *= 100 // percent
        base = fit(labelled, split.dev, vectors, replace(schedule, imitation_limit=0), seed)
        student = fit(
            labelled + unlabelled if use_unlabelled else labelled, split.dev, vectors, schedule, seed
        )
        right["base"] += judge(base, split.test)
        right["student"] += judge(student, split.test)
        right["teacher"] += judge(student, split.test, teacher=True)
    with_but = [
        row for row, review in enumerate(r for split in splits for r in split.test) if review.after_but
    ]
    return {
        model: {"accuracy": _share(hits), "but_accuracy": _share([hits[row] for row in with_but])}
        for model, hits in right.items()
    }


def _share(hits: Sequence[bool]) -> float | None:
    return sum(hits) / len(hits) if hits else None
