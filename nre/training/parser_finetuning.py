"""Fine-tune the neural parser by REINFORCE, and keep the rewrites that win on held-out texts."""

import random
from collections.abc import Sequence

import torch

from nre.errors import NreError
from nre.parser.rules import Rule
from nre.parser.seq2seq.edits import list_edits
from nre.parser.seq2seq.parser import NeuralParser
from nre.parser.seq2seq.rewrite import Rewrite
from nre.parser.seq2seq.tokens import tokenize
from nre.records import LabelledText
from nre.training.parser.environment import Gain, Judge, RewritingEnv
from nre.training.parser.policy import EditPolicy

_HELD_OUT = 0.4
_ROUNDS = 4
_EPOCHS = 60
_CHECK_EVERY = 5
_PATIENCE = 4
_SAMPLES = 6
_ENTROPY = 0.05

# Rules to try in the place of others, by their indices.
_Proposals = list[tuple[int, Rule]]


def finetune_parser(
    parser: NeuralParser,
    rules: Sequence[Rule],
    labelled: Sequence[LabelledText],
    *,
    precision: float,
    seed: int,
) -> list[Rewrite]:
    """At most one rewrite for each rule, in the rules' order. Their gains hold when all are applied.

    Each round makes one edit to a rule, and the next round goes on with the rules that changed. What is tuned
    is a copy: `parser` goes on reading rules as they are written.
    """
    shuffled = random.Random(seed).sample(labelled, len(labelled))
    cut = round(len(shuffled) * _HELD_OUT)
    training, held_out = Judge(rules, shuffled[cut:]), Judge(rules, shuffled[:cut])
    generator = torch.Generator().manual_seed(seed)
    gains: dict[int, list[Gain]] = {}
    changed = list(range(len(rules))) if cut else []
    for _ in range(_ROUNDS):
        if not (
            editable := [index for index in changed if list_edits(tokenize(training.rules[index].source))]
        ):
            break
        env = RewritingEnv(training, editable, precision=precision)
        proposals = _reinforce(parser, env, held_out, generator)
        changed = []
        for index, rule, gain in _winners(proposals, training, held_out, precision):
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


def _reinforce(
    parser: NeuralParser, env: RewritingEnv, held_out: Judge, generator: torch.Generator
) -> _Proposals:
    """The policy's likeliest edits at the epoch when they did best on the held-out texts."""
    decodings = [parser.decode(rule.source) for rule in env.rules]
    policy = EditPolicy(parser.network.attention, [rule.label for rule in env.rules], decodings, env.edits)
    optimizer = torch.optim.Adam([policy.by_wording, policy.by_rule], lr=0.15)
    optimizer.add_param_group({"params": policy.attention.parameters(), "lr": 1e-3})
    best: _Proposals = []
    best_score, waited = 0.0, 0
    for epoch in range(1, _EPOCHS + 1):
        log_probabilities = policy()
        actions = log_probabilities.exp().multinomial(_SAMPLES, replacement=True, generator=generator)
        rewards = torch.tensor(
            [[_play(env, shown, action) for action in row] for shown, row in enumerate(actions.tolist())]
        )
        baseline = (rewards.sum(1, keepdim=True) - rewards) / (_SAMPLES - 1)
        entropy = -(log_probabilities.exp() * log_probabilities).sum()
        expected = ((rewards - baseline) * log_probabilities.gather(1, actions)).mean(1).sum()
        optimizer.zero_grad()
        (-expected - _ENTROPY * entropy).backward()
        optimizer.step()
        if epoch % _CHECK_EVERY == 0:
            outcomes = [
                env.outcome(shown, action) for shown, action in enumerate(policy().argmax(1).tolist())
            ]
            ranked = sorted(
                zip(env.indices, outcomes, strict=True), key=lambda pair: -pair[1][1].score(env.precision)
            )
            proposals = [(index, rule) for index, (rule, gain) in ranked if gain.score(env.precision) > 0]
            score = sum(
                gain.score(env.precision)
                for *_, gain in _winners(proposals, env.judge, held_out, env.precision)
            )
            best, best_score, waited = (
                (proposals, score, 0) if score > best_score else (best, best_score, waited + 1)
            )
            if waited == _PATIENCE:
                break
    return best


def _play(env: RewritingEnv, shown: int, action: int) -> float:
    env.reset(options={"rule": shown})
    return float(env.step(action)[1])


def _winners(
    proposals: _Proposals, training: Judge, held_out: Judge, precision: float
) -> list[tuple[int, Rule, Gain]]:
    """Each proposal is judged on top of the winners before it, so that no text is gained twice."""
    winners, original = [], list(training.rules)
    for index, rule in proposals:
        try:
            gain = held_out.gain(index, rule)
        except NreError:  # The rewritten rule timed out on a text.
            continue
        if min(gain.score(precision), training.gain(index, rule).score(precision)) > 0:
            training.rules[index] = held_out.rules[index] = rule
            winners.append((index, rule, gain))
    training.rules[:] = held_out.rules[:] = original
    return winners
