import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch

from nre.encoder import linear, transformer
from nre.encoder.merging import GROUP, NEAR, group_starts
from nre.encoder.pretrained import Pretrained
from nre.encoder.transformer import Depths, Encoder
from nre.encoder.tuning import adapted
from nre.encoder.windows import read_in_windows
from nre.text.markers import Markers, roles_of

TEXTS = ["the storm caused a flood", "rain", "", "the letter was put inside the old box by the door"]


@pytest.fixture(scope="module")
def pretrained(tiny_encoder):
    return Pretrained(tiny_encoder)


def states_of(encoder, texts):
    tokens = encoder.tokenize(texts)
    return encoder.read_top(tokens, encoder.read_trunk(tokens))


def test_states_do_not_depend_on_the_batch(pretrained, example):
    texts = [row["text"] for row in example("relations", "texts.csv")]
    texts.insert(0, " ".join(texts[:30]))
    encoder = pretrained.encoder(Markers.discover(texts), Depths(1, 1, merges=True)).freeze()
    tolerance = 0 if linear.has_int8_kernel() else 1e-5
    for text, states in zip(texts[:40], states_of(encoder, texts), strict=False):
        torch.testing.assert_close(states, states_of(encoder, [text])[0], atol=tolerance, rtol=0)


@pytest.mark.parametrize("before", range(12))
def test_far_tokens_are_grouped_by_their_distance_from_the_markers(before):
    for after in range(12):
        roles = roles_of([(before, before + 1, 0), (before + 8, before + 10, 1)], before + 10 + after)
        outwards = [*range(NEAR), *(NEAR + x // GROUP for x in range(12))]
        groups = ["opening", *reversed(outwards[:before]), *"abcdefghij", *outwards[:after], "closing"]
        assert group_starts(roles).tolist() == [True] + [x != y for x, y in pairwise(groups)]
    assert group_starts(roles_of([], before)).all()


def test_the_top_reads_each_group_as_its_mean(pretrained):
    encoder = pretrained.encoder(Markers(("a",)), Depths(0, 2, merges=True), int8=False).freeze()
    (tokens,) = encoder.tokenize(["the letter was put inside the old <a>box</a>"])
    (trunk,) = encoder.read_trunk([tokens])
    (merged,) = encoder.read_top([tokens], [trunk])
    encoder.depths = replace(encoder.depths, merges=False)
    short = encoder.tokenize(["the letter the old <a>box</a>"])
    (expected,) = encoder.read_top(
        short, [torch.cat([trunk[:2], trunk[2:6].mean(0, keepdim=True), trunk[6:]])]
    )
    torch.testing.assert_close(merged, expected[[0, 1, 2, 2, 2, 2, 3, 4, 5, 6]])


@pytest.mark.parametrize("int8", [True, False])
def test_a_tuned_encoder_reads_alike_before_and_after_saving(pretrained, int8):
    encoder = pretrained.encoder(Markers(), Depths(1, 1, 1), int8=int8)
    with torch.no_grad():
        untuned, words = states_of(encoder, TEXTS)[0], encoder.read_words(["storm", "old box"])
        encoder.top[0].down.weight.mul_(50)
        encoder.roles.weight[0, 0] = 0.3
        tuned = torch.cat(states_of(encoder, TEXTS))
    assert not torch.allclose(tuned[: len(untuned)], untuned, atol=0.01)
    document, arrays = encoder.state()
    assert {x.dtype for name, x in arrays.items() if name.endswith("up.weight")} == {
        np.dtype(np.int8 if int8 else np.float16)
    }
    loaded = Encoder.from_state(json.loads(json.dumps(document)), arrays, Markers(), torch.device("cpu"))
    for own in (loaded, encoder.freeze()):
        assert torch.equal(torch.cat(states_of(own, TEXTS)), tuned)
        assert torch.equal(own.read_words(["storm", "old box"]), words)


def test_gradients_in_bfloat16_are_those_of_floats(pretrained, monkeypatch):
    encoder = pretrained.encoder(Markers(), Depths(0, 2))
    tuned = [*encoder.top.parameters(), encoder.roles.weight]
    assert {x for x in encoder.parameters() if x.requires_grad} == set(tuned)
    gradients = []
    for dtype in (torch.float32, torch.bfloat16):
        monkeypatch.setattr(transformer, "training_dtype", lambda _, dtype=dtype: dtype)
        loss = torch.cat(states_of(encoder, TEXTS))[:, :5].sin().sum()
        gradients.append(torch.cat([x.flatten() for x in torch.autograd.grad(loss, tuned)]))
    assert not torch.equal(*gradients)
    assert torch.cosine_similarity(*gradients, dim=0) > 0.999


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_adapters_get_the_same_gradients_through_int8_as_through_floats(pretrained, scale):
    gradients = []
    for int8 in (False, True):
        encoder = pretrained.encoder(Markers(), Depths(0, 2))
        encoder.int8 = int8
        torch.manual_seed(0)
        with adapted(encoder):
            tuned = [x for x in encoder.parameters() if x.requires_grad]
            loss = scale * torch.cat(states_of(encoder, TEXTS))[:, :5].sin().sum()
            gradients.append([x / scale for x in torch.autograd.grad(loss, tuned)])
    assert not torch.equal(gradients[0][-1], gradients[1][-1])
    for exact, rounded in zip(*gradients, strict=True):
        assert (exact - rounded).norm() <= 0.06 * exact.norm()


def test_what_adapters_learn_ends_up_in_the_weights(pretrained):
    encoder = pretrained.encoder(Markers(), Depths(0, 2), int8=False)
    untuned, names = torch.cat(states_of(encoder, TEXTS)), set(encoder.state_dict())
    with adapted(encoder):
        torch.testing.assert_close(torch.cat(states_of(encoder, TEXTS)), untuned)
        for layer in encoder.top:
            torch.nn.init.normal_(layer.down.up)
        tuned = torch.cat(states_of(encoder, TEXTS))
        with torch.no_grad():
            torch.testing.assert_close(torch.cat(states_of(encoder, TEXTS)), tuned, atol=0.01, rtol=0)
    assert not torch.allclose(tuned, untuned, atol=0.1)
    assert set(encoder.state_dict()) == names
    torch.testing.assert_close(torch.cat(states_of(encoder, TEXTS)), tuned, atol=1e-4, rtol=0)


def test_windows_give_back_every_position_once_and_with_context():
    lengths = np.array([2, 3, 128, 129, 190, 191, 284, 5000])
    entries = torch.cat([torch.arange(length) for length in lengths])

    def read(batch, places, runs):
        sizes = torch.tensor([length for length, count in runs for _ in range(count)])
        assert sizes.max() <= 128
        assert torch.equal(places, torch.cat([torch.arange(size) for size in sizes]))
        assert all(own[0] == 0 and own[-1] + 1 in lengths for own in batch.split(sizes.tolist()))
        return torch.stack([batch, places, sizes.repeat_interleave(sizes) - 1 - places], 1)

    joined, before, after = read_in_windows(entries, lengths, 128, read).T
    assert torch.equal(joined, entries)
    assert (before >= entries.clamp(max=16)).all()
    assert (after >= (torch.from_numpy(lengths.repeat(lengths)) - 1 - entries).clamp(max=16)).all()


def test_a_long_text_is_read_to_its_end(pretrained):
    encoder = pretrained.encoder(Markers(), Depths(0, 2))
    storm, flood = states_of(encoder, ["the " * 2000 + "storm", "the " * 2000 + "flood"])
    assert len(storm) == 2003
    assert not torch.allclose(storm[-2], flood[-2], atol=1e-3)


def test_a_words_embedding_is_the_mean_of_its_tokens(pretrained):
    rounded, exact = (pretrained.encoder(Markers(), Depths(), int8=x) for x in (True, False))
    old, box = exact.embeddings.words[exact.tokenize(["old box"])[0].ids]
    expected = torch.stack([old, torch.zeros_like(old), (old + box) / 2])
    torch.testing.assert_close(rounded.embed_words(["old", " ", "old box"]), expected, atol=5e-4, rtol=0)
    torch.testing.assert_close(rounded.embeddings.mean(), exact.embeddings.words.mean(0), atol=2e-5, rtol=0)
