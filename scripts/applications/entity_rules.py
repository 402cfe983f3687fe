"""The named-entity experiment: hard transition rules and the list rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import torch
from torch import Tensor

from applications.bioes import TagSet, entities, invalid_transitions
from applications.command import Scores
from applications.conll import Document, Sentence
from applications.lists import Place, counterparts
from applications.tagger import Tagger
from applications.training import Schedule, in_batches, train
from applications.vectors import WordVectors
from nre.distill import Link, decode_chain, distillation_loss, project_chain, project_linked

SCHEDULE = Schedule(epochs=12, batch_size=32, learning_rate=5e-3, imitation_limit=0.3)


@dataclass(frozen=True)
class Passage:
    """Sentences that must share a batch because a list links them; most passages are one sentence."""

    sentences: list[Sentence]
    groups: list[list[Place]]


def passages(document: Document) -> list[Passage]:
    groups = counterparts([sentence.words for sentence in document])
    tied = {row for group in groups for row in range(group[0][0] + 1, group[-1][0] + 1)}
    starts = [row for row in range(len(document)) if row not in tied]
    return [
        Passage(
            document[start:end],
            [[(row - start, word) for row, word in group] for group in groups if start <= group[0][0] < end],
        )
        for start, end in zip(starts, [*starts[1:], len(document)], strict=True)
    ]


def join(batch: Sequence[Passage]) -> Passage:
    joined = Passage([], [])
    for passage in batch:
        offset = len(joined.sentences)
        joined.groups.extend([(row + offset, word) for row, word in group] for group in passage.groups)
        joined.sentences.extend(passage.sentences)
    return joined


@torch.no_grad()
def apply_list_rule(
    logits: Tensor, lengths: Tensor, groups: Sequence[Sequence[Place]], tags: TagSet
) -> Tensor:
    """Shift the logits [sentences, words, tags] of counterparts towards a shared entity type.

    Each counterpart's type distribution under the transition rules goes to the Gibbs sampler, and what the
    links change comes back as a shift. Counterparts in one sentence are taken to be independent before that.
    """
    if not groups:
        return logits
    places = [place for group in groups for place in group]
    index = {place: number for number, place in enumerate(places)}
    rows, words = torch.tensor(places).T
    marginals = project_chain(logits, lengths, tags.transitions)[rows, words]
    types = torch.stack(
        [marginals[:, tags.type_of == kind].logsumexp(1) for kind in tags.type_of.unique()], 1
    )
    # One minus the distance between two sampled types, scaled by its maximum √2, is 1 if equal and else 0.
    same = torch.eye(types.shape[1])
    links = [Link(index[a], index[b], same) for group in groups for a, b in combinations(group, 2)]
    shifted = logits.clone()
    shifted[rows, words] += (project_linked(types, links) - types)[:, tags.type_of]
    return shifted


@torch.no_grad()
def predict(network: Tagger, tags: TagSet, data: Sequence[Passage], *, teacher: bool) -> list[list[str]]:
    paths = []
    for batch in map(join, in_batches(data, 64)):
        logits, lengths = _read(network, batch)
        if teacher:
            logits = apply_list_rule(logits, lengths, batch.groups, tags)
            paths += decode_chain(logits, lengths, tags.transitions)
        else:
            paths += [row[:length].tolist() for row, length in zip(logits.argmax(-1), lengths, strict=True)]
    return [[tags.tags[tag] for tag in path] for path in paths]


def f1(predicted: Sequence[Sequence[str]], data: Sequence[Passage]) -> float:
    """An entity counts if its type and both ends are right."""
    found = {(row, entity) for row, tags in enumerate(predicted) for entity in entities(tags)}
    true = {
        (row, entity) for row, sentence in enumerate(join(data).sentences) for entity in sentence.entities
    }
    return 2 * len(found & true) / max(1, len(found) + len(true))


def fit(
    data: Sequence[Passage],
    dev: Sequence[Passage],
    vectors: WordVectors,
    tags: TagSet,
    schedule: Schedule,
    seed: int,
) -> Tagger:
    torch.manual_seed(seed)
    network = Tagger(vectors, len(tags.tags))

    def loss(items: list[Passage], imitation: float) -> Tensor:
        batch = join(items)
        logits, lengths = _read(network, batch)
        teacher = logits
        if imitation:
            shifted = apply_list_rule(logits, lengths, batch.groups, tags)
            teacher = project_chain(shifted, lengths, tags.transitions)
        real = torch.arange(logits.shape[1]) < lengths[:, None]
        targets = torch.tensor(
            [tag for s in batch.sentences for tag in tags.encode(s.entities, len(s.words))]
        )
        return distillation_loss(logits[real], teacher[real], targets, None, imitation)

    train(
        network,
        data,
        schedule,
        length=lambda passage: max(len(sentence.words) for sentence in passage.sentences),
        loss=loss,
        dev_score=lambda: f1(predict(network, tags, dev, teacher=False), dev),
        seed=seed,
    )
    return network


def run(parts: Sequence[Sequence[Document]], vectors: WordVectors, schedule: Schedule, seed: int) -> Scores:
    """Train with and without the rules from the same start. `parts` is train, dev and test."""
    data, dev, test = ([passage for document in part for passage in passages(document)] for part in parts)
    tags = TagSet(entity.type for sentence in join(data).sentences for entity in sentence.entities)
    base = fit(data, dev, vectors, tags, replace(schedule, imitation_limit=0), seed)
    student = fit(data, dev, vectors, tags, schedule, seed)
    scores: Scores = {}
    for model, network in (("base", base), ("student", student), ("teacher", student)):
        predicted = predict(network, tags, test, teacher=model == "teacher")
        scores[model] = {
            "f1": f1(predicted, test),
            "invalid_transitions": sum(map(invalid_transitions, predicted)),
        }
    return scores


def _read(network: Tagger, batch: Passage) -> tuple[Tensor, Tensor]:
    words = [sentence.words for sentence in batch.sentences]
    return network(words), torch.tensor(list(map(len, words)))
