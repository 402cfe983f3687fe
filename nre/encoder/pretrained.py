"""Choosing and fetching a pretrained encoder, and describing one for a model folder."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

import regex
import torch
import transformers
from tokenizers import Tokenizer
from transformers.initialization import no_init_weights

from nre.encoder.layers import layers_of
from nre.encoder.tokens import tokenize
from nre.encoder.transformer import Depths, Encoder
from nre.errors import NreError
from nre.text.markers import Markers
from nre.text.words import HAN

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH_MARKED = "sentence-transformers/all-MiniLM-L12-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# These all have the layers of BERT.
ARCHITECTURES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert")
TUNED_LAYERS = 3
# Higher layers sum up the topic, and forget how the marked parts of a sentence stand to each other.
MARKED_LAYERS = 6
LONG_TEXT_TOKENS = 100
COMMON_ENGLISH = regex.compile(r"(?i)\b(the|of|and|to|is|you|my|what|for|with|it|how|this|please)\b")


def default_encoder(texts: Sequence[str]) -> str:
    sample = " ".join(text[:1000] for text in texts[:: max(len(texts) // 1000, 1)])
    letters = regex.findall(r"\p{L}", sample)
    is_ascii = sum(letter.isascii() for letter in letters) >= 0.98 * len(letters)
    if not is_ascii or len(COMMON_ENGLISH.findall(sample)) < len(letters) / 100:
        return MULTILINGUAL
    return ENGLISH_MARKED if Markers.discover(texts).tags else ENGLISH


def fetch_encoder(name: str, texts: Sequence[str], markers: Markers) -> Encoder:
    """Load a hub model or a folder. Long texts cost too much, so it then reads only their words."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        transformer = transformers.AutoModel.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False
        ).backend_tokenizer
    except Exception as error:  # the hub, its HTTP client and each weight format have their own types
        raise NreError(
            f"cannot load the encoder {name}: {str(error).splitlines()[0]}\n"
            "To use a local folder, run `hf download NAME --local-dir encoder` with the encoder's hub name "
            "on a machine with access, copy the folder here, and pass `--encoder encoder`."
        ) from error
    if transformer.config.model_type not in ARCHITECTURES:
        raise NreError(
            f"{name} is a {transformer.config.model_type} model; --encoder takes {', '.join(ARCHITECTURES)}"
        )
    tokenizer.no_truncation()
    tokenizer.no_padding()
    sample = tokenize(texts[:: max(len(texts) // 300, 1)], tokenizer, markers)
    depth = len(layers_of(transformer))
    used = min(depth, MARKED_LAYERS) if markers.tags else depth
    trunk = max(used - TUNED_LAYERS, 0)
    top = used - trunk if fmean(map(len, sample)) <= LONG_TEXT_TOKENS else 0
    word_top = depth - trunk if sum(bool(HAN.search(text.text)) for text in sample) > len(sample) / 10 else 0
    depths = Depths(trunk, top, word_top, merges=bool(markers.tags)) if top or word_top else Depths()
    # A model folder holds half precision, so training uses the same rounded weights.
    return Encoder(transformer.half().float(), tokenizer, markers, depths, int8=True)


def describe_encoder(encoder: Encoder) -> dict[str, Any]:
    config = encoder.config.to_dict()
    config.pop("_name_or_path", None)
    layout = {"depths": asdict(encoder.depths), "int8": encoder.int8}
    return {"config": config, "tokenizer": encoder.tokenizer.to_str()} | layout


def rebuild_encoder(description: dict[str, Any], markers: Markers) -> Encoder:
    """An encoder of the described shape, for weights to be loaded into. Nothing is fetched."""
    if description["config"]["model_type"] not in ARCHITECTURES:
        raise NreError(f"unknown encoder type {description['config']['model_type']!r}")
    config = transformers.AutoConfig.for_model(**description["config"])
    with no_init_weights(), torch.random.fork_rng([]):
        # A configuration can name code to fetch, for the model or its attention.
        transformer = transformers.AutoModel.from_config(
            config, trust_remote_code=False, attn_implementation="sdpa"
        )
    tokenizer = Tokenizer.from_str(description["tokenizer"])
    # The thresholds of a model of format 1 were set on floats.
    depths, int8 = Depths(**description["depths"]), description.get("int8", False)
    return Encoder(transformer, tokenizer, markers, depths, int8=int8).requires_grad_(False)
