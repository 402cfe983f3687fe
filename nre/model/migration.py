"""Model folders of earlier formats, converted to the present one as they are read."""

from dataclasses import asdict
from typing import Any

from nre.data.model_folder import Arrays


def migrate_encoder(documents: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Formats 1 to 3 held the encoder among the network's weights, under the names of `transformers`."""
    if "config" not in (old := documents.get("encoder", {})):
        return documents, arrays
    import torch

    from nre.encoder import hub_names
    from nre.encoder.layers import prefixed, under
    from nre.encoder.transformer import PARTS

    config, depths = old["config"], {"merges": False} | old["depths"]
    document = {"source": {}, "architecture": asdict(hub_names.architecture_of(config)), "depths": depths}
    # The thresholds of a model of format 1 were set on floats.
    document |= {"int8": old.get("int8", False), "tokenizer": old["tokenizer"]}

    network = {name: x for name, x in arrays["network"].items() if not name.startswith("encoder.")}
    theirs = under("encoder", {name: torch.asarray(x, copy=True) for name, x in arrays["network"].items()})
    ours = prefixed("embeddings", hub_names.embedding_weights(under("embeddings", theirs), config))
    ours["roles"] = theirs["roles.weight"].float()
    for layer in (f"{part}.{index}" for part in PARTS for index in range(depths[part])):
        ours |= prefixed(layer, hub_names.layer_weights(under(layer, theirs), config))
    encoder = {name: x.numpy() for name, x in ours.items()}
    return documents | {"encoder": document}, arrays | {"network": network, "encoder": encoder}
