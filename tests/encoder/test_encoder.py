from dataclasses import replace
from itertools import pairwise

import pytest
import torch
import transformers

from nre.encoder.merging import GROUP, NEAR, group_starts
from nre.encoder.pretrained import ENGLISH, ENGLISH_MARKED, MULTILINGUAL, default_encoder, fetch_encoder
from nre.encoder.transformer import WINDOW, _in_windows
from nre.errors import NreError
from nre.student.network import choose_device
from nre.text.markers import Markers, roles_of

TEXTS = ["the storm caused a flood", "rain", "the letter was put inside the old box by the door"]


def states_of(encoder, texts):
    tokens = encoder.tokenize(texts)
    return encoder.read_top(tokens, encoder.read_trunk(tokens))


@pytest.mark.parametrize(
    "config",
    [
        transformers.BertConfig(
            hidden_size=16, num_hidden_layers=6, num_attention_heads=2, intermediate_size=8
        ),
        transformers.RobertaConfig(
            hidden_size=16, num_hidden_layers=2, num_attention_heads=2, pad_token_id=0
        ),
        transformers.DistilBertConfig(dim=16, n_layers=5, n_heads=2, hidden_dim=8),
    ],
    ids=lambda config: config.model_type,
)
def test_a_batch_gives_the_transformers_own_states(config, tiny_encoder, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_encoder)
    reference = transformers.AutoModel.from_config(config).eval().half().float()
    for part in (tokenizer, reference):
        part.save_pretrained(tmp_path)
    rounded, exact = (fetch_encoder(str(tmp_path), TEXTS, Markers()).requires_grad_(False) for _ in range(2))
    exact.int8 = False
    for encoder, tolerance in ((exact, 1e-4), (rounded, 1e-2)):
        for text, states in zip(TEXTS, states_of(encoder, TEXTS), strict=True):
            expected = reference(tokenizer(text, return_tensors="pt").input_ids).last_hidden_state[0]
            torch.testing.assert_close(states, expected, atol=tolerance, rtol=0)


def test_states_do_not_depend_on_the_batch(tiny_encoder, example):
    texts = [row["text"] for row in example("relations", "texts.csv")]
    encoder = fetch_encoder(tiny_encoder, texts, Markers.discover(texts)).requires_grad_(False)
    for text, states in zip(texts[:40], states_of(encoder, texts), strict=False):
        assert torch.equal(states, states_of(encoder, [text])[0])


@pytest.mark.parametrize("before", range(12))
def test_far_tokens_are_grouped_by_their_distance_from_the_markers(before):
    for after in range(12):
        roles = roles_of([(before, before + 1, 0), (before + 8, before + 10, 1)], before + 10 + after)
        outwards = [*range(NEAR), *(NEAR + x // GROUP for x in range(12))]
        groups = ["opening", *reversed(outwards[:before]), *"abcdefghij", *outwards[:after], "closing"]
        assert group_starts(roles).tolist() == [True] + [x != y for x, y in pairwise(groups)]
    assert group_starts(roles_of([], before)).all()


def test_the_top_reads_each_group_as_its_mean(tiny_encoder):
    text = "the letter was put inside the old <a>box</a>"
    encoder = fetch_encoder(tiny_encoder, [text], Markers(("a",)))
    (tokens,) = encoder.tokenize([text])
    (trunk,) = encoder.read_trunk([tokens])
    (merged,) = encoder.read_top([tokens], [trunk])
    encoder.depths = replace(encoder.depths, merges=False)
    short = encoder.tokenize(["the letter the old <a>box</a>"])
    (expected,) = encoder.read_top(
        short, [torch.cat([trunk[:2], trunk[2:6].mean(0, keepdim=True), trunk[6:]])]
    )
    torch.testing.assert_close(merged, expected[[0, 1, 2, 2, 2, 2, 3, 4, 5, 6]])


def test_reading_follows_the_tuned_weights(tiny_encoder):
    encoder = fetch_encoder(tiny_encoder, TEXTS, Markers())
    with torch.no_grad():
        before = states_of(encoder, TEXTS)[0]
        encoder.top[-1].output.dense.weight.mul_(50)
        assert not torch.allclose(states_of(encoder, TEXTS)[0], before, atol=0.01)


def test_windows_give_back_every_position_once():
    lengths = [2, 3, WINDOW + 2, WINDOW + 3, 190, 191, 284, 5000]
    sequences = [torch.arange(length) for length in lengths]
    for joined, sequence in zip(_in_windows(sequences, lambda x, _: x), sequences, strict=True):
        assert torch.equal(joined, sequence)


def test_a_long_text_is_read_to_its_end(tiny_encoder):
    encoder = fetch_encoder(tiny_encoder, TEXTS, Markers())
    storm, flood = states_of(encoder, ["the " * 2000 + "storm", "the " * 2000 + "flood"])
    assert len(storm) == 2003
    assert not torch.allclose(storm[-2], flood[-2], atol=1e-3)


def test_the_language_chooses_the_encoder():
    assert default_encoder(TEXTS) == ENGLISH
    assert default_encoder(["the <a>storm</a> caused the <b>flood</b>"]) == ENGLISH_MARKED
    assert default_encoder(["张某入室盗窃 iPhone"]) == MULTILINGUAL
    assert default_encoder(["el precio del pan sube cada semana"]) == MULTILINGUAL


def test_an_encoder_that_does_not_load_names_the_remedy(tmp_path):
    with pytest.raises(NreError, match="--encoder"):
        fetch_encoder(str(tmp_path), TEXTS, Markers())


def test_an_unknown_device():
    with pytest.raises(NreError, match="abacus"):
        choose_device("abacus")
