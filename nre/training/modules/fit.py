"""The modules' part of a fit: the phrase book, pretraining and fine-tuning."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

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
from nre.training.modules.finetuning import Batch, Schedule, likelihood_loss, reinforce_loss, reward, train
from nre.training.modules.mining import mine, note_windows
from nre.training.modules.pretraining import pretrain
from nre.training.stages import Work, part


@dataclass(frozen=True)
class Budget:
    settings: Settings
    texts: int  # fine-tuned on, the labelled ones first
    characters: int  # the most that they may hold
    warm_up: Schedule
    reinforce: Schedule
    caution: float = 0.5  # a wrong label costs the odds of the precision asked for, to this power


@dataclass(frozen=True)
class ModulesConfig:
    beside_student: Budget = field(
        default=Budget(
            Settings(lift=5.0, cited=-1.0), 3000, 500_000, Schedule(4, 0.003, 0.1), Schedule(1, 0.0005, 0.015)
        )
    )
    # With no student to find the rest, the search is wide and the trained layers do the choosing.
    alone: Budget = field(
        default=Budget(
            Settings(floor=-4.5, book_floor=-7.0, path_floor=-8.2, lift=20.0, rules_tried=12),
            8000,
            3_000_000,
            Schedule(5, 0.002, 0.1, 4e-4),
            Schedule(0.5, 0.0005, 0.015, 2e-5),
            caution=0.2,
        )
    )
    most_held_out: int = 1000  # of the labels, which modules that stand alone never train on
    lifting_labels: int = 500  # hits show no text without a label, so the full lift takes this many labels
    batch: int = 32  # texts in a step
    usual_precision: float = 0.9  # sets the cost of a wrong label where none is asked for
    pretraining_characters: int = 60_000
    pretrained_share: float = 0.25  # how much of their say the pretrained layers keep beside the priors
    least_mined: int = 40_000  # in fewer Chinese characters, too few words are common enough for the book
    mined_characters: int = 2_500_000  # in which the use of words is counted
    candidate_characters: int = 600_000  # whose words are the candidates
    noted_characters: int = 500_000  # in which the common windows of open phrases are noted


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
    is_calibrating = np.isin(np.arange(len(texts)), calibrating)
    known, proven = _known(rules, firings, truth, labelled, is_calibrating)
    is_read = trunk is not None and 2 * sum(own is not None for own in trunk) > len(texts)
    settings = (
        replace(budget.settings, states="top" if alone and encoder.depths.top else "trunk")
        if is_read
        else budget.settings
    )
    settings = replace(
        settings, lift=1 + (settings.lift - 1) * min(int(labelled.sum()) / config.lifting_labels, 1)
    )
    shuffled = [texts[row] for row in order], trunk and [trunk[row] for row in order]
    soft = pretrained_modules(rules, proven, encoder, *shuffled, settings, config, rng).with_phrases(phrases)
    yield 0.3

    teaches = (labelled | known.any(1)) & ~(is_calibrating & alone)
    teaching = order[teaches[order]]
    teaching = teaching[np.argsort(~labelled[teaching], kind="stable")][: budget.texts]
    teaching = teaching[: _count_within([texts[row] for row in teaching], budget.characters)]
    rows = rng.permutation(np.union1d(teaching, calibrating))
    folds = [rows[~is_calibrating[rows]], rows[is_calibrating[rows]]] if alone else np.array_split(rows, 2)
    executor, everything = soft.bind(rules, neural), np.ones(known.shape, dtype=bool)
    batches: list[list[Batch]] = [[], []]
    for own, fold in zip(batches, folds, strict=True):
        for start in range(0, len(fold), config.batch):
            chosen = fold[start : start + config.batch]
            if episodes := executor.episodes(chosen, texts, firings, everything, trunk):
                own.append(Batch.of(episodes, known, labelled))
                if not is_calibrating[chosen].any():
                    episodes.paths.clear()  # Millions of matches would slow the garbage collector.
            yield 0.3 + 0.2 * sum(map(len, batches)) / (len(rows) / config.batch + 2)

    asked = precision or config.usual_precision
    # The last label accepted may be less sure than the average, so the cost is below the odds themselves.
    cost = (asked / max(1 - asked, 0.01)) ** budget.caution
    found, rewards = SoftMatches.empty(known.shape), np.zeros(3)

    def tune(own: SoftMatcher, training: list[Batch], held_out: list[Batch]) -> Work[None]:
        rewards[0] += reward(own, held_out, cost)
        for number, (loss, schedule) in enumerate(
            [(likelihood_loss, budget.warm_up), (reinforce_loss, budget.reinforce)], 1
        ):
            yield from part(train(own, training, loss, cost, schedule, rng), (number - 1) / 2, number / 2)
            rewards[number] += reward(own, held_out, cost)
        for batch in held_out:
            if batch.episodes.paths:
                batch.episodes.judge(own, found)

    if alone:
        yield from part(tune(soft, *batches), 0.5, 1)
    else:
        # Each half is judged by a copy that trained on the other.
        for half in (0, 1):
            copied = replace(soft, modules=copy.deepcopy(soft.modules))
            yield from part(tune(copied, batches[half], batches[1 - half]), (4 + half) / 8, (5 + half) / 8)
        yield from part(tune(soft, batches[0] + batches[1], []), 0.75, 1)
    before, warmed, reinforced = rewards / max(len(folds[1]) if alone else len(rows), 1)
    report = f"Held-out reward: pretrained {before:.3f}, warm-up {warmed:.3f}, REINFORCE {reinforced:.3f}"
    return FittedModules(soft, found.select(calibrating), report)


def _known(
    rules: Sequence[Rule],
    firings: Sequence[Firings],
    truth: np.ndarray,
    labelled: np.ndarray,
    is_calibrating: np.ndarray,
) -> tuple[np.ndarray, list[Rule]]:
    """Each text's labels, or else its hits, and the rules with a hit that no training label contradicts."""
    columns = {label: column for column, label in enumerate(dict.fromkeys(rule.label for rule in rules))}
    known, proven = (truth > 0) & labelled[:, None], set()
    for row, firing in enumerate(firings):
        for rule in firing.fired:
            known[row, columns[rules[rule].label]] |= not labelled[row]
            if known[row, columns[rules[rule].label]] or is_calibrating[row]:
                proven.add(rule)
    return known, [rules[index] for index in sorted(proven)]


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
        return texts[: _count_within(texts, characters)]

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


def _count_within(texts: Sequence[str], characters: int) -> int:
    """How many of the first texts hold about so many characters."""
    return int(np.cumsum([len(text) for text in texts]).searchsorted(characters)) + 1
