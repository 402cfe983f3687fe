"""Tuning the encoder's top and the sentence reader on a lesson."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from nre.distill.loss import distillation_loss
from nre.encoder.tokens import Tokens
from nre.student.network import Network
from nre.training.stages import Work, part
from nre.training.student.lessons import Lesson, with_none

BATCH = 32
LEAST_STEPS = 60
MOST_TOKENS = 900_000
RATE, READER_RATE, ROLE_RATE = 5e-4, 2e-3, 1e-2
USUAL_WIDTH = 384
LONG_LESSON, BRANCHES, STEM_SHARE, BRANCH_SHARE = 10_000, 4, 0.25, 0.375
HIDDEN_SHARE = 0.1
IMITATION = 0.5


class EncoderTuner:
    """Holds each text's trunk states, which never change, so that training runs only the top."""

    def __init__(self, network: Network, tokens: Sequence[Tokens], trunk: Sequence[Tensor]) -> None:
        self.network, self.tokens, self.trunk = network, tokens, trunk
        self.parts = nn.ModuleList([network.encoder.top, network.reader, network.encoder.roles])

    def weights(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.parts.state_dict().items()}

    def restore(self, weights: dict[str, Tensor]) -> None:
        self.parts.load_state_dict(weights)

    def learn(self, lesson: Lesson, rng: np.random.Generator, *, gentleness: float = 1.0) -> Work[None]:
        """Yields the share done after each step. A `gentleness` above 1 adjusts what is already learned."""
        if not len(lesson.rows):
            return
        if lesson.repeats.sum() < LONG_LESSON:
            yield from self._run(lesson, rng, gentleness, 1)
            return
        # One long run learns its texts by heart. The mean of short runs from a common start does not.
        steps = np.linspace(0, 1, BRANCHES + 2)
        yield from part(self._run(lesson, rng, gentleness, STEM_SHARE), *steps[:2])
        stem, branches = self.weights(), []
        for start, end in pairwise(steps[1:]):
            self.restore(stem)
            yield from part(self._run(lesson, rng, gentleness, BRANCH_SHARE), start, end)
            branches.append(self.weights())
        self.restore({name: torch.stack([own[name] for own in branches]).mean(0) for name in stem})

    def _run(self, lesson: Lesson, rng: np.random.Generator, gentleness: float, share: float) -> Work[None]:
        batches = self._batches(lesson, rng, int(LEAST_STEPS / gentleness), share)
        # The rate suits a small encoder, and would wreck a wider one.
        rates = RATE * min(USUAL_WIDTH / self.network.encoder.width, 1) ** 2, READER_RATE, ROLE_RATE
        groups = [
            {"params": own.parameters(), "lr": rate / gentleness}
            for own, rate in zip(self.parts, rates, strict=True)
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min(12 * (step + 1), 1.09 * (len(batches) - step)) / len(batches)
        )
        single_label = self.network.reader.single_label
        targets = torch.from_numpy(with_none(lesson.targets) if single_label else lesson.targets).float()
        teacher = (targets.log() if single_label else targets.logit()).clamp(-30, 30)
        labelled = torch.from_numpy(lesson.labelled)
        for step, batch in enumerate(batches, 1):
            states = [self.trunk[row] for row in lesson.rows[batch]]
            # Hiding some tokens makes the student learn the words around a rule's, too.
            states = [own * (torch.rand(len(own), 1) > HIDDEN_SHARE).to(own) for own in states]
            tokens = [lesson.altered.get(place, self.tokens[lesson.rows[place]]) for place in batch]
            logits = self.network.sentence_logits(tokens, states)
            loss = distillation_loss(
                logits,
                teacher[batch].to(logits),
                targets[batch],
                labelled[batch],
                IMITATION,
                multi_label=not single_label,
            )
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.parts.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            yield step / len(batches)

    def _batches(
        self, lesson: Lesson, rng: np.random.Generator, least_steps: int, share: float
    ) -> list[np.ndarray]:
        """Places in the lesson. Repeats of a text are spread over the run, and a batch has like lengths."""
        lengths = np.array([len(self.tokens[row]) + 2 for row in lesson.rows])
        size = BATCH if lesson.repeats.sum() >= BATCH * least_steps else BATCH // 2
        repeats = lesson.repeats * max(size * least_steps / lesson.repeats.sum(), 1)
        repeats *= share * min(MOST_TOKENS / (repeats @ lengths), 1)
        # One huge text must not take the whole budget, or the memory.
        counts = (repeats + rng.random(len(repeats))).astype(int) * (lengths <= 20 * np.median(lengths))
        places = np.repeat(np.arange(len(counts)), counts)
        turns = np.arange(len(places)) - np.repeat(counts.cumsum() - counts, counts)
        places = places[np.argsort((turns + rng.random(len(places))) / counts[places])]
        batches = []
        for group in np.array_split(places, len(places) // (16 * size) + 1):
            cut = np.array_split(group[np.argsort(lengths[group], kind="stable")], max(len(group) // size, 1))
            batches += [cut[index] for index in rng.permutation(len(cut))]
        return batches
