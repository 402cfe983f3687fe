"""Measure whether a model's labels rest on the spans that it shows.

    python scripts/faithfulness.py MODEL LABELLED [--sample 300]

Prints the share and precision of each kind of evidence, and the recall under --require-rule. Then it deletes
the spans of a sample of soft and learned labels, and counts the labels that go, against random spans of the
same lengths. It also counts those that the spans' own clauses give without the rest of the text. Markers such
as <e1> are never deleted: without them any label would go.
"""

import argparse
import random
import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from nre.data.texts import read_labelled
from nre.model.model import Model
from nre.records import Evidence
from nre.review.comparison import align
from nre.review.metrics import micro_counts
from nre.text.markers import TAG

CLAUSE = re.compile(r".+?(?:[，。；！？\n]|[,.;!?](?=\s)|\Z)", re.DOTALL)


def content(text: str) -> list[int]:
    """The positions of the characters outside markers."""
    marked = {at for tag in TAG.finditer(text) for at in range(*tag.span())}
    return [at for at in range(len(text)) if at not in marked]


def shown(text: str, evidence: Evidence) -> list[set[int]]:
    deletable = set(content(text))
    return [deletable.intersection(range(span.start, span.end)) for span in evidence.spans]


def moved(text: str, spans: Sequence[set[int]], chance: random.Random) -> list[set[int]]:
    """Spans of the same lengths at random places, none over another."""
    free, placed = content(text), []
    for span in spans:
        start = chance.randint(0, max(len(free) - len(span), 0))
        placed.append(set(free[start : start + len(span)]))
        del free[start : start + len(span)]
    return placed


def without(text: str, spans: Iterable[set[int]]) -> str:
    """Spaces stay, so that the words on either side do not run together."""
    deleted = set().union(*spans)
    return "".join(char for at, char in enumerate(text) if at not in deleted or char == " ")


def other_clauses(text: str, spans: Iterable[set[int]]) -> list[set[int]]:
    held, deletable = set().union(*spans), set(content(text))
    clauses = (range(*clause.span()) for clause in CLAUSE.finditer(text))
    return [deletable.intersection(clause) for clause in clauses if held.isdisjoint(clause)]


def deletion_rows(model: Model, cases: Sequence[tuple[str, Evidence]], seed: int = 0) -> list[list[str]]:
    chance = random.Random(seed)
    own = [shown(text, evidence) for text, evidence in cases]
    others = [moved(text, spans, chance) for (text, _), spans in zip(cases, own, strict=True)]

    def gone(spans: list[list[set[int]]]) -> list[bool]:
        after = model.predict([without(text, x) for (text, _), x in zip(cases, spans, strict=True)])
        return [evidence.label not in x.labels for (_, evidence), x in zip(cases, after, strict=True)]

    covered = [sum(span.end - span.start for span in item.spans) / len(text) for text, item in cases]
    rests = [other_clauses(text, spans) for (text, _), spans in zip(cases, own, strict=True)]
    columns = gone(own), gone(others), covered, [not x for x in gone(rests)]
    rows = [["kind", "labels", "gone", "gone at random", "text covered", "given by their clauses"]]
    for name, kinds in {"soft": ["soft"], "learned": ["learned"], "both": ["soft", "learned"]}.items():
        if chosen := [at for at, (_, item) in enumerate(cases) if item.kind in kinds]:
            rows.append([name, str(len(chosen)), *(f"{fmean(x[at] for at in chosen):.3f}" for x in columns)])
    return rows


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("labelled")
    parser.add_argument("--sample", type=int, default=300)
    args = parser.parse_args(argv)
    model = Model.load(args.model)
    labelled = read_labelled(args.labelled, model.labels)
    predictions = model.predict([item.text for item in labelled])

    rows, total = [["labels", "share", "precision", "recall"]], sum(len(x.labels) for x in predictions)
    groups = {kind: [kind] for kind in ("exact", "soft", "learned")}
    for name, kinds in (groups | {"--require-rule": ["exact", "soft"], "all": list(groups)}).items():
        said = [[item.label for item in x.evidence if item.kind in kinds] for x in predictions]
        counts = micro_counts(said, [item.labels for item in labelled], model.labels)
        rows.append([name, *(f"{x:.3f}" for x in (counts.given / total, counts.precision, counts.recall))])
    cases = [
        (item.text, evidence)
        for item, prediction in zip(labelled, predictions, strict=True)
        for evidence in prediction.evidence
        if evidence.kind != "exact"
    ]
    sample = random.Random(0).sample(cases, min(args.sample, len(cases)))
    print(align(rows), align(deletion_rows(model, sample)), sep="\n\n")


if __name__ == "__main__":
    main()
