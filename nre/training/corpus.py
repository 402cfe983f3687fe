"""The texts of one fit: what the rules and the labels say about each, and the part that each plays."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np

from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.model.signals import RuleSignals
from nre.records import LabelledText
from nre.text.markers import Markers
from nre.text.passages import Layout
from nre.text.spelling import fold
from nre.training.config import CorpusConfig
from nre.training.duplicates import merge_labelled, near_duplicates, wording
from nre.training.sample import why_unfair

log = logging.getLogger(__name__)

# About as true of Chinese as of English.
BYTES_A_TOKEN = 4.3


@dataclass(frozen=True)
class Corpus:
    """Distinct texts in one spelling, the labelled ones first. Only those have a `truth`.

    `calibrating` are the rows that set the threshold: a fair sample of labelled texts, if there is one.
    Texts of one `groups` number are left out together, and
    no student trains on the unlabelled `reference` rows. `tokens` is the mean length of what the student
    reads, and the encoder does not read a corpus that `is_long`.
    """

    texts: list[str]
    matcher: Matcher
    layout: Layout
    tokens: float
    is_long: bool
    signals: RuleSignals
    truth: np.ndarray
    labelled: np.ndarray
    pinned: np.ndarray
    random: np.ndarray
    calibrating: np.ndarray
    groups: np.ndarray
    reference: np.ndarray
    notes: list[str]

    @property
    def is_measured(self) -> bool:
        return len(self.calibrating) > 0

    @property
    def known(self) -> np.ndarray:
        """[texts, labels]: the true labels where there are any, and the rules' hits elsewhere."""
        return np.where(self.labelled[:, None], self.truth, self.signals.hits)

    def is_rare(self, config: CorpusConfig) -> np.ndarray:
        """[labels]: whether there are too few examples for a student to learn."""
        return self.known.sum(0) < config.rare_label

    def held_out(self, fold: int, folds: int) -> np.ndarray:
        """The calibrating rows that a fold will score."""
        return self.calibrating[fold::folds]

    def training_mask(self, fold: int, folds: int) -> np.ndarray:
        """The texts that a fold's student may learn from."""
        allowed = ~np.isin(self.groups, self.groups[self.held_out(fold, folds)])
        allowed[self.reference] = False
        return allowed


def gather(
    matcher: Matcher,
    texts: Sequence[str],
    labelled: Sequence[LabelledText],
    pinned: Sequence[LabelledText],
    *,
    single_label: bool,
    config: CorpusConfig,
    rng: np.random.Generator,
) -> Corpus:
    matcher = matcher.respelled(fold)
    known, pins, others, notes = _distinct(texts, labelled, pinned, rng)
    total = len(known) + len(others)
    if not total:
        raise NreError("There are no texts to fit on: every one is empty.")
    layout, tokens = _shape([*(item.text for item in known), *others][:: total // 2000 + 1], config)
    is_long = tokens > config.long_text_tokens
    most = config.most_texts if is_long else min(config.most_texts, int(config.most_tokens / (tokens + 2)))
    known = known[: pins + 3 * most]
    sampled = others[: max(most - len(known), most // 2)]
    kept = (
        [item.text for item in known] + sampled + _rare_hits(matcher, others, len(sampled), config.hits_kept)
    )
    if len(kept) < total:
        notes.append(f"The texts are a sample of the {total:,} distinct ones given.")

    signals = RuleSignals.of(matcher, matcher.run(kept, single_label=single_label), single_label=single_label)
    truth, rows = np.zeros_like(signals.hits), np.arange(len(kept))
    truth[: len(known)] = np.reshape(
        [[x in item.labels for x in matcher.labels] for item in known], (-1, truth.shape[1])
    )
    unlabelled, random = rows[len(known) :][: len(sampled)], np.flatnonzero([item.random for item in known])
    is_measured = len(random) >= config.least_labelled
    if is_measured and (
        reason := why_unfair(signals.hits[random], truth[random], signals.hits[unlabelled], matcher.labels)
    ):
        is_measured = False
        notes.append(
            f"The labelled texts are not a fair sample: {reason}. They can teach the model, but not measure "
            "it. That needs texts drawn at random, with - for those that have no label."
        )

    reference = unlabelled[::-1][: min(int(config.reference_share * len(unlabelled)), config.most_reference)]
    calibrating, groups = random[: config.most_calibrating * is_measured], rows.copy()
    if is_measured:
        groups[: len(known)] = near_duplicates(
            kept[: len(known)], calibrating[-1] + 1, layout.markers, config.near_duplicate
        )
        # One text stands for its group, and a pinned case is never left out.
        calibrating = np.sort(calibrating[np.unique(groups[calibrating], return_index=True)[1]])
        calibrating = calibrating[~np.isin(groups[calibrating], groups[:pins])]
        if len(calibrating) < config.least_labelled or truth[calibrating].sum() < 3:
            calibrating = calibrating[:0]
    is_labelled, is_pinned = rows < len(known), rows < pins
    return Corpus(
        kept,
        matcher,
        layout,
        tokens,
        is_long,
        signals,
        truth,
        is_labelled,
        is_pinned,
        np.isin(rows, random),
        calibrating,
        groups,
        reference,
        notes,
    )


def _distinct(
    texts: Sequence[str],
    labelled: Sequence[LabelledText],
    pinned: Sequence[LabelledText],
    rng: np.random.Generator,
) -> tuple[list[LabelledText], int, list[str], list[str]]:
    """In random order: the labelled texts, how many pinned ones lead them, and the others. Then notes."""
    pins = {
        wording(fold(x.text)): LabelledText(fold(x.text), x.labels, random=False)
        for x in pinned
        if x.text.strip()
    }
    merged, conflicts = merge_labelled([replace(x, text=fold(x.text)) for x in labelled if x.text.strip()])
    known = pins | {
        key: merged[row]
        for row in rng.permutation(len(merged))
        if (key := wording(merged[row].text)) not in pins
    }
    distinct = {wording(text): text for text in map(fold, reversed([*texts, *conflicts])) if text.strip()}
    others = [text for key, text in distinct.items() if key not in known]
    notes = []
    if conflicts:
        shown = "; ".join(repr(text[:40]) for text in conflicts[:5])
        log.warning("These texts have conflicting labels: %s%s", shown, "; ..." * (len(conflicts) > 5))
        notes.append(
            f"{len(conflicts):,} texts have conflicting labels. The majority counts, and a tie as unknown."
        )
    return list(known.values()), len(pins), [others[row] for row in rng.permutation(len(others))], notes


def _shape(sample: Sequence[str], config: CorpusConfig) -> tuple[Layout, float]:
    markers, usual = Markers.discover(sample), max(int(median(map(len, sample))), config.least_usual_length)
    layout = Layout(markers, usual, config.reach, config.focus if markers.required else 0)
    read = (text[slice(*layout.passages(text)[0])].encode(errors="replace") for text in sample)
    # One huge text must not make a corpus long.
    return layout, fmean(min(len(own) / BYTES_A_TOKEN, 10 * config.long_text_tokens) for own in read)


def _rare_hits(matcher: Matcher, texts: list[str], sampled: int, count: int) -> list[str]:
    """The texts beyond the sample that bring a label up to `count` hits."""
    if sampled == len(texts):
        return []
    hits = RuleSignals.of(matcher, matcher.run(texts), single_label=False).hits
    return [texts[row] for row in np.flatnonzero((hits & (hits.cumsum(0) <= count)).any(1)) if row >= sampled]
