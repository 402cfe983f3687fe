"""All that a fit learns, and its form in a model folder."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from nre.data.model_folder import Arrays
from nre.model.teacher import Teacher
from nre.parser.seq2seq.rewrite import Rewrite
from nre.student.student import Student
from nre.text.markers import Markers
from nre.text.passages import Layout

if TYPE_CHECKING:
    from nre.encoder.transformer import Encoder
    from nre.modules.soft import SoftMatcher
    from nre.parser.seq2seq.parser import NeuralParser


@dataclass(frozen=True)
class Decision:
    """How scores become labels. `margins` raise a label's threshold where no rule of it hits, in log-odds.

    `held_rules` says of each rule whether its hits stand whatever the student thinks. For `rare_labels`
    the modules need no student's consent. `modules` are a weight and a bias for the log-odds of a tree's
    truth, in a model that has no student. With `doubt_holds`, a hit also stands where the student has doubts.
    """

    threshold: float
    margins: list[float]
    held_rules: list[bool]
    rare_labels: list[bool]
    modules: tuple[float, list[float]] | None = None
    doubt_holds: bool = True


@dataclass(frozen=True)
class Learned:
    """Without a `teacher`, there was too little to learn from and the model gives the regexes' labels.

    `rules` are the (label, source) pairs that were fitted.
    """

    labels: list[str]
    rules: list[tuple[str, str]]
    single_label: bool
    neural: str
    layout: Layout
    decision: Decision
    teacher: Teacher | None = None
    student: Student | None = None
    encoder: Encoder | None = None
    soft: SoftMatcher | None = None
    parser: NeuralParser | None = None
    rewrites: list[Rewrite] = field(default_factory=list)

    def to_files(self) -> tuple[dict[str, Any], Arrays]:
        settings = {name: getattr(self, name) for name in ("labels", "rules", "single_label", "neural")}
        settings |= {"layout": asdict(self.layout), "decision": asdict(self.decision)}
        documents: dict[str, Any] = {"settings": settings | {"rewrites": list(map(asdict, self.rewrites))}}
        arrays: Arrays = {}
        if teacher := self.teacher:
            documents["teacher"] = teacher.confidences
            arrays["teacher"] = {"rule_shifts": teacher.rule_shifts, "silence": teacher.silence}
        for name, part in {"student": self.student, "encoder": self.encoder, "modules": self.soft}.items():
            if part is not None:
                documents[name], arrays[name] = part.state()
        if self.parser:
            arrays["parser"] = self.parser.to_arrays()
        return documents, arrays

    @classmethod
    def from_files(cls, documents: dict[str, Any], arrays: Arrays, device: str | None) -> Learned:
        parts = dict(documents["settings"])
        markers = Markers(**{name: tuple(tags) for name, tags in parts["layout"]["markers"].items()})
        parts["layout"] = Layout(**parts["layout"] | {"markers": markers})
        parts["decision"] = Decision(**parts["decision"])
        parts["rules"] = list(map(tuple, parts["rules"]))
        parts["rewrites"] = [Rewrite(**rewrite) for rewrite in parts["rewrites"]]
        if "teacher" in documents:
            parts["teacher"] = Teacher(documents["teacher"], **arrays["teacher"])
        if "student" in documents:
            parts["student"] = Student.from_state(documents["student"], arrays["student"])
        if "encoder" in documents:
            parts |= _torch_parts(documents, arrays, markers, device)
        return cls(**parts)


def _torch_parts(
    documents: dict[str, Any], arrays: Arrays, markers: Markers, device: str | None
) -> dict[str, Any]:
    from nre.encoder.device import choose_device, enough_memory
    from nre.encoder.transformer import Encoder
    from nre.modules.soft import SoftMatcher

    with enough_memory():
        encoder = Encoder.from_state(documents["encoder"], arrays["encoder"], markers, choose_device(device))
        parts: dict[str, Any] = {"encoder": encoder}
        parts["soft"] = SoftMatcher.from_state(documents["modules"], arrays["modules"], encoder)
    if "parser" in arrays:
        from nre.parser.seq2seq.parser import NeuralParser

        parts["parser"] = NeuralParser.from_arrays(arrays["parser"])
    return parts
