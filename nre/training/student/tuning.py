"""Tuning the encoder's top layers, with the head that was trained on them as they were."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import nn

from nre.encoder.tuning import adapted, top_rate
from nre.student.encoder_view import pool
from nre.training.config import TuningConfig
from nre.training.plan import FitPlan
from nre.training.stages import Work
from nre.training.student.distillation import Distillation, Outputs, Schedule
from nre.training.student.expectations import chances, teachers_chances
from nre.training.student.heads import TrainedEncoder, TrainedNgrams

# A text this many times the usual length would take a batch's memory.
HUGE = 20


def tune_encoder(
    ngrams: TrainedNgrams,
    head: TrainedEncoder,
    run: Distillation,
    plan: FitPlan,
    tuning: TuningConfig,
) -> Work[None]:
    """The trunk's states never change, so only the top runs."""
    encoder, trunk, share = head.data.encoder, head.data.trunk, plan.ngram_share
    assert encoder is not None
    fixed, lengths = share * ngrams.logits(None), np.array([len(states) for _, states in trunk])
    weights = _sample_weights(head, run, tuning) * (lengths <= HUGE * np.median(lengths))
    batches = _batches(weights / weights.sum(), lengths, plan.tuning_steps, tuning.batch, run.rng)
    with torch.no_grad():
        head.weights.mul_(tuning.head_start)
    head.is_tuned = True

    def forward(rows: np.ndarray) -> Outputs:
        tokens, states = [trunk[row][0] for row in rows], torch.cat([trunk[row][1] for row in rows])
        # Hiding some tokens makes the student learn the words around a rule's, too.
        states = states.masked_fill((torch.rand(len(states), 1) < tuning.token_dropout).to(states.device), 0)
        pooled = pool(encoder.read_top_packed(tokens, states), [x.roles for x in tokens], encoder.markers)
        logits = head.standardise(pooled).cpu() @ head.weights + head.bias
        now = fixed[rows] + (1 - share) * logits.detach().numpy()
        return Outputs([logits], tuning.memory * run.opinions[rows] + (1 - tuning.memory) * now)

    with adapted(encoder) if tuning.adapters else nullcontext():
        rates = top_rate(encoder, tuning.rate), tuning.role_rate, tuning.head_rate
        parts = zip((encoder.top, encoder.roles, head), rates, strict=True)
        optimizer = torch.optim.AdamW(
            [{"params": part.parameters(), "lr": rate} for part, rate in parts], fused=True
        )
        optimizer.register_step_pre_hook(lambda *_: _clip(encoder.top))
        yield from run.train(
            forward, Schedule(optimizer, batches, warm_up=0.08, hold=0, sharpness=tuning.sharpness)
        )


def _sample_weights(head: TrainedEncoder, run: Distillation, tuning: TuningConfig) -> np.ndarray:
    """The layers have most to learn where the head, on the untuned ones, is far from the teacher."""
    taught = teachers_chances(run.teacher, tuning.sharpness * run.opinions, run.corpus.signals)
    gaps = np.abs(taught - chances(head.logits(None), taught.shape[1])).sum(1)
    return run.sample_weights(tuning.label_share, (gaps + tuning.least_gap * gaps.mean()) ** tuning.gap_power)


def _clip(layers: nn.Module) -> None:
    nn.utils.clip_grad_norm_(layers.parameters(), 1.0)


def _batches(
    weights: np.ndarray, lengths: np.ndarray, steps: int, size: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """A text's repeats are spread over the run, and a batch has texts of like lengths."""
    counts = (weights * steps * size + rng.random(len(weights))).astype(int)
    rows = np.repeat(np.arange(len(counts)), counts)
    repeat = np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
    rows = rows[np.argsort((repeat + rng.random(len(rows))) / counts[rows])]
    batches = []
    for group in np.array_split(rows, steps // 8 + 1):
        cut = np.array_split(
            group[np.argsort(lengths[group], kind="stable")], max(round(len(group) / size), 1)
        )
        batches += [cut[index] for index in rng.permutation(len(cut))]
    return batches
