"""Every tuned number of a fit, by stage. One set serves all data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from nre.modules.settings import Settings
from nre.training.modules.finetuning import Rates


@dataclass(frozen=True)
class CorpusConfig:
    most_texts: int = 12_000  # beyond this, unlabelled texts are sampled
    most_tokens: int = 400_000  # the same, where the encoder reads the texts
    hits_kept: int = 100  # a sample keeps this many hits of each label
    long_text_tokens: int = 100  # texts that average more are not read by the encoder
    least_usual_length: int = 60  # in characters; no passage is cut shorter
    reach: int = 4  # words that are read before the first marker and after the last
    focus: int = 4  # units from a marked span at which an n-gram counts half
    least_labelled: int = 20  # random labels that can measure anything
    least_hits: int = 30  # hits that can teach without labels
    most_calibrating: int = 3000  # texts that are cross-fitted to set the threshold
    reference_share: float = 0.1  # of the texts, kept from every student to compare them on
    most_reference: int = 600
    near_duplicate: float = 0.9  # the cosine from which two texts stay in one fold
    rare_label: int = 15  # with fewer examples, a label's hits and sure soft matches stand


@dataclass(frozen=True)
class Budget:
    settings: Settings
    texts: int  # fine-tuned on, the labelled ones first
    characters: int  # the most that they may hold
    warm_up: Rates
    reinforce: Rates
    caution: float = 0.5  # a wrong label costs the odds of the precision asked for, to this power


@dataclass(frozen=True)
class ModulesConfig:
    beside_student: Budget = field(
        default=Budget(
            Settings(lift=5.0, cited=-1.0), 3000, 500_000, Rates(4, 0.003, 0.1), Rates(1, 0.0005, 0.015)
        )
    )
    # With no student to find the rest, the search is wide and the trained layers do the choosing.
    alone: Budget = field(
        default=Budget(
            Settings(floor=-4.5, book_floor=-7.0, path_floor=-8.2, lift=20.0, rules_tried=12),
            8000,
            3_000_000,
            Rates(7, 0.002, 0.1, 4e-4),
            Rates(0.5, 0.0005, 0.015, 2e-5),
            caution=0.2,
        )
    )
    most_held_out: int = 1000  # of the labels, which modules that tune the encoder never train on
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
class ExpectationConfig:
    rule_precision: float = 0.93  # assumed of a rule until labels say otherwise
    rule_recall: float = 0.55  # assumed of a label's rules until labels say otherwise
    rule_prior_texts: float = 4.0  # labelled hits at which a rule's own record counts half
    share_prior_texts: float = 2.0  # the same for the share of unmatched texts that have a label
    usual_confidence: float = 2.0  # a rule's λ at the start
    rule_slack: float = 0.05  # lets a rule's confidence stay near the usual one
    silence_slack: float = 0.3  # lets a label's silence count like the others'


@dataclass(frozen=True)
class DistillationConfig:
    imitation_limit: float = 0.25  # Hu's π0
    imitation_decay: float = 0.9  # Hu's α, for each step
    refit_every: int = 10  # steps between fits of the teacher's confidences
    hit_weight: float = 3.0  # how much more often a hit is drawn than an unmatched text
    pinned_weight: float = 4.0  # how much more often a pinned case is drawn than another label
    ngram_share: float = 0.35  # of the student's logits, beside another view
    untuned_ngram_share: float = 0.5  # the same, where the encoder stays as it was


@dataclass(frozen=True)
class HeadsConfig:
    folds: int = 3
    steps: int = 120
    epochs: float = 40.0  # over the labelled texts, where that is more
    batch: int = 256
    label_share: float = 0.3  # of a batch, at least
    ngram_rate: float = 0.07
    pooled_rate: float = 0.03
    hidden_rate: float = 0.003
    ngram_dropout: float = 0.5
    pooled_dropout: float = 0.3
    least_pace: float = 0.3  # of the rate, for an n-gram that says nothing about a label
    pace_gain: float = 0.6  # more for each unit of its log-count ratio
    pace_against: float = 0.5  # the share of that where the ratio speaks against the label
    pace_prior_texts: float = 5.0  # texts at which an n-gram's own counts weigh half
    ridge_weight: float = 7.0  # in log-odds, for a ridge regression's difference of 1
    ridge_examples: tuple[int, int] = (3, 9)  # of the usual label, between which that weight sets in
    noisy_ridge_weight: float = 5.0  # the least weight beside noisy rules,
    noisy_precisions: tuple[float, float] = (0.65, 0.8)  # which fades between these precisions of theirs
    ridge_penalty: float = 0.5  # times the features' mean squared length
    # It counts during training between the middle two numbers of labels, and not beyond the outer two.
    steering_labels: tuple[int, ...] = (50, 100, 150, 450)
    hidden: int = 96  # units of the word vectors' net, for each fold
    vector_width: int = 192
    vector_words: int = 40_000  # the tokenizer's own words that get a vector


@dataclass(frozen=True)
class MixtureConfig:
    weight: float = 0.5  # of its choice between labels, where a text has one
    tuned_weight: float = 0.1  # the same beside a tuned encoder, which chooses better than any n-grams
    most_overlap: float = 0.1  # several labels a text halve those, and zero them from this share of hits
    enough_examples: int = 30  # of the average label; with fewer it weighs less, in proportion
    rounds: int = 4  # of EM
    label_weight: float = 4.0  # how many unlabelled texts a labelled one counts for
    smoothing: float = 0.3  # of an n-gram's share in all texts, added to its share in a class
    topics: int = 40  # for texts without a label; only labels can show what they are worth
    topic_rounds: int = 6  # of k-means


@dataclass(frozen=True)
class TuningConfig:
    layers: int = 2  # at the top of the encoder
    marked_layers: int = 3  # the same with markers, which only the tuned layers see
    marked_depth: int = 6  # higher layers sum up the topic, and forget how marked parts stand to each other
    texts: int = 7200  # drawn for all folds together, beside the labels' epochs
    tokens: int = 90_000  # the most that those texts may hold
    gap_power: float = 0.7  # a text is drawn in proportion to this power of its gap to the teacher,
    least_gap: float = 0.1  # plus this share of the mean gap
    epochs: float = 3.0  # over the labelled texts
    most_epochs: float = 6.0  # over a small corpus
    most_tokens: int = 600_000  # for each fold
    least_texts: int = 1600  # where a fold can afford fewer, only markers are worth tuning for
    batch: int = 32
    label_share: float = 0.35
    adapters: bool = True  # in place of the layers' own weights, at half the cost
    rate: float = 6e-4
    head_rate: float = 1e-2
    role_rate: float = 1e-2
    head_start: float = 0.5  # the frozen head is scaled by this, so that the layers have something to learn
    token_dropout: float = 0.1
    sharpness: float = 2.0  # layers learn more from a firm answer
    memory: float = 0.5  # how much of its earlier opinion of a text the teacher keeps


@dataclass(frozen=True)
class DoubtConfig:
    short_quantile: float = 0.03  # a label's examples below this are unusually short
    brevity_cost: float = 0.65  # in log-odds
    denial_cost: float = 12.0  # in log-odds
    usual_denial: float = 0.15  # where this share of a label's examples is negated, negation costs nothing


@dataclass(frozen=True)
class CombinationConfig:
    """Each pair is a weight's value before labels, and how far they may easily move it."""

    confidences: Mapping[str, tuple[float, float]] = field(
        default_factory=lambda: {
            "exact": (1.5, 1.5),
            "soft": (1.0, 0.7),
            "contrary": (3.0, 1.5),
            "rival_rule": (0.5, 0.7),
            "rival_tree": (0.5, 1.5),
        }
    )
    scale: tuple[float, float] = (1.2, 0.5)  # dropout and a short run leave the student too unsure
    bias: tuple[float, float] = (0.0, 2.0)
    rarity: tuple[float, float] = (0.25, 0.2)  # more bias, for each log of how much rarer a label is
    view: tuple[float, float] = (0.0, 0.2)
    label_bias: tuple[float, float] = (0.0, 0.5)
    rule: tuple[float, float] = (0.0, 0.7)
    ruled_out: float = -2.0  # a label that doubt has lowered by more is left out of the fit


@dataclass(frozen=True)
class CalibrationConfig:
    precision: float = 0.9  # what a fit without labels takes the regexes' to be
    hope: float = 0.97  # the chance that the rules are precise; else any precision is as likely as another
    hoped_precision: float = 0.95  # of precise rules
    hoped_hits: float = 12.0  # how many labelled hits that figure counts for
    label_prior_hits: float = 8.0  # labelled hits at which a label's own record counts half
    score_prior_texts: int = 250  # labelled texts that the scores, as probabilities, count for
    most_target: float = 0.97
    least_threshold: float = 0.1  # spare precision is not spent on labels less likely than this,
    least_single_threshold: float = 0.25  # or this, where a text has one label and every text a best guess,
    widest_gap: float = 0.5  # or this much less likely than the target,
    gap_labels: int = 1000  # a gap that widens beyond so many labels, which leave no doubt that it is spare
    label_slack: float = 0.06  # how far one label may fall below its regexes or the target
    holding_gain: float = 0.03  # hits stand against the model only for this much more recall
    least_held_precision: float = 0.8  # hits that the student doubts stand only if they are so often right
    most_gain: float = 2.0  # without labels, labels given for each hit
    enough_examples: int = 40  # without labels, a label with fewer needs a higher score:
    scarcity_margin: float = 0.6  # so much in log-odds, times the log of how many times fewer
    interval_inflation: float = 1.5  # the variance that the folds' difference from the model adds


@dataclass(frozen=True)
class UnmeasuredConfig:
    """What takes the place of the numbers above where there is no fair sample of labels."""

    folds: int = 2  # nothing is left out of these, and their mean is steadier than one
    hit_weight: float = 5.0  # the hits are all there is
    silence_slack: float = 0.7  # a label's own share is only a guess
    sharpness: float = 1.6  # nothing corrects a firm mistake
    marked_ngram_share: float = 0.2  # n-grams say less about marked parts, and no label can show that


@dataclass(frozen=True)
class ManyLabelsConfig:
    """What takes their place from so many `labels` on, which can teach a larger student."""

    labels: int = 2000
    reach: int = 6
    layers: int = 3
    adapters: bool = False


@dataclass(frozen=True)
class TrainConfig:
    corpus: CorpusConfig = field(default_factory=CorpusConfig)
    modules: ModulesConfig = field(default_factory=ModulesConfig)
    expectations: ExpectationConfig = field(default_factory=ExpectationConfig)
    distillation: DistillationConfig = field(default_factory=DistillationConfig)
    heads: HeadsConfig = field(default_factory=HeadsConfig)
    mixture: MixtureConfig = field(default_factory=MixtureConfig)
    tuning: TuningConfig = field(default_factory=TuningConfig)
    doubt: DoubtConfig = field(default_factory=DoubtConfig)
    combination: CombinationConfig = field(default_factory=CombinationConfig)
    calibration: CalibrationConfig = field(default_factory=CalibrationConfig)
    unmeasured: UnmeasuredConfig = field(default_factory=UnmeasuredConfig)
    many_labels: ManyLabelsConfig = field(default_factory=ManyLabelsConfig)

    def with_many_labels(self) -> TrainConfig:
        own = self.many_labels
        return replace(
            self,
            corpus=replace(self.corpus, reach=own.reach),
            tuning=replace(self.tuning, layers=own.layers, adapters=own.adapters),
        )

    def without_labels(self, *, has_markers: bool) -> TrainConfig:
        own = self.unmeasured
        share = own.marked_ngram_share if has_markers else self.distillation.ngram_share
        return replace(
            self,
            expectations=replace(self.expectations, silence_slack=own.silence_slack),
            distillation=replace(self.distillation, hit_weight=own.hit_weight, ngram_share=share),
            heads=replace(self.heads, folds=own.folds),
            tuning=replace(self.tuning, sharpness=own.sharpness),
        )
