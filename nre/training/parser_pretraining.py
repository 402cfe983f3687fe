"""Teach the neural parser to imitate the symbolic one on generated rules."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from nre.parser.seq2seq.actions import Action, Sought, Stack, Step
from nre.parser.seq2seq.arguments import fill_arguments
from nre.parser.seq2seq.network import Network, new_network, token_tensors
from nre.parser.seq2seq.parser import NeuralParser
from nre.parser.seq2seq.tokens import Token, tokenize
from nre.parser.symbolic import parse_rule
from nre.training.parser.alignment import align
from nre.training.parser.rule_samples import generate_rules

DEFAULT_STEPS = 1500

_BATCH_SIZE = 24
_RULES_PER_STEP = 3
_LEARNING_RATE = 8e-3
_MAX_TOKENS = 120


@dataclass(slots=True)
class _Example:
    """`steps` has the columns previous action, the stack's three places, focus and action.

    `stops` has a row for each candidate that the attention meets: step, place, head, and whether to stop.
    """

    features: Tensor
    by_depth: Tensor
    steps: Tensor
    allowed: Tensor
    stops: Tensor


def pretrain_parser(
    texts: Sequence[str], *, seed: int, steps: int = DEFAULT_STEPS, progress: bool = False
) -> NeuralParser:
    """The same texts and seed give the same parser."""
    sources = generate_training_rules(texts, seed=seed, steps=steps)
    examples = []
    for source in tqdm(sources, "Generating rules", disable=not progress, leave=False):
        tokens = tokenize(source)
        if len(tokens) <= _MAX_TOKENS and (reference := align(tokens, parse_rule(source))):
            examples.append(_example(tokens, reference))
    network = new_network(seed=seed)
    # The network is too small to gain from threads, and one thread sums alike on any number of cores.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        _train(network, examples, random.Random(seed), steps, progress)
    finally:
        torch.set_num_threads(threads)
    return NeuralParser(network)


def generate_training_rules(texts: Sequence[str], *, seed: int, steps: int) -> list[str]:
    return generate_rules(texts, _BATCH_SIZE + steps * _RULES_PER_STEP, seed=seed)


def _train(
    network: Network, examples: list[_Example], rng: random.Random, steps: int, progress: bool
) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, betas=(0.9, 0.98), fused=True)
    batches: list[list[_Example]] = []
    for step in tqdm(range(steps), "Pretraining the parser", disable=not progress, leave=False):
        batches = batches or _batches(examples, rng)
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min((step + 1) / 30, 1 - step / steps)
        optimizer.zero_grad()
        _loss(network, batches.pop()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step()


def _example(tokens: list[Token], reference: list[Step]) -> _Example:
    """Walk through the reference under the decoder's own constraints, and note each choice."""
    stops: list[list[int]] = []

    def attend(number: int, candidates: Iterable[tuple[int, Sought]], target: int) -> int:
        for place, head in candidates:
            stops.append([number, place, head, place == target])
            if place == target:
                break
        return target

    def point(number: int, head: Sought, places: Iterable[int]) -> int:
        target = reference[number].first if head == Sought.FIRST else reference[number].last
        return attend(number, ((place, head) for place in places), target)

    stack, rows, allowed = Stack(tokens), [], []
    for number, step in enumerate(reference):
        if stack.needs_focus:
            attend(number, stack.places(), step.focus)
        rows.append([stack.previous, *stack.context(), step.focus, step.action])
        choices = {step.action, *stack.allowed(step.focus)}
        allowed.append([action in choices for action in Action])
        stack.push(step.action, step.focus)
    fill_arguments(tokens, stack.steps, point)
    return _Example(*token_tensors(tokens), torch.tensor(rows), torch.tensor(allowed), torch.tensor(stops))


def _batches(examples: list[_Example], rng: random.Random) -> list[list[_Example]]:
    """One epoch, with rules of about the same length together."""
    ordered = sorted(examples, key=lambda example: len(example.features) * rng.uniform(1, 1.5))
    batches = [ordered[start : start + _BATCH_SIZE] for start in range(0, len(ordered), _BATCH_SIZE)]
    return rng.sample(batches, len(batches))


def _loss(network: Network, batch: list[_Example]) -> Tensor:
    lengths, counts = torch.tensor([[len(example.features), len(example.steps)] for example in batch]).T
    features = pad_sequence([example.features for example in batch], batch_first=True)
    by_depth = pad_sequence([example.by_depth for example in batch], batch_first=True, padding_value=-1)
    steps = pad_sequence([example.steps for example in batch], batch_first=True)
    allowed = pad_sequence([example.allowed for example in batch], batch_first=True)
    previous, context, focus, actions = steps[..., 0], steps[..., 1:4], steps[..., 4], steps[..., 5]

    encoded = network.encode(
        features, by_depth.where(by_depth >= 0, torch.arange(features.shape[1])), lengths
    )
    states, _ = network.action_states(encoded, previous, context)
    scores, real = network.action_scores(encoded, states, focus), allowed.any(-1)
    loss = functional.cross_entropy(scores.masked_fill(~allowed, -1e4)[real], actions[real], reduction="sum")

    rows = torch.repeat_interleave(torch.tensor([len(example.stops) for example in batch]))
    numbers, places, heads, stop = torch.cat([example.stops for example in batch]).T
    both = torch.stack([states, network.argument_states(encoded, actions, focus, counts)])
    queries = ((heads >= Sought.FIRST) * len(batch) + rows) * steps.shape[1] + numbers
    # Unlike indexing, `index_select` sums its gradients in a fixed order.
    scores = network.attention(
        both.flatten(0, 2).index_select(0, queries),
        encoded.flatten(0, 1).index_select(0, rows * encoded.shape[1] + places),
        heads,
    )
    return (loss + functional.binary_cross_entropy_with_logits(scores, stop.float(), reduction="sum")) / len(
        batch
    )
