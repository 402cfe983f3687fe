"""The modules' part of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nre.encoder.transformer import Encoder
from nre.encoder.word_vectors import WordVectors
from nre.exact.matcher import Firings
from nre.modules.book import Entry
from nre.modules.executor import Modules
from nre.modules.soft import SoftMatcher, SoftMatches, Trunk
from nre.parser.rules import Rule
from nre.text.words import words_of
from nre.training.modules.pretraining import pretrain_modules
from nre.training.stages import Work


@dataclass(frozen=True)
class ModulesConfig:
    pretraining_texts: int = 200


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
    sample = [texts[row][:300] for row in rng.permutation(len(texts))[: config.pretraining_texts]]
    soft = SoftMatcher(
        encoder, WordVectors(encoder.width).to(encoder.device), Modules(encoder.width), tuple(phrases)
    )
    soft.words.adapt(
        encoder, [word for text in sample for word in words_of(encoder.markers.lift(text)[0])][:1000]
    )
    readings = [soft.reading(text, None) for text in sample]
    pretrain_modules(
        soft.modules, readings, lambda x: soft.words.look_up(encoder, x), int(rng.integers(2**32))
    )
    yield 0.5
    held_out = soft.bind(rules, neural).match(
        [texts[row] for row in calibrating],
        [firings[row] for row in calibrating],
        np.ones((len(calibrating), truth.shape[1]), dtype=bool),
        trunk and [trunk[row] for row in calibrating],
    )
    return FittedModules(soft, held_out, "")
