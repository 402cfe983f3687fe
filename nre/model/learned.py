"""All that a fit learns, and its form in a model folder."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch

from nre.data.model_folder import Arrays
from nre.encoder.device import enough_memory
from nre.encoder.transformer import Encoder
from nre.model.migration import migrate_encoder
from nre.model.teacher import Teacher
from nre.parser.seq2seq.parser import NeuralParser
from nre.parser.seq2seq.rewrite import Rewrite
from nre.student.network import Network
from nre.student.ngrams import NgramTable
from nre.student.vectors import VectorView
from nre.student.views import NgramView
from nre.text.markers import Markers

_PLAIN_FIELDS = ("labels", "held_rules", "threshold", "usual_length", "single_label", "neural")


@dataclass(frozen=True)
class Learned:
    """Without a `teacher`, there was too little to learn from and the model gives the regexes' labels.

    `rules` are the (label, source) pairs that were fitted; `held_rules` says of each whether its exact
    hits stand whatever the student thinks.
    """

    labels: list[str]
    rules: list[tuple[str, str]]
    held_rules: list[bool]
    threshold: float
    usual_length: int
    single_label: bool
    neural: str
    markers: Markers
    teacher: Teacher | None = None
    network: Network | None = None
    ngrams: NgramView | None = None
    vectors: VectorView | None = None
    parser: NeuralParser | None = None
    rewrites: list[Rewrite] = field(default_factory=list)

    def to_files(self) -> tuple[dict[str, Any], Arrays]:
        settings = {name: getattr(self, name) for name in (*_PLAIN_FIELDS, "rules")}
        settings |= {"markers": self.markers.tags, "rewrites": [asdict(rewrite) for rewrite in self.rewrites]}
        documents: dict[str, Any] = {"settings": settings}
        arrays: Arrays = {}
        if teacher := self.teacher:
            documents["teacher"] = teacher.weights
            arrays["teacher"] = {"label_bias": teacher.label_bias, "rule_shifts": teacher.rule_shifts}
        if view := self.ngrams:
            arrays["ngrams"] = asdict(view.table) | {"weights": view.weights, "bias": view.bias}
        if self.vectors:
            arrays["vectors"] = self.vectors.to_arrays()
        if network := self.network:
            documents["encoder"], arrays["encoder"] = network.encoder.state()
            arrays["network"] = {
                name: x.half().cpu().numpy()
                for name, x in network.state_dict().items()
                if not name.startswith("encoder.")
            }
        if self.parser:
            arrays["parser"] = self.parser.to_arrays()
        return documents, arrays

    @classmethod
    @enough_memory()
    def from_files(cls, documents: dict[str, Any], arrays: Arrays, device: torch.device) -> Learned:
        documents, arrays = migrate_encoder(documents, arrays)
        settings = documents["settings"]
        markers = Markers(tuple(settings["markers"]))
        parts: dict[str, Any] = {name: settings[name] for name in _PLAIN_FIELDS}
        if "teacher" in documents:
            parts["teacher"] = Teacher(documents["teacher"], **arrays["teacher"])
        if view := arrays.get("ngrams"):
            parts["ngrams"] = NgramView(
                NgramTable(view["hashes"], view["idf"]), view["weights"], view["bias"]
            )
        if "vectors" in arrays:
            parts["vectors"] = VectorView.from_arrays(
                arrays["vectors"], single_label=settings["single_label"]
            )
        if "network" in arrays:
            network = Network(
                Encoder.from_state(documents["encoder"], arrays["encoder"], markers, device),
                len(settings["labels"]),
                single_label=settings["single_label"],
                has_student="ngrams" in arrays,
            )
            if "reader.forms" in arrays["network"]:
                network.read_quadratically()
            weights = {name: torch.from_numpy(np.array(x)) for name, x in arrays["network"].items()}
            network.load_state_dict(weights | network.encoder.state_dict(prefix="encoder."))
            parts["network"] = network.place(device)
        if "parser" in arrays:
            parts["parser"] = NeuralParser.from_arrays(arrays["parser"])
        rules = [(label, source) for label, source in settings["rules"]]
        rewrites = [Rewrite(**rewrite) for rewrite in settings["rewrites"]]
        return cls(rules=rules, markers=markers, rewrites=rewrites, **parts)
