import numpy as np
import pytest
import torch

from nre.errors import NreError
from nre.parser.render import to_regex
from nre.parser.rpn import from_rpn, to_rpn
from nre.parser.seq2seq.actions import Action
from nre.parser.seq2seq.network import new_network
from nre.parser.seq2seq.parser import NeuralParser
from nre.parser.seq2seq.tokens import features, tokenize
from nre.parser.symbolic import parse_rule
from tests.generated_rules import random_patterns

AWKWARD = ["@@veto", "|", "a@@|", r"(\d)(ab)(c)\3", r"(a)|b\1", "(?x) a b # c", "(?i:a)b(?=c)", "(a|)(b)??"]


def erratic_parser(seed):
    """Large random weights choose wildly, and so try the constraints."""
    network = new_network(seed=seed)
    with torch.no_grad():
        for weights in network.parameters():
            weights *= 4
    return NeuralParser(network)


@pytest.mark.parametrize("seed", range(8))
def test_any_weights_give_a_well_formed_program(seed):
    parser, patterns = erratic_parser(seed), [pattern for pattern, _ in random_patterns(seed, 40)]
    vetoed = [f"{a}@@{b}" for a, b in zip(patterns[20::2], patterns[21::2], strict=True) if a[-1] != "@"]
    for program in parser.parse_all([*AWKWARD, *patterns[:20], *vetoed]):
        assert from_rpn(to_rpn(program)) == program
        parse_rule(to_regex(program))


def test_weights_that_nest_without_end_still_give_a_shallow_tree():
    parser, calls = erratic_parser(0), iter(range(10**6))

    def alternate(*_):
        scores = torch.zeros(1, 1, len(Action))
        scores[..., Action.OR if next(calls) // 2 % 2 else Action.AND_ORDERED] = 1
        return scores

    parser.network.action_scores = alternate
    parser.network.attention.score.bias.data.fill_(1e3)
    program = parser.parse("|".join(f"a{number}" for number in range(200)))
    assert from_rpn(to_rpn(program)) == program


def test_the_weights_decide_the_program():
    assert len({erratic_parser(seed).parse("跟在.*后面|跟踪@@事主.*跟随") for seed in range(5)}) > 2


def test_the_network_sees_shapes_and_no_letters():
    def seen(source):
        return [features(token) for token in tokenize(source)]

    assert seen("price.*(rose|fell)") == seen("价.{0,5}(涨|跌)") != seen("price.*rose|fell")


def test_a_broken_rule_is_reported():
    with pytest.raises(NreError, match="missing"):
        erratic_parser(0).parse("(a")


def test_arrays_restore_the_parser_and_hold_only_numbers():
    parser = erratic_parser(1)
    arrays = parser.to_arrays()
    assert {array.dtype for array in arrays.values()} == {np.dtype("float32")}
    assert NeuralParser.from_arrays(arrays).parse_all(AWKWARD) == parser.parse_all(AWKWARD)
    arrays.popitem()
    with pytest.raises(NreError, match="fit the model again"):
        NeuralParser.from_arrays(arrays)
