"""Model folders of formats 1 to 3, converted to the present format as they are read."""

import re
from dataclasses import asdict
from typing import Any

import numpy as np

from nre.data.model_folder import Arrays

Documents = dict[str, Any]
State = tuple[dict[str, Any], dict[str, np.ndarray]]
# These models read whole sentences, so the stretch around the markers must hold one.
REACH = 80


def migrate(documents: Documents, arrays: Arrays) -> tuple[Documents, Arrays]:
    if documents["manifest"]["version"] > 3:
        return documents, arrays
    old, count = documents["settings"], len(documents["settings"]["labels"])
    decision = {"threshold": old["threshold"], "held_rules": old["held_rules"]}
    decision |= {"margins": [0.0] * count, "rare_labels": [False] * count}
    layout = {"markers": _markers(old), "usual_length": old["usual_length"], "reach": REACH}
    settings = {name: old[name] for name in ("labels", "rules", "single_label", "neural", "rewrites")}
    parts: dict[str, State] = {}
    if weights := documents.get("teacher"):
        confidences = {kind: weights[kind] for kind in ("exact", "soft", "contrary", "rival_rule")}
        rule_shifts, bias = arrays["teacher"]["rule_shifts"], arrays["teacher"]["label_bias"]
        parts["teacher"] = confidences, {"rule_shifts": rule_shifts, "silence": np.zeros(count)}
        if "modules" in weights:
            decision["modules"], confidences["soft"] = (weights["modules"], bias.tolist()), 0.0
        if "ngrams" in arrays or documents["encoder"]["depths"]["top"]:
            parts["student"] = _student(documents, arrays)
    if "network" in arrays:
        parts |= {"encoder": _encoder(documents, arrays), "modules": _modules(documents, arrays["network"])}
    documents = documents | {"settings": settings | {"layout": layout, "decision": decision}}
    return documents | {name: x[0] for name, x in parts.items()}, arrays | {
        name: x[1] for name, x in parts.items()
    }


def _markers(settings: dict[str, Any]) -> dict[str, list[str]]:
    """Only the tags were saved. The rules tell whether they are needed, and in which order."""
    tags = settings["markers"]
    named = [re.findall(r"</?([\w-]+)>", source.partition("@@")[0]) for _, source in settings["rules"]]
    orders = {tuple(dict.fromkeys(x for x in own if x in tags)) for own in named}
    whole = [order for order in orders if len(order) == len(tags) > 1]
    return {
        "tags": tags,
        "required": tags if whole else [],
        "order": list(whole[0]) if len(whole) == 1 else [],
    }


def _student(documents: Documents, arrays: Arrays) -> State:
    """The teacher held the views' weights. Their n-grams know no negation, so the student has no doubts."""
    old, bias = documents["teacher"], arrays["teacher"]["label_bias"].astype(np.float32)
    softmax = np.array(documents["settings"]["single_label"])
    views: Arrays = {}
    if ngrams := arrays.get("ngrams"):
        views["ngrams"] = ngrams | {"marks_negation": np.array(False), "softmax": np.array(False)}
    if vectors := arrays.get("vectors"):
        names = {"output": "weights", "output_bias": "bias"}
        views["vectors"] = {names.get(name, name): x for name, x in vectors.items()} | {"softmax": softmax}
    if "network" in arrays and documents["encoder"]["depths"]["top"]:
        views["encoder"] = _head(arrays["network"]) | {"softmax": softmax}
    document: dict[str, Any] = {"brevity_cost": 0.0}
    if "modules" in old:
        # Without a student, And_Ordered read the sentence. That part of its answer becomes the one view.
        always, *_, sentence = arrays["network"]["tuned.ordered.weights"].tolist()
        document["weights"], bias = {"encoder": sentence}, np.full_like(bias, always - 4 * sentence)
    else:
        document["weights"] = {name: old[name] for name in views} | {"rival": old["rival_ngrams"]}
    state = {"bias": bias} | dict.fromkeys(("least_words", "usual_commonness", "denial_costs"), 0 * bias)
    return document, state | {f"{view}.{name}": x for view, own in views.items() for name, x in own.items()}


def _head(network: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    head = {name[7:]: x.astype(np.float32) for name, x in network.items() if name.startswith("reader.")}
    head["weights"] = head.pop("weight").T
    if "forms" in head:
        width = network["encoder.roles.weight"].shape[1]
        head |= {name: head[name].reshape(-1, width) for name in ("centre", "spread")}
        lengths = np.array([0.4, *[1] * (len(head["centre"]) - 1)], dtype=np.float32)
        head["lengths"] = lengths / np.linalg.norm(lengths)
    return head


def _modules(documents: Documents, network: dict[str, np.ndarray]) -> State:
    """Find's one bilinear term becomes pairs of opposite rectifiers."""
    from nre.modules.book import Book
    from nre.modules.network import RANK, Modules

    old = {name: x.astype(np.float32) for name, x in network.items() if name.startswith(("tuned.", "words."))}
    find, keys, queries = (old[f"tuned.find.{x}"] for x in ("weights", "window_keys", "phrase_queries"))
    width, rank = len(keys), 2 * keys.shape[1]
    blank = Modules(width, len(network["encoder.roles.weight"]), 0).state_dict()
    arrays = {name: np.zeros(x.shape, np.float32) for name, x in blank.items()} | {
        "common": old["words.common"]
    }
    arrays["tokens.weight"][:rank] = np.hstack([keys, -keys]).T / width**0.5
    arrays["find.keys.weight"][:rank, RANK : RANK + rank] = np.eye(rank)
    arrays["find.queries"][:width, :rank] = np.hstack([queries, -queries])
    states = "top" if "modules" in documents["teacher"] else "trunk"
    settings = {
        "find": [*find[:6].tolist(), 0.0],
        "ordered": old["tuned.ordered.weights"][:7].tolist(),
        "denial": find[7].item(),
        "vetoing": find[8].item(),
        "levels": False,
        "states": states if documents["encoder"]["depths"]["top"] else "embeddings",
        "rules_tried": 6,
    }
    settings |= dict.fromkeys(("floor", "path_floor", "unproven_floor"), -4.0)
    settings |= dict.fromkeys(("lift", "unproven_lift"), 1000.0)
    return {"book": Book().to_document(), "settings": settings}, arrays


def _encoder(documents: Documents, arrays: Arrays) -> State:
    """It was among the network's weights, under the names of `transformers`."""
    import torch

    from nre.encoder import hub_names
    from nre.encoder.layers import prefixed, under
    from nre.encoder.transformer import PARTS

    old = documents["encoder"]
    config, depths = old["config"], {"merges": False} | old["depths"]
    document = {"source": {}, "architecture": asdict(hub_names.architecture_of(config)), "depths": depths}
    # The thresholds of a model of format 1 were set on floats.
    document |= {"int8": old.get("int8", False), "tokenizer": old["tokenizer"]}

    theirs = under("encoder", {name: torch.asarray(x, copy=True) for name, x in arrays["network"].items()})
    ours = prefixed("embeddings", hub_names.embedding_weights(under("embeddings", theirs), config))
    ours["roles"] = theirs["roles.weight"].float()
    for layer in (f"{part}.{index}" for part in PARTS for index in range(depths[part])):
        ours |= prefixed(layer, hub_names.layer_weights(under(layer, theirs), config))
    return document, {name: x.numpy() for name, x in ours.items()}
