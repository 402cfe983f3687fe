"""A whole fit, from rules and texts to a calibrated model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.special import expit

from nre.encoder.pretrained import default_encoder, fetch_encoder
from nre.encoder.threads import small_matrices
from nre.exact.matcher import Matcher
from nre.model.engine import soft_rules
from nre.model.learned import Learned
from nre.model.model import Model
from nre.model.origin import record_origin
from nre.model.summary import Summary
from nre.parser.rules import Rule
from nre.records import LabelledText
from nre.student.network import Network, choose_device
from nre.text.markers import Markers
from nre.training.calibration import Calibration, calibrate, calibrate_on_hits
from nre.training.corpus import Corpus
from nre.training.options import FitOptions
from nre.training.parser.stage import fit_parser
from nre.training.recipes import Trained, modules_alone, with_student
from nre.training.stages import Stages
from nre.training.student.teacher_fitting import cross_fitted_logits, fit_teacher, prior_teacher
from nre.training.workspace import Workspace

MOST_TEXTS = 12_000
MOST_READ_TOKENS = 400_000
LEAST_EXAMPLES = 15
GAIN_SAMPLE = 1500


@small_matrices()
def fit_model(
    rules: Sequence[Rule],
    texts: Sequence[str],
    labelled: Sequence[LabelledText] = (),
    options: FitOptions | None = None,
    *,
    checkpoints: Path | None = None,
    progress: bool = False,
) -> Model:
    """Finished stages are saved in `checkpoints`, and a fit of the same inputs resumes from them."""
    options = options or FitOptions()
    keys = [(rule.label, rule.source) for rule in rules]
    stages = Stages((keys, texts, labelled, options), options.seed, checkpoints, progress=progress)
    corpus, network = prepare(Matcher(rules), texts, labelled, options, stages)
    summary = Summary(
        len(corpus.texts), int(corpus.labelled.sum()), int(corpus.signals.hits.any(1).sum()), 1.0
    )
    notes = _corpus_notes(corpus)
    markers, labels = network.encoder.markers, corpus.matcher.labels
    learned = Learned(labels, keys, [True] * len(keys), 0.5, 0, options.single_label, options.neural, markers)
    if not corpus.can_teach:
        return record_origin(Model(rules, learned, replace(summary, notes=notes)), texts, labelled)

    work = Workspace(corpus, network, options, stages)
    if "S" in options.neural and not options.fast:
        parser, rewrites = fit_parser(corpus, options, stages)
        learned = replace(learned, parser=parser, rewrites=rewrites)
        work.soft_rules = soft_rules(rules, parser, rewrites)
        notes += [f"The neural parser rewrote {rewrite}" for rewrite in rewrites]
    trained = with_student(work) if network.has_student else modules_alone(work)
    if trained.module_progress is not None:
        before, warmed, reinforced = trained.module_progress
        stages.say(
            f"Held-out reward: pretrained {before:.3f}, warm-up {warmed:.3f}, REINFORCE {reinforced:.3f}"
        )

    # A model folder holds half precision, and the model must score the same before and after saving.
    network.half().float().requires_grad_(False).words.cache.clear()
    teacher = prior_teacher(trained.signals, trained.priors)
    if corpus.is_measured:
        teacher = fit_teacher(trained.signals, corpus.truth[trained.rows], trained.priors)
    learned = replace(learned, teacher=teacher, ngrams=trained.ngrams, usual_length=work.usual_length)
    learned = replace(learned, vectors=trained.vectors, network=None if options.fast else network)
    if corpus.is_measured:
        calibration = _calibrate_on_labels(corpus, trained, options)
        gain = 1.0
    else:
        calibration, gain = _calibrate_without_labels(corpus, trained, Model(rules, learned, summary), work)
    # The student may not overrule the rules of a label that it has hardly seen.
    is_rare = corpus.known.sum(0)[corpus.signals.rule_columns] < LEAST_EXAMPLES
    learned = replace(
        learned, threshold=calibration.threshold, held_rules=(is_rare | calibration.holds_hits).tolist()
    )
    notes += [calibration.note] if calibration.note else []
    summary = replace(summary, gain=gain, estimate=calibration.estimate, notes=notes)
    return record_origin(Model(rules, learned, summary), texts, labelled)


def prepare(
    matcher: Matcher,
    texts: Sequence[str],
    labelled: Sequence[LabelledText],
    options: FitOptions,
    stages: Stages,
) -> tuple[Corpus, Network]:
    device = choose_device(options.device)

    def gather(most_texts: int) -> Corpus:
        rng = stages.rng("corpus")
        return Corpus.gather(
            matcher, texts, labelled, single_label=options.single_label, most_texts=most_texts, rng=rng
        )

    corpus = gather(MOST_TEXTS)
    encoder = fetch_encoder(
        options.encoder or default_encoder(corpus.texts), corpus.texts, Markers.discover(corpus.texts)
    )
    affordable = int(MOST_READ_TOKENS / (2 + fmean(map(len, encoder.tokenize(corpus.texts[::50])))))
    if encoder.depths.top and affordable < len(corpus.texts):
        corpus = gather(min(affordable, MOST_TEXTS))
    has_student = options.student != "none"
    network = Network(
        encoder, len(matcher.labels), single_label=options.single_label, has_student=has_student
    )
    return corpus, network.place(device)


def _corpus_notes(corpus: Corpus) -> list[str]:
    notes = []
    if corpus.sampled_from > len(corpus.texts):
        notes.append(f"The texts are a sample of the {corpus.sampled_from:,} distinct ones given.")
    if not corpus.can_teach:
        notes.append(
            "That is too little to learn from, so the model gives the regexes' labels. "
            "It needs 30 texts that a rule hits, or 20 labelled ones."
        )
    return notes


def _calibrate_on_labels(corpus: Corpus, trained: Trained, options: FitOptions) -> Calibration:
    truth, single_label = corpus.truth[trained.rows], options.single_label
    matched = corpus.matcher.predict([corpus.texts[row] for row in trained.rows], single_label=single_label)
    regex = np.array([[label in found.labels for label in corpus.matcher.labels] for found in matched])
    logits = cross_fitted_logits(trained.signals, truth, trained.priors)
    return calibrate(
        logits, truth, regex, trained.signals.hits, precision=options.precision, single_label=single_label
    )


def _calibrate_without_labels(
    corpus: Corpus, trained: Trained, model: Model, work: Workspace
) -> tuple[Calibration, float]:
    """Also the number of labels that the model gives for each of the regexes'."""
    assert model.engine is not None
    rows = work.stages.rng("gain").permutation(work.rows)[:GAIN_SAMPLE]
    scores, hits = model.scores([corpus.texts[row] for row in rows]), corpus.signals.hits[rows]
    if model.single_label:
        scores = scores * (scores == scores.max(1, keepdims=True)) * ~hits.any(1, keepdims=True)
    hit_count = max(int(hits.any(1).sum() if model.single_label else hits.sum()), 1)
    # Without a student a hit's truth is that of its own words, and says nothing about other texts.
    student = expit(model.engine.teacher.student_logits(trained.signals))[trained.signals.hits]
    hit_scores = student if trained.ngrams else np.array([0.5])
    calibration = calibrate_on_hits(hit_scores, scores[~hits], hit_count, precision=work.options.precision)
    return calibration, 1 + int((scores[~hits] >= calibration.threshold).sum()) / hit_count
