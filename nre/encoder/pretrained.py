"""Choosing a pretrained model, and making an encoder of its lower layers."""

import copy
import json
from collections.abc import Sequence
from pathlib import Path

import regex
import safetensors.torch
import torch
from torch import Tensor

from nre.encoder import hub, hub_names
from nre.encoder.layers import Embeddings, Layer, under
from nre.encoder.rounding import LEAST_COSINE, prepare_for_int8
from nre.encoder.transformer import Depths, Encoder
from nre.encoder.vocabulary import cut_to_scripts, read_tokenizer
from nre.errors import NreError
from nre.text.markers import Markers

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH_MARKED = "sentence-transformers/all-MiniLM-L12-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
COMMON_ENGLISH = regex.compile(r"(?i)\b(the|of|and|to|is|you|my|what|for|with|it|how|this|please)\b")


def default_encoder(texts: Sequence[str]) -> str:
    sample = " ".join(text[:1000] for text in texts[:: max(len(texts) // 1000, 1)])
    letters = regex.findall(r"\p{L}", sample)
    is_ascii = sum(letter.isascii() for letter in letters) >= 0.98 * len(letters)
    if not is_ascii or len(COMMON_ENGLISH.findall(sample)) < len(letters) / 100:
        return MULTILINGUAL
    return ENGLISH_MARKED if Markers.discover(texts).tags else ENGLISH


class Pretrained:
    """A hub model or a folder. Given `texts`, its vocabulary is cut to their scripts."""

    def __init__(self, name: str, texts: Sequence[str] = ()) -> None:
        try:
            folder, self.source = hub.find_encoder(name)
            config = json.loads((folder / hub.CONFIG).read_bytes())
            self.architecture = hub_names.architecture_of(config)
            self.tokenizer, kept = cut_to_scripts(read_tokenizer(folder), texts)
            weights = _read_weights(folder)
            self.layer_count = hub_names.layer_count_of(config)
            layers = (under(f"layer.{index}", weights) for index in range(self.layer_count))
            self._layers = [hub_names.layer_weights(own, config) for own in layers]
            self._embeddings = hub_names.embedding_weights(under("embeddings", weights), config)
        except Exception as error:  # the hub, its HTTP client and each weight format have their own types
            reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
            raise NreError(
                f"cannot load the encoder {name}: {reason}\n"
                "To use a local folder, run `hf download NAME --local-dir encoder` with the encoder's hub "
                "name on a machine with access, copy the folder here, and pass `--encoder encoder`."
            ) from error
        words = self._embeddings["words"]
        self._embeddings["words"] = words[[x for x in kept if x < len(words)]]

    def encoder(self, markers: Markers, depths: Depths, *, int8: bool = True) -> Encoder:
        """It reads in int8 if that is asked for and faithful, and else in floats."""
        used = depths.trunk + max(depths.top, depths.word_top)
        if used > self.layer_count:
            raise ValueError(f"{depths} needs {used} layers, and the model has {self.layer_count}")
        embeddings = Embeddings(self._embeddings, self.architecture)
        layers = [Layer(weights, self.architecture) for weights in self._layers[:used]]
        if int8:
            embeddings.round()
            int8 = prepare_for_int8(embeddings, layers, self.tokenizer.encode("").ids) >= LEAST_COSINE
        trunk, above = layers[: depths.trunk], layers[depths.trunk :]
        return Encoder(
            self.tokenizer,
            markers,
            embeddings,
            {"trunk": trunk, "top": copy.deepcopy(above[: depths.top]), "word_top": above[: depths.word_top]},
            torch.zeros(markers.role_count, embeddings.words.shape[1]),
            self.architecture,
            merges=depths.merges,
            int8=int8,
            source=self.source,
        )


def _read_weights(folder: Path) -> dict[str, Tensor]:
    weights: dict[str, Tensor] = {}
    for name in hub.first_form(hub.WEIGHTS, hub.files_in(folder)):
        if name.endswith(".bin"):
            weights |= torch.load(folder / name, "cpu", weights_only=True)
        else:
            weights |= safetensors.torch.load_file(folder / name)
    return {hub_names.plain_name(name): x for name, x in weights.items()}
