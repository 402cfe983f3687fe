"""Fine-tune the neural parser by REINFORCE, and keep the rewrites that win on held-out texts."""

import random
from collections.abc import Sequence
from contextlib import suppress

import torch

from nre.errors import NreError
from nre.parser.rules import Rule
from nre.parser.seq2seq.parser import NeuralParser
from nre.parser.seq2seq.rewrite import Rewrite
from nre.parser.seq2seq.rewriter import Rewriter
from nre.records import LabelledText
from nre.training.parser.environment import Gain, RewriteScorer, RewritingEnv

_HELD_OUT = 0.4
_ROUNDS = 4
_STEPS, _BATCH, _SAMPLES = 80, 64, 16
_RATE, _LETTERS_RATE = 0.0005, 0.05
_ENTROPY = 0.7


def finetune_parser(
    parser: NeuralParser,
    rules: Sequence[Rule],
    labelled: Sequence[LabelledText],
    *,
    precision: float,
    seed: int,
) -> list[Rewrite]:
    """At most one rewrite for each rule, in the rules' order. Their gains hold when all are applied.

    Each round makes one edit to a rule, and the next round goes on with the rules that changed. The tuned
    weights become the parser's `rewriter`; its `parse` goes on reading rules as they are written.
    """
    shuffled = random.Random(seed).sample(labelled, len(labelled))
    cut = round(len(shuffled) * _HELD_OUT)
    training, held_out = RewriteScorer(rules, shuffled[cut:]), RewriteScorer(rules, shuffled[:cut])
    generator, rewriter = torch.Generator().manual_seed(seed), Rewriter(parser.network)
    gains: dict[int, list[Gain]] = {}
    envs: list[RewritingEnv] = []
    changed = list(range(len(rules))) if cut else []
    for _ in range(_ROUNDS):
        choices = {index: parser.choices(training.rules[index].source) for index in changed}
        if not (
            new := [
                RewritingEnv(training, index, own, precision) for index, own in choices.items() if own.edits
            ]
        ):
            break
        # Earlier rounds' rules stay, so that the weights do not forget them.
        envs += new
        _reinforce(rewriter, envs, generator)
        parser.rewriter = rewriter
        actions = rewriter([env.choices for env in new]).argmax(1).tolist()
        proposals = [(env.index, *env.outcome(action)) for env, action in zip(new, actions, strict=True)]
        changed = []
        # Each is judged on top of the winners before it, so that no text is gained twice.
        for index, rule, _ in sorted(proposals, key=lambda proposal: -proposal[2].score(precision)):
            with suppress(NreError):  # The rewritten rule timed out on a text.
                gain = held_out.gain(index, rule)
                if min(gain.score(precision), training.gain(index, rule).score(precision)) > 0:
                    training.rules[index] = held_out.rules[index] = rule
                    gains.setdefault(index, []).append(gain)
                    changed.append(index)
    return [
        Rewrite(
            rule.line,
            rule.label,
            rule.source,
            training.rules[index].source,
            *map(sum, zip(*gains[index], strict=True)),
        )
        for index, rule in enumerate(rules)
        if index in gains
    ]


def _reinforce(rewriter: Rewriter, envs: list[RewritingEnv], generator: torch.Generator) -> None:
    """With a leave-one-out baseline, and an entropy term that falls to nothing."""
    optimizer = torch.optim.Adam([{"params": rewriter.network.parameters(), "lr": _RATE}])
    optimizer.add_param_group({"params": rewriter.letters.parameters(), "lr": _LETTERS_RATE})
    for step in range(_STEPS):
        batch = [envs[x] for x in torch.randperm(len(envs), generator=generator)[:_BATCH]]
        log_probabilities = rewriter([env.choices for env in batch])
        actions = log_probabilities.exp().multinomial(_SAMPLES, replacement=True, generator=generator)
        rewards = torch.tensor(
            [[_play(env, x) for x in row] for env, row in zip(batch, actions.tolist(), strict=True)]
        )
        baseline = (rewards.sum(1, keepdim=True) - rewards) / (_SAMPLES - 1)
        entropy = -(log_probabilities.exp() * log_probabilities).sum()
        expected = ((rewards - baseline) * log_probabilities.gather(1, actions)).mean(1).sum()
        optimizer.zero_grad()
        (-expected - _ENTROPY * (1 - step / _STEPS) * entropy).backward()
        optimizer.step()


def _play(env: RewritingEnv, action: int) -> float:
    env.reset()
    return float(env.step(action)[1])
