"""The modules' stages: pretraining, and fine-tuning with and without a student beside them."""

import copy
from collections.abc import Iterator

import numpy as np
import torch

from nre.model.soft_matching import leading, match_softly
from nre.model.teacher import Signals
from nre.modules.executor import Executor, Modules
from nre.student.focus import focus
from nre.student.views import NgramView
from nre.text.words import words_of
from nre.training.calibration import USUAL_PRECISION
from nre.training.modules.episodes import Episodes, Question, collect
from nre.training.modules.finetuning import FineTuner
from nre.training.modules.pretraining import pretrain_modules
from nre.training.stages import Result, Work
from nre.training.workspace import Workspace, chunks

PRETRAINING_CHARACTERS = 30_000
CHARACTERS_BESIDE_STUDENT = 200_000
LABELS_TRIED = 3
TRAINING_FLOOR = -12.0
TEXTS_BESIDE_STUDENT, TEXTS_ALONE = 1000, 5000


def pretrain(work: Workspace, rng: np.random.Generator) -> Work[Result]:
    network, rows = work.network, _first_characters(work, rng.permutation(work.rows), PRETRAINING_CHARACTERS)
    words = [
        word for row in rows for word in words_of(network.encoder.markers.lift(work.corpus.texts[row])[0])
    ]
    network.words.adapt(network.encoder, words[:: len(words) // 1000 + 1])
    readings = network.readings(work.for_modules(rows))
    yield 0.5
    pretrain_modules(network.general, readings, network.look_up, int(rng.integers(2**32)))
    network.tuned.load_state_dict(network.general.state_dict())
    return {}


def finetune_beside_student(work: Workspace, scores: np.ndarray, rng: np.random.Generator) -> Work[Result]:
    """Two copies train on a half each and check on the other, so that calibration sees unbiased truths.

    The result holds the copies' weights, and each stage's held-out score.
    """
    corpus, general = work.corpus, work.network.general
    rows = _first_characters(work, _known_rows(work, rng)[:TEXTS_BESIDE_STUDENT], CHARACTERS_BESIDE_STUDENT)
    episodes = yield from _episodes(work, general, rows, scores, None)
    result: Result = {}
    progress = []
    for half in (0, 1):
        modules = copy.deepcopy(general)
        others = np.flatnonzero(rows % 2 != half)
        checking = others[corpus.labelled[rows[others]]] if corpus.is_measured else others
        own = np.flatnonzero(rows % 2 == half)
        if len(own) and len(checking):
            progress.append(_tune(work, modules, episodes, own, checking, rng))
        result |= {f"{half}.{name}": x.numpy() for name, x in modules.state_dict().items()}
    halves = [half_modules(work, result, half).state_dict() for half in (0, 1)]
    work.network.tuned.load_state_dict({name: (halves[0][name] + halves[1][name]) / 2 for name in halves[0]})
    return result | {"progress": np.mean(progress or [[0, 0, 0]], axis=0)}


def half_modules(work: Workspace, result: Result, half: int) -> Modules:
    """The copy that trained on the rows whose number has this parity."""
    modules = copy.deepcopy(work.network.general)
    modules.load_state_dict(
        {name: torch.from_numpy(result[f"{half}.{name}"]) for name in modules.state_dict()}
    )
    return modules


def finetune_alone(work: Workspace, held_out: np.ndarray, rng: np.random.Generator) -> Work[Result]:
    """Two searches: better weights find better matches to learn from."""
    known = _known_rows(work, rng)
    training = known[~np.isin(known, held_out)][:TEXTS_ALONE]
    progress = []
    for count in (len(training) // 3 + 1, len(training)):
        rows = np.concatenate([training[:count], held_out])
        sentences = np.zeros_like(work.corpus.truth)
        if work.tuner:
            sentences[rows] = work.encoder_scores(rows)
        # Without a reader of sentences, each text tries some labels at random.
        scores = sentences if work.tuner else rng.random(sentences.shape)
        modules = work.network.tuned
        episodes = yield from _episodes(work, modules, rows, scores, sentences if work.tuner else None)
        places = np.arange(len(rows))
        progress.append(_tune(work, modules, episodes, places[:count], places[count:], rng))
    return {"progress": np.array([progress[0][0], *progress[1][1:]])}


def soft_signals(
    work: Workspace,
    modules: Modules,
    rows: np.ndarray,
    signals: Signals,
    wanted: np.ndarray,
    sentences: np.ndarray | None = None,
    view: NgramView | None = None,
) -> None:
    """Write the trees' truths into `signals`, whose texts are these `rows` of the corpus."""
    executor = Executor(work.soft_rules, modules, work.network.look_up, work.options.neural)
    for places in chunks(np.flatnonzero(wanted.any(1))):
        own, said = signals.select(places), None if sentences is None else sentences[places]
        encoded = work.for_modules(rows[places])
        if view:
            ngrams = [work.ngrams[row] for row in rows[places]]
            encoded = focus(encoded, ngrams, view, wanted[places], np.arange(wanted.shape[1]))
        match_softly(executor, work.network, encoded, own, wanted[places], said)
        for kind in ("soft", "contrary"):
            signals.truths[kind][places] = own.truths[kind]


def _first_characters(work: Workspace, rows: np.ndarray, count: int) -> np.ndarray:
    """The first rows, as far as they hold about `count` characters."""
    return rows[: max(np.cumsum([len(work.corpus.texts[row]) for row in rows]).searchsorted(count), 10)]


def _known_rows(work: Workspace, rng: np.random.Generator) -> np.ndarray:
    """The labelled texts, then the hits."""
    labelled, hit = work.corpus.labelled, work.corpus.signals.hits.any(1)
    return np.concatenate([rng.permutation(work.rows[mask]) for mask in (labelled, hit & ~labelled)])


def _episodes(
    work: Workspace, modules: Modules, rows: np.ndarray, scores: np.ndarray, sentences: np.ndarray | None
) -> Work[Episodes]:
    """Each text tries its own labels and those that `scores` finds likeliest."""
    corpus, network = work.corpus, work.network
    executor = Executor(work.soft_rules, modules, network.look_up, work.options.neural, floor=TRAINING_FLOOR)
    known = corpus.known > 0
    tried = leading(scores + 1e3 * known, LABELS_TRIED) & ~corpus.signals.vetoed

    def questions() -> Iterator[Question]:
        for part in chunks(rows):
            for row, reading in zip(part, network.readings(work.for_modules(part)), strict=True):
                firing = corpus.signals.firings[row]
                labels = {
                    corpus.matcher.labels[x]: (
                        known[row, x],
                        None if sentences is None else sentences[row, x],
                    )
                    for x in np.flatnonzero(tried[row])
                }
                # Modules learn nothing from finding the very rule that made a text's label.
                is_given = network.has_student or not corpus.labelled[row]
                yield Question(reading, labels, firing.vetoed + firing.fired * is_given)

    yield 0.1
    return collect(executor, questions(), LABELS_TRIED)


def _tune(
    work: Workspace,
    modules: Modules,
    episodes: Episodes,
    rows: np.ndarray,
    held_out: np.ndarray,
    rng: np.random.Generator,
) -> list[float]:
    """The held-out score before, after the warm-up and after REINFORCE."""
    tuner = FineTuner(episodes, rows, held_out, work.options.precision or USUAL_PRECISION, rng)
    anchor = work.network.general
    return [tuner.score(modules), tuner.warm_up(modules, anchor), tuner.reinforce(modules, anchor)]
