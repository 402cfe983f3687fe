"""Folders as `transformers` saves them, which is also the reference."""

import json
import shutil

import pytest
import safetensors.torch
import torch
import transformers

from nre.encoder.pretrained import ENGLISH, ENGLISH_MARKED, MULTILINGUAL, Pretrained, default_encoder
from nre.encoder.transformer import Depths
from nre.errors import NreError
from nre.text.markers import Markers

TEXTS = ["The storm caused a flood", "rain", "the letter was put inside the old box by the door"]
SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 16}
CONFIGS = [
    transformers.BertConfig(**SIZES),
    transformers.RobertaConfig(**SIZES, layer_norm_eps=1e-3, pad_token_id=4),
    transformers.XLMRobertaConfig(**SIZES, hidden_act="gelu_new", pad_token_id=0),
    transformers.CamembertConfig(**SIZES, hidden_act="relu", pad_token_id=0),
    transformers.DistilBertConfig(dim=32, n_layers=3, n_heads=4, hidden_dim=16),
]


def states_of(folder, depths, **options):
    encoder = Pretrained(str(folder)).encoder(Markers(), depths, **options).freeze()
    tokens = encoder.tokenize(TEXTS)
    return torch.cat(encoder.read_top(tokens, encoder.read_trunk(tokens)))


@pytest.fixture
def folder(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "encoder")


@pytest.mark.parametrize("config", CONFIGS, ids=lambda config: config.model_type)
@torch.no_grad()
def test_the_states_are_those_of_transformers(config, folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    torch.manual_seed(0)
    # A model with a task's head saves its weights under a prefix.
    reference = transformers.AutoModelForMaskedLM.from_config(config).eval()
    for weight in reference.parameters():
        weight.copy_((weight + 0.1 * torch.randn_like(weight)).half())
    reference.save_pretrained(folder)
    ids = [tokenizer(text, return_tensors="pt").input_ids for text in TEXTS]
    hidden = [reference(own, output_hidden_states=True).hidden_states for own in ids]
    for depths in (Depths(), Depths(2, 0), Depths(1, 2)):
        expected = torch.cat([own[depths.trunk + depths.top][0] for own in hidden])
        torch.testing.assert_close(states_of(folder, depths, int8=False), expected, atol=2e-5, rtol=0)
        assert torch.cosine_similarity(states_of(folder, depths), expected).min() > 0.999


def as_pickle_with_old_names(folder):
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    old = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): x
        for name, x in weights.items()
    }
    torch.save(old, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()


def in_shards(folder):
    model = transformers.AutoModel.from_pretrained(folder)
    model.save_pretrained(folder / "shards", max_shard_size="100KB")
    (folder / "model.safetensors").unlink()
    shutil.copytree(folder / "shards", folder, dirs_exist_ok=True)


def with_a_word_list(folder):
    ids = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    (folder / "vocab.txt").write_text("\n".join(sorted(ids, key=ids.get)), encoding="utf-8")
    (folder / "tokenizer.json").unlink()


@pytest.mark.parametrize("change", [as_pickle_with_old_names, in_shards, with_a_word_list])
def test_other_forms_of_a_folder_give_the_same_encoder(change, folder):
    expected = states_of(folder, Depths(1, 1))
    change(folder)
    assert torch.equal(states_of(folder, Depths(1, 1)), expected)


def test_the_tokenizers_configuration_decides_on_case(folder):
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    assert Pretrained(str(folder)).tokenizer.encode("The the").tokens[1:3] == ["[UNK]", "the"]


def test_an_encoder_that_int8_would_distort_stays_in_floats(folder):
    assert Pretrained(str(folder)).encoder(Markers(), Depths(1, 1)).int8
    # Two huge weights cancel out, and leave no steps for the others of their row.
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    up, down = (weights[f"encoder.layer.0.{x}.dense.weight"] for x in ("intermediate", "output"))
    up[1] = up[0]
    down *= 100
    down[:, 0], down[:, 1] = 1000, -1000
    safetensors.torch.save_file(weights, folder / "changed")
    (folder / "changed").replace(folder / "model.safetensors")
    assert not Pretrained(str(folder)).encoder(Markers(), Depths(1, 1)).int8


@pytest.mark.parametrize(
    ("file", "content", "reason"),
    [
        ("model.safetensors", None, "no model.safetensors"),
        ("model.safetensors", "cut short", "header"),
        ("tokenizer.json", None, "no tokenizer.json"),
        ("config.json", None, "no config.json"),
        ("config.json", '{"model_type": "gpt2"}', "gpt2 model"),
        ("config.json", '{"model_type": "bert", "num_hidden_layers": 3}', "lacks"),
    ],
)
def test_an_encoder_that_does_not_load_names_cause_and_remedy(folder, file, content, reason):
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(NreError, match=f"(?s){reason}.*--encoder"):
        Pretrained(str(folder))


def test_the_language_chooses_the_encoder():
    assert default_encoder(TEXTS) == ENGLISH
    assert default_encoder(["the <a>storm</a> caused the <b>flood</b>"]) == ENGLISH_MARKED
    assert default_encoder(["张某入室盗窃 iPhone"]) == MULTILINGUAL
    assert default_encoder(["el precio del pan sube cada semana"]) == MULTILINGUAL
