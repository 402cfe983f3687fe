"""The names that `transformers` gives to a BERT's settings and weights, mapped to ours."""

import re
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from nre.encoder.layers import ACTIVATIONS, Architecture, Weights, prefixed, under

# These all have the layers of BERT. The last three count positions from after their padding token's id.
MODEL_TYPES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert")
WINDOW = 128
# Ours, then BERT's and DistilBERT's.
LAYER_NAMES = {
    "query": ("attention.self.query", "attention.q_lin"),
    "key": ("attention.self.key", "attention.k_lin"),
    "value": ("attention.self.value", "attention.v_lin"),
    "mix": ("attention.output.dense", "attention.out_lin"),
    "mix_norm": ("attention.output.LayerNorm", "sa_layer_norm"),
    "up": ("intermediate.dense", "ffn.lin1"),
    "down": ("output.dense", "ffn.lin2"),
    "down_norm": ("output.LayerNorm", "output_layer_norm"),
}


def architecture_of(config: Mapping[str, Any]) -> Architecture:
    if (model_type := config.get("model_type")) not in MODEL_TYPES:
        raise ValueError(f"it is a {model_type} model, and --encoder takes {', '.join(MODEL_TYPES)}")
    if (activation := config.get("hidden_act") or config.get("activation", "gelu")) not in ACTIVATIONS:
        raise ValueError(f"its activation is {activation}, and --encoder takes {', '.join(ACTIVATIONS)}")
    heads = config.get("num_attention_heads") or config.get("n_heads", 12)
    return Architecture(heads, activation, config.get("layer_norm_eps", 1e-12))


def layer_count_of(config: Mapping[str, Any]) -> int:
    return config["n_layers" if config["model_type"] == "distilbert" else "num_hidden_layers"]


def plain_name(name: str) -> str:
    """As `embeddings.*` or `layer.N.*`, whichever task and version of the library saved the weight."""
    name = re.sub(r"^((bert|distilbert|roberta)\.)?((encoder|transformer)\.)?", "", name)
    return re.sub(r"\.beta$", ".bias", re.sub(r"\.gamma$", ".weight", name))


def embedding_weights(weights: Weights, config: Mapping[str, Any]) -> dict[str, Tensor]:
    first = 0 if config["model_type"] in MODEL_TYPES[:2] else config.get("pad_token_id", 1) + 1
    positions = weights["position_embeddings.weight"][first : first + WINDOW].float().clone()
    token_type = weights.get("token_type_embeddings.weight", torch.zeros_like(positions))[0].float().clone()
    ours = {"words": weights["word_embeddings.weight"], "positions": positions, "token_type": token_type}
    return ours | prefixed("norm", under("LayerNorm", weights))


def layer_weights(weights: Weights, config: Mapping[str, Any]) -> dict[str, Tensor]:
    column = config["model_type"] == "distilbert"
    ours: dict[str, Tensor] = {}
    for kind in ("weight", "bias"):
        parts = {name: weights[f"{theirs[column]}.{kind}"] for name, theirs in LAYER_NAMES.items()}
        parts["project"] = torch.cat([parts.pop(name) for name in ("query", "key", "value")])
        ours |= {f"{name}.{kind}": x for name, x in parts.items()}
    return ours
