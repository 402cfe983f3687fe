"""The modules' part of a fit: the phrase book, pretraining and fine-tuning."""

import copy
import math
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
from nre.training.modules.mining import mine, note_windows
from nre.training.modules.samples import pretrain
from nre.training.modules.tuning import Batch, likelihood_loss, reinforce_loss, reward, train
from nre.training.stages import Work, part


@dataclass(frozen=True)
class Budget:
    settings: Settings
    texts: int  # fine-tuned on, the labelled ones first
    characters: int  # the most that they may hold
    warm_up_epochs: int
    reinforce_epochs: int
    rates: tuple[float, float, float]  # of the layers, the book's entries and the encoder's top


@dataclass(frozen=True)
class ModulesConfig:
    beside_student: Budget = Budget(Settings(), 1200, 500_000, 3, 1, (0.001, 0.05, 0.0))
    alone: Budget = Budget(
        Settings(floor=-5.3, path_floor=-9.5, lift=20.0, rules_tried=12, paths_kept=3),
        8000,
        3_000_000,
        2,
        1,
        (0.003, 0.05, 2e-4),
    )
    batch: int = 32
    reinforce_rate: float = 0.3  # against the warm-up's
    usual_precision: float = 0.9  # sets the cost of a wrong label where none is asked for
    pretraining_characters: int = 60_000
    pretrained_share: float = 0.25  # how much of their say the pretrained layers keep beside the priors
    least_mined_characters: int = 100_000  # in fewer texts, too few words are common enough for the book
    mined_characters: int = 2_500_000
    candidate_characters: int = 600_000
    noted_characters: int = 500_000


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
    truth: np.ndarray,
    labelled: np.ndarray,
    calibrating: np.ndarray,
    trunk: Trunk | None,
    *,
    neural: str,
    alone: bool,
    precision: float | None,
    phrases: Sequence[Entry],
    config: ModulesConfig,
    rng: np.random.Generator,
) -> Work[FittedModules]:
    """`alone`, the calibrating rows are never trained on, and the encoder's top is tuned in place."""
    budget, order = config.alone if alone else config.beside_student, rng.permutation(len(texts))
    columns = {label: column for column, label in enumerate(dict.fromkeys(rule.label for rule in rules))}
    known, proven = np.where(labelled[:, None], truth > 0, False), set()
    for row, firing in enumerate(firings):
        for rule in firing.fired:
            known[row, columns[rules[rule].label]] |= not labelled[row]
            if known[row, columns[rules[rule].label]] or row in calibrating:
                proven.add(rule)

    is_read = trunk is not None and 2 * sum(own is not None for own in trunk) > len(texts)
    states = "embeddings" if not is_read else "top" if alone and encoder.depths.top else "trunk"
    soft = _untrained(
        rules, proven, encoder, [texts[row] for row in order], replace(budget.settings, states=states), config
    )
    soft = soft.with_phrases(phrases)
    yield 0.2
    rows = _within(order, texts, config.pretraining_characters)
    pretrain(
        soft,
        [texts[row] for row in rows],
        trunk and [trunk[row] for row in rows],
        config.pretrained_share,
        rng,
    )
    yield 0.3

    is_held = np.isin(order, calibrating)
    teaching = np.concatenate(
        [order[(mask & ~(is_held * alone))] for mask in (labelled[order], (known.any(1) & ~labelled)[order])]
    )
    teaching = _within(teaching[: budget.texts], texts, budget.characters)
    rows = rng.permutation(np.union1d(teaching, calibrating))
    # Each fold is judged by modules that trained on the other.
    folds = (
        [rows[~np.isin(rows, calibrating)], rows[np.isin(rows, calibrating)]]
        if alone
        else np.array_split(rows, 2)
    )
    executor, everything = soft.bind(rules, neural), np.ones(known.shape, dtype=bool)
    batches: list[list[Batch]] = [[], []]
    for own, fold in zip(batches, folds, strict=True):
        for start in range(0, len(fold), config.batch):
            if episodes := executor.episodes(
                fold[start : start + config.batch], texts, firings, everything, trunk
            ):
                own.append(Batch.of(episodes, known, labelled))
            yield 0.3 + 0.2 * (len(batches[0]) + len(batches[1])) * config.batch / (
                len(rows) + 2 * config.batch
            )

    asked = precision or config.usual_precision
    # The last label accepted may be less sure than the average, so the cost is below the odds themselves.
    cost = math.sqrt(asked / max(1 - asked, 0.01))
    found, rewards = SoftMatches.empty(known.shape), np.zeros(3)

    def tune(own: SoftMatcher, training: list[Batch], held_out: list[Batch]) -> Work[None]:
        rewards[0] += reward(own, held_out, cost)
        yield from part(
            train(own, training, likelihood_loss, cost, budget.warm_up_epochs, budget.rates, rng), 0, 0.7
        )
        rewards[1] += reward(own, held_out, cost)
        rates = tuple(rate * config.reinforce_rate for rate in budget.rates)
        yield from part(
            train(own, training, reinforce_loss, cost, budget.reinforce_epochs, rates, rng), 0.7, 1
        )
        rewards[2] += reward(own, held_out, cost)
        for batch in held_out:
            batch.episodes.judge(own, found)

    if not alone:
        for half in (0, 1):
            copied = replace(soft, modules=copy.deepcopy(soft.modules))
            yield from part(tune(copied, batches[half], batches[1 - half]), 0.5 + half / 8, 0.625 + half / 8)
    yield from part(
        tune(soft, *(batches if alone else (batches[0] + batches[1], []))), 0.5 if alone else 0.75, 1
    )

    before, warmed, reinforced = rewards / max(len(folds[1]) if alone else len(rows), 1)
    report = f"Held-out reward: pretrained {before:.3f}, warm-up {warmed:.3f}, REINFORCE {reinforced:.3f}"
    places = {row: place for place, row in enumerate(calibrating.tolist())}
    outcomes = {(places[row], column): x for (row, column), x in found.outcomes.items() if row in places}
    held_out = SoftMatches(
        found.truth[calibrating], found.contrary[calibrating], found.accepted[calibrating], outcomes
    )
    return FittedModules(soft, held_out, report)


def _untrained(
    rules: Sequence[Rule],
    proven: set[int],
    encoder: Encoder,
    texts: list[str],
    settings: Settings,
    config: ModulesConfig,
) -> SoftMatcher:
    """With word vectors and a phrase book for these texts, which come in random order."""

    def phrases(chosen: Sequence[Rule]) -> list[str]:
        parts = [part for rule in chosen for part in (rule.program.positive, rule.program.negative) if part]
        finds = [
            leaf for part in parts for leaf in leaves(part) if isinstance(leaf, Find) and leaf.can_go_soft
        ]
        return list(dict.fromkeys(leaf.phrase.strip() for leaf in finds))

    def first(characters: int) -> list[str]:
        return texts[: len(_within(np.arange(len(texts)), texts, characters))]

    words = WordVectors(encoder.width).to(encoder.device)
    sample = [word for text in first(30_000) for word in words_of(encoder.markers.lift(text)[0])]
    words.adapt(encoder, sample[:: len(sample) // 1000 + 1])
    soft = SoftMatcher(
        encoder, words, Modules(encoder.width, encoder.markers.role_count, 0), settings=settings
    )
    is_large = (
        sum(len(HAN.findall(text)) for text in first(4 * config.least_mined_characters))
        >= config.least_mined_characters
    )
    closed = [phrase for phrase in phrases(rules) if is_large and HAN.search(phrase)]
    stand_ins = (
        mine(closed, first(config.mined_characters), first(config.candidate_characters), soft)
        if closed
        else []
    )
    keys = (
        tuple(dict.fromkeys(map(key_of, own)))
        for own in (closed, phrases([rules[x] for x in sorted(proven)]))
    )
    book = Book((), *keys)
    stand_ins += note_windows(
        rules, first(config.noted_characters), replace(soft, book=book, settings=Settings())
    )
    modules = Modules(encoder.width, encoder.markers.role_count, len(stand_ins))
    return replace(soft, modules=modules, book=replace(book, stand_ins=tuple(stand_ins)))


def _within(rows: np.ndarray, texts: Sequence[str], characters: int) -> np.ndarray:
    """The first rows, as far as they hold about so many characters."""
    return rows[: np.cumsum([len(texts[row]) for row in rows]).searchsorted(characters) + 1]
