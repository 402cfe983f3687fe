"""A whole fit, from rules and texts to a calibrated model."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from torch import nn

from nre.data.unmarked import MarkerCheck
from nre.encoder.device import choose_device, deterministic, enough_memory
from nre.encoder.pretrained import Pretrained, default_encoder
from nre.encoder.transformer import Encoder
from nre.exact.matcher import Matcher
from nre.model.engine import soft_rules, truth_logits
from nre.model.learned import Decision, Learned
from nre.model.model import Model
from nre.model.origin import record_origin
from nre.model.signals import RuleSignals
from nre.model.summary import Summary
from nre.modules.book import Entry
from nre.modules.soft import Executor, SoftMatcher
from nre.parser.rules import Rule, rules_to_document
from nre.records import LabelledText
from nre.student.threads import small_matrices
from nre.training.calibration import Calibration, calibrate
from nre.training.config import TrainConfig
from nre.training.corpus import Corpus, gather
from nre.training.modules.examples import Examples
from nre.training.modules.fit import fit_modules
from nre.training.options import FitOptions
from nre.training.parser.stage import fit_parser
from nre.training.pinned import correct_pinned, require_pinned
from nre.training.plan import FitPlan, plan_fit
from nre.training.stages import Result, Stages, Work
from nre.training.student.folds import Distilled, Scores, distil
from nre.training.student.training_set import TrainingSet, read_corpus
from nre.training.teacher_fitting import Scored

TOO_LITTLE = (
    "That is too little to learn from, so the model gives the regexes' labels. "
    "It needs {0.least_hits} texts that a rule hits, or a fair sample of {0.least_labelled} labelled ones."
)


@small_matrices()
def fit_model(
    rules: Sequence[Rule],
    texts: Sequence[str],
    labelled: Sequence[LabelledText] = (),
    options: FitOptions | None = None,
    *,
    pinned: Sequence[LabelledText] = (),
    phrases: Sequence[Entry] = (),
    config: TrainConfig | None = None,
    checkpoints: Path | None = None,
    progress: bool = False,
) -> Model:
    """Finished stages are saved in `checkpoints`, and a fit of the same inputs resumes from them."""
    matcher, options, config = Matcher(rules), options or FitOptions(), config or TrainConfig()
    options = replace(options, single_label=options.single_label or matcher.first_match)
    inputs = rules_to_document(rules), texts, labelled, options, pinned, phrases, config
    stages = Stages(inputs, options.seed, checkpoints, progress=progress)
    if len(labelled) >= config.many_labels.labels:
        config = config.with_many_labels()
    corpus = gather(
        matcher,
        texts,
        labelled,
        pinned,
        single_label=options.single_label,
        config=config.corpus,
        rng=stages.rng("corpus"),
    )
    if not corpus.is_measured:
        config = config.without_labels(has_markers=bool(corpus.layout.markers.tags))
    summary = Summary(
        len(corpus.texts),
        int(corpus.labelled.sum()),
        int(corpus.signals.hits.any(1).sum()),
        1.0,
        notes=corpus.notes,
    )
    # The student may not overrule the rules of a label that it has hardly seen.
    rare = corpus.is_rare(config.corpus)
    decision = Decision(0.5, [0.0] * len(rare), rare[corpus.signals.rule_columns].tolist(), rare.tolist())
    keys = [(rule.label, rule.source) for rule in matcher.rules]
    learned = Learned(matcher.labels, keys, options.single_label, options.neural, corpus.layout, decision)

    if corpus.is_measured or summary.hits >= config.corpus.least_hits:
        with enough_memory(), deterministic(choose_device(options.device)):
            plan, encoder = _plan(corpus, options, config)
            corpus = replace(corpus, calibrating=corpus.calibrating[: plan.calibrating])
            fit = _Fit(corpus, plan, encoder, options, config, stages)
            learned, summary = fit.run(learned, summary, phrases)
    else:
        causes = [TOO_LITTLE.format(config.corpus), MarkerCheck(matcher.rules).problem(corpus.texts)]
        summary = replace(summary, notes=[*summary.notes, *filter(None, causes)])
    model = correct_pinned(Model(rules, learned, summary, options.device), pinned)
    require_pinned(model, pinned)
    return record_origin(model, texts, labelled, pinned=pinned, phrases=phrases)


def _plan(corpus: Corpus, options: FitOptions, config: TrainConfig) -> tuple[FitPlan, Encoder | None]:
    if options.fast and corpus.is_long:
        return plan_fit(corpus, None, 0, options, config), None
    name = options.encoder or default_encoder(corpus.texts)
    pretrained = Pretrained(name, corpus.texts)
    plan = plan_fit(corpus, Path(name).name, pretrained.layer_count, options, config)
    return plan, pretrained.encoder(corpus.layout.markers, plan.depths).to(choose_device(options.device))


@dataclass(frozen=True)
class _Fit:
    corpus: Corpus
    plan: FitPlan
    encoder: Encoder | None
    options: FitOptions
    config: TrainConfig
    stages: Stages

    def run(self, learned: Learned, summary: Summary, phrases: Sequence[Entry]) -> tuple[Learned, Summary]:
        corpus, options, config, stages = self.corpus, self.options, self.config, self.stages
        plan, encoder = self.plan, self.encoder
        has_parser = "S" in options.neural and not options.fast
        stages.announce(str(plan), 1 + has_parser + (not options.fast) + plan.folds * bool(plan.views))
        data = stages.show("Reading the texts", read_corpus(corpus, encoder, plan, config))

        if has_parser:
            parser, rewrites = fit_parser(
                corpus, options.precision or config.calibration.precision, options.seed, stages
            )
            learned = replace(learned, parser=parser, rewrites=rewrites)
        distilled, examples = self._train_student(data)

        signals, others = corpus.signals.select(corpus.calibrating), corpus.signals.select(corpus.reference)
        if encoder is not None and not options.fast:
            trees = soft_rules(corpus.matcher.rules, learned.parser, learned.rewrites)
            soft, signals = self._train_modules(data, trees, examples, phrases)
            others = _match_softly(data, soft.bind(trees, options.neural), corpus.reference)
            learned = replace(learned, encoder=encoder, soft=soft)

        rare_rules = np.array(learned.decision.held_rules)
        if distilled:
            learned = replace(learned, student=distilled.student)
            weights = np.array([*distilled.student.weights.values()])
            held_out = _by_student(signals, distilled.held_out, weights)
            reference = [_by_student(others, scores, weights) for scores in distilled.reference]
        else:
            weights, held_out = np.ones(1), _by_modules(signals)
            reference = [_by_modules(others)] * 2
        found = calibrate(corpus, held_out, reference, weights, rare_rules, options, config)

        if encoder is not None:
            encoder.freeze()
        notes = [*summary.notes, *(f"The neural parser rewrote {x}" for x in learned.rewrites), *found.notes]
        summary = replace(summary, gain=found.gain, estimate=found.estimate, notes=notes, plan=asdict(plan))
        return _calibrated(learned, found), summary

    def _train_student(self, data: TrainingSet) -> tuple[Distilled | None, Examples]:
        """The student, if there is one, and what the modules will learn from."""
        corpus, plan, config = self.corpus, self.plan, self.config
        # Hits show no text that a rule should refuse. A teacher does, if a fair sample of labels has set it.
        can_guess = bool(plan.views) and corpus.is_measured and not self.options.fast
        budget = config.modules.beside_student if plan.views else config.modules.alone
        examples = Examples.of(corpus, corpus.labelled | corpus.known.any(1) | can_guess, plan.folds, budget)
        if not plan.views:
            return None, examples
        asked = examples.guessed & can_guess
        distilled = distil(data, asked, plan, config, self.stages, single_label=self.options.single_label)
        # It would deny every match of a label that the student has hardly seen.
        guesses = np.where(corpus.is_rare(config.corpus), np.nan, distilled.guesses)
        return distilled, examples.with_guesses(guesses) if can_guess else examples

    def _train_modules(
        self, data: TrainingSet, rules: Sequence[Rule], examples: Examples, phrases: Sequence[Entry]
    ) -> tuple[SoftMatcher, RuleSignals]:
        """The modules, and what they say of the calibrating texts without having trained on their labels."""
        corpus, options, encoder = self.corpus, self.options, data.encoder
        assert encoder is not None
        alone, rows = options.student == "none", corpus.calibrating
        texts = corpus.texts, corpus.signals.firings, examples, data.trunk or None
        fit = partial(fit_modules, rules, encoder, *texts, config=self.config.modules)

        def work(rng: np.random.Generator) -> Work[Result]:
            fitted = yield from fit(
                neural=options.neural, alone=alone, precision=options.precision, phrases=phrases, rng=rng
            )
            document, arrays = fitted.soft.state()
            if fitted.report:
                self.stages.say(fitted.report)
            result = {"document": np.frombuffer(json.dumps(document).encode(), np.uint8)}
            result |= {"truth": fitted.held_out.truth, "contrary": fitted.held_out.contrary}
            return result | {f"state.{name}": array for name, array in arrays.items()}

        result = self.stages.run(
            "Training the modules", work, nn.ModuleList([encoder.top, encoder.roles] * alone)
        )
        state = {name.removeprefix("state."): x for name, x in result.items() if name.startswith("state.")}
        soft = SoftMatcher.from_state(json.loads(result["document"].tobytes()), state, encoder)
        return soft, corpus.signals.select(rows).with_soft(result["truth"], result["contrary"])


def _match_softly(data: TrainingSet, executor: Executor, rows: np.ndarray) -> RuleSignals:
    signals, texts = data.corpus.signals.select(rows), [data.corpus.texts[row] for row in rows]
    trunk = [data.trunk[row] for row in rows] if data.trunk else None
    found = executor.match(texts, signals.firings, ~signals.vetoed, trunk)
    return signals.with_soft(found.truth, found.contrary)


def _by_student(signals: RuleSignals, scores: Scores, weights: np.ndarray) -> Scored:
    # An exact hit is not counted again as a soft match.
    if "soft" in signals.truths:
        signals = signals.with_soft(signals.truths["soft"] * ~signals.hits, signals.truths["contrary"])
    logits, doubt, views = scores[0], scores[1], scores[2:]
    return Scored(signals, views, logits - np.tensordot(weights, views, 1) - signals.remaining(doubt), doubt)


def _by_modules(signals: RuleSignals) -> Scored:
    """The trees' truth is the one view, and a label needs a tree that matched."""
    truth = signals.tree_truths
    signals = signals.with_rival_trees().with_soft(np.zeros_like(truth), signals.truths["contrary"])
    return Scored(signals, truth_logits(truth)[None], np.where(truth > 0, 0, -np.inf), np.zeros_like(truth))


def _calibrated(learned: Learned, found: Calibration) -> Learned:
    combination, chosen = found.combination, found.thresholds
    held = [is_held or chosen.holds_hits for is_held in learned.decision.held_rules]
    decision = Decision(
        chosen.threshold,
        chosen.margins.tolist(),
        held,
        learned.decision.rare_labels,
        doubt_holds=found.doubt_holds,
    )
    if student := learned.student:
        weights = dict(zip(student.weights, combination.weights.tolist(), strict=True))
        student = replace(student, weights=weights, bias=combination.bias.astype(np.float32))
        return replace(learned, student=student, teacher=combination.teacher, decision=decision)
    teacher = replace(combination.teacher, confidences=combination.teacher.confidences | {"soft": 0.0})
    decision = replace(decision, modules=(combination.weights.item(), combination.bias.tolist()))
    return replace(learned, teacher=teacher, decision=decision)
