"""What a fit will do and why, chosen once from the data's shape."""

from __future__ import annotations

from dataclasses import dataclass

from nre.encoder.transformer import Depths
from nre.text.words import HAN
from nre.training.config import MixtureConfig, TrainConfig, TuningConfig
from nre.training.corpus import Corpus
from nre.training.options import FitOptions


@dataclass(frozen=True)
class FitPlan:
    """`views` are those of the student that is shipped. The steps are those of each fold.

    `weights` are the student's before labels move them. The folds leave out `calibrating` labelled texts
    between them.
    """

    encoder: str | None
    depths: Depths
    views: tuple[str, ...]
    ngram_share: float
    weights: dict[str, float]
    folds: int
    calibrating: int
    head_steps: int
    tuning_steps: int
    reasons: tuple[str, ...]

    def __str__(self) -> str:
        return "\n".join(["Plan:", *(f"  {reason}" for reason in self.reasons)])


def plan_fit(
    corpus: Corpus, encoder: str | None, layer_count: int, options: FitOptions, config: TrainConfig
) -> FitPlan:
    tuning, heads, tags = config.tuning, config.heads, corpus.layout.markers.tags
    labelled, reads_texts = int(corpus.labelled.sum()), not corpus.is_long
    used = min(layer_count, tuning.marked_depth) if tags else layer_count
    trunk = max(used - (tuning.marked_layers if tags else tuning.layers), 0)
    sample = corpus.texts[:: len(corpus.texts) // 300 + 1]
    # Chinese characters say little alone, so the modules read each word through all the layers.
    is_chinese = sum(bool(HAN.search(text)) for text in sample) > len(sample) / 10
    top, word_top = (used - trunk) * reads_texts, (layer_count - trunk) * (is_chinese and not options.fast)
    depths = Depths(trunk, top, word_top) if top or word_top else Depths()

    second = ("vectors",) if options.fast else ("encoder",)
    views = () if options.student == "none" else ("ngrams", *second * reads_texts)
    tuning_steps = _tuning_steps(corpus, heads.folds, tuning) if top and views else 0
    beside = config.distillation.ngram_share if tuning_steps else config.distillation.untuned_ngram_share
    share = beside if reads_texts else 1.0
    weights = dict(zip(views, (share, 1 - share), strict=False))
    if views:
        # A softmax already makes labels compete. Without one, labels may show how much a rival should count.
        weights |= {} if options.single_label else {"rival": 0.0}
        weights |= _mixture_weights(corpus, bool(tuning_steps), options.single_label, config.mixture)
    head_steps = max(heads.steps, int(heads.epochs * labelled / heads.batch))
    folds, count = heads.folds, len(corpus.calibrating)
    if top and not views:
        # Modules that tune the encoder are too slow to cross-fit, so they leave some labels out for good.
        folds, count = 1, min(count, max(labelled // 4, 10), config.modules.most_held_out)

    read = (
        f"the stretch around {', '.join(f'<{x}>' for x in tags)}"
        if corpus.layout.markers.required
        else "a text"
    )
    how = f"{encoder} reads it" if reads_texts else "the encoder reads no whole text"
    reasons = [f"On average {read} has {corpus.tokens:.0f} tokens, so {how}."]
    if views:
        layers = f"{'adapters on ' * tuning.adapters}{top} of {used} layers"
        tuned = f", and tunes {layers} for {tuning_steps} steps" if tuning_steps else ""
        reasons.append(
            f"The student reads {' and '.join(views)}{', with naive Bayes' * ('which' in weights)}. "
            f"Each of {folds} folds trains for {head_steps} steps{tuned}."
        )
    else:
        reasons.append("There is no student, so the modules decide alone.")
    reasons.append(
        f"{count:,} labelled texts set the thresholds."
        if count
        else "No fair sample of labels sets the threshold."
    )
    return FitPlan(
        encoder, depths, views, share, weights, folds, count, head_steps, tuning_steps, tuple(reasons)
    )


def _mixture_weights(
    corpus: Corpus, is_tuned: bool, single_label: bool, config: MixtureConfig
) -> dict[str, float]:
    if corpus.layout.markers.required:
        return {}  # A relation does not choose the words around it.
    hits = corpus.signals.hits.sum(1)
    is_exclusive = bool((hits > 1).sum() < config.most_overlap * (hits > 0).sum())
    which = (config.tuned_weight if is_tuned else config.weight) * (1 if single_label else is_exclusive / 2)
    which *= min(float(corpus.known.sum(0).mean()) / config.enough_examples, 1)
    if corpus.is_measured:
        return {"which": which, "any": 0.0}
    return {"which": which} if which else {}


def _tuning_steps(corpus: Corpus, folds: int, tuning: TuningConfig) -> int:
    length, labelled = corpus.tokens + 2, tuning.epochs * corpus.labelled.sum()
    most = min(tuning.most_epochs * len(corpus.texts), tuning.most_tokens / length)
    affordable = min(tuning.tokens / folds / length + labelled, most)
    if affordable < tuning.least_texts and not corpus.layout.markers.tags:
        return 0
    return int(min(tuning.texts / folds + labelled, affordable) / tuning.batch)
