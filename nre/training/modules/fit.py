"""The modules' part of a fit: the phrase book, pretraining and fine-tuning."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nre.encoder.transformer import Encoder
from nre.encoder.word_vectors import WordVectors
from nre.exact.matcher import Firings
from nre.modules.book import Book, Entry, key_of
from nre.modules.network import Modules
from nre.modules.settings import Settings
from nre.modules.soft import SoftMatcher, SoftMatches, Trunk
from nre.parser.rules import Rule
from nre.parser.tree import Find, leaves
from nre.text.words import HAN, words_of
from nre.training.config import ModulesConfig
from nre.training.modules.examples import Examples, count_within
from nre.training.modules.finetuning import Rollouts, likelihood_loss, reinforce_loss, reward, train
from nre.training.modules.mining import mine, note_windows
from nre.training.modules.pretraining import pretrain
from nre.training.stages import Work, part


@dataclass(frozen=True)
class FittedModules:
    """`held_out` has a row for each calibrating text, from modules that did not train on its labels."""

    soft: SoftMatcher
    held_out: SoftMatches
    report: str


def fit_modules(
    rules: Sequence[Rule],
    encoder: Encoder,
    texts: Sequence[str],
    firings: Sequence[Firings],
    examples: Examples,
    trunk: Trunk | None,
    *,
    neural: str,
    alone: bool,
    precision: float | None,
    phrases: Sequence[Entry],
    config: ModulesConfig,
    rng: np.random.Generator,
) -> Work[FittedModules]:
    """A single fold's modules are those that are shipped. `alone`, they also tune the encoder's top."""
    budget, order = config.alone if alone else config.beside_student, rng.permutation(len(texts))
    is_read = trunk is not None and 2 * sum(own is not None for own in trunk) > len(texts)
    settings = (
        replace(budget.settings, states="top" if alone and encoder.depths.top else "trunk")
        if is_read
        else budget.settings
    )
    trust = min(int(examples.labelled.sum()) / config.lifting_labels, 1)
    settings, proven = (
        replace(settings, lift=1 + (settings.lift - 1) * trust),
        _proven(rules, firings, examples),
    )
    shuffled = [texts[row] for row in order], trunk and [trunk[row] for row in order]
    soft = pretrained_modules(rules, proven, encoder, *shuffled, settings, config, rng).with_phrases(phrases)
    yield 0.3

    executor, everything = soft.bind(rules, neural), np.ones(examples.chances.shape, dtype=bool)
    calibrating, chunks = np.flatnonzero(examples.held_out.any(0)), _chunks(examples, order, config.batch)
    batches: dict[int, Rollouts] = {}
    for done, rows in enumerate(chunks, 1):
        if episodes := executor.episodes(rows, texts, firings, everything, trunk):
            batches[rows[0]] = Rollouts.of(episodes, examples.chances, examples.labelled)
            if rows[0] not in calibrating:
                episodes.paths.clear()  # Millions of matches would slow the garbage collector.
        yield 0.3 + 0.2 * done / len(chunks)

    asked = precision or config.usual_precision
    # The last label accepted may be less sure than the average, so the cost is below the odds themselves.
    cost = (asked / max(1 - asked, 0.01)) ** budget.caution
    found, rewards = SoftMatches.empty(everything.shape), np.zeros(3)

    def tune(own: SoftMatcher, *masks: np.ndarray) -> Work[None]:
        training, held_out = ([batch for row, batch in batches.items() if mask[row]] for mask in masks)
        rewards[0] += reward(own, held_out, cost)
        for number, (loss, schedule) in enumerate(
            [(likelihood_loss, budget.warm_up), (reinforce_loss, budget.reinforce)], 1
        ):
            yield from part(train(own, training, loss, cost, schedule, rng), (number - 1) / 2, number / 2)
            rewards[number] += reward(own, held_out, cost)
        for batch in held_out:
            batch.episodes.judge(own, found)

    folds = list(zip(examples.training, examples.held_out, strict=True))
    if len(folds) == 1:
        yield from part(tune(soft, *folds[0]), 0.5, 1)
    else:
        for fold, masks in enumerate(folds if len(calibrating) else ()):
            copied, start = replace(soft, modules=copy.deepcopy(soft.modules)), 0.5 + fold / len(folds) / 4
            yield from part(tune(copied, *masks), start, start + 1 / len(folds) / 4)
        yield from part(tune(soft, np.any(examples.training, 0), np.zeros(len(texts))), 0.75, 1)
    before, warmed, reinforced = rewards / max(len(calibrating), 1)
    report = f"Held-out reward: pretrained {before:.3f}, warm-up {warmed:.3f}, REINFORCE {reinforced:.3f}"
    return FittedModules(soft, found.select(calibrating), report * bool(len(calibrating)))


def _chunks(examples: Examples, order: np.ndarray, size: int) -> list[np.ndarray]:
    """The texts of a chunk play the same part in every fold, so that all folds can share its search."""
    parts = np.concatenate([examples.training, examples.held_out]).T[order]
    groups = [order[(parts == own).all(1)] for own in np.unique(parts, axis=0) if own.any()]
    return [rows[start : start + size] for rows in groups for start in range(0, len(rows), size)]


def _proven(rules: Sequence[Rule], firings: Sequence[Firings], examples: Examples) -> list[Rule]:
    """The rules with a hit that no training label contradicts."""
    columns = {label: column for column, label in enumerate(dict.fromkeys(rule.label for rule in rules))}
    may_be_true = (examples.chances > 0) | (~examples.labelled | examples.held_out.any(0))[:, None]
    proven = {
        rule
        for row, firing in enumerate(firings)
        for rule in firing.fired
        if may_be_true[row, columns[rules[rule].label]]
    }
    return [rules[index] for index in sorted(proven)]


def pretrained_modules(
    rules: Sequence[Rule],
    proven: Sequence[Rule],
    encoder: Encoder,
    texts: Sequence[str],
    trunk: Trunk | None,
    settings: Settings,
    config: ModulesConfig,
    rng: np.random.Generator,
) -> SoftMatcher:
    """Word vectors, phrase book and layers, each from as many of the first texts as it can afford."""

    def first(characters: int) -> Sequence[str]:
        return texts[: count_within(texts, characters)]

    sample, words = first(config.pretraining_characters), WordVectors(encoder.width).to(encoder.device)
    said = [word for text in sample for word in words_of(encoder.markers.lift(text)[0])]
    words.adapt(encoder, said[:: len(said) // 1000 + 1])
    soft = SoftMatcher(
        encoder, words, Modules(encoder.width, encoder.markers.role_count, 0), settings=settings
    )
    mined = first(config.mined_characters)
    closed = [phrase for phrase in _phrases(rules) if HAN.search(phrase)]
    if closed and len(HAN.findall("".join(mined)[: 4 * config.least_mined])) < config.least_mined:
        closed = []
    book = Book((), tuple(map(key_of, closed)), tuple(map(key_of, _phrases(proven))))
    stand_ins = mine(closed, mined, first(config.candidate_characters), soft) if closed else []
    stand_ins += note_windows(
        rules, first(config.noted_characters), replace(soft, book=book, settings=Settings())
    )
    modules = Modules(encoder.width, encoder.markers.role_count, len(stand_ins))
    soft = replace(soft, modules=modules, book=replace(book, stand_ins=tuple(stand_ins)))
    pretrain(soft, sample, trunk, config.pretrained_share, rng)
    return soft


def _phrases(rules: Sequence[Rule]) -> list[str]:
    parts = [part for rule in rules for part in (rule.program.positive, rule.program.negative) if part]
    finds = [leaf for part in parts for leaf in leaves(part) if isinstance(leaf, Find) and leaf.can_go_soft]
    return list(dict.fromkeys(leaf.phrase.strip() for leaf in finds))
