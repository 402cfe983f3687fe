"""nre beside its alternatives, on the same draw: recall on the test split at the regex's precision.

Every threshold, nre's too, is picked on the test split. Snorkel needs `pip install ".[peers]"`.
"""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
from benchmarks.measures import precision_recall, ranked, recall_at
from benchmarks.peers import Peers
from benchmarks.rows import ROWS, command_line, fitted, read_dataset

from nre.model.model import Model
from nre.review.comparison import align

METHODS = {
    "widened regex": Peers.widened_regex,
    "TF-IDF on hits": Peers.tfidf_on_hits,
    "Snorkel": Peers.snorkel,
    "labels alone": Peers.labels_alone,
    "no distillation": Peers.undistilled_student,
}
FEW_LABELS = ["semeval-0", "semeval-500", "cail-0", "cail-500", "trec-68", "sms-68"]


def stages(model: Model, texts: list[str]) -> list[np.ndarray]:
    """The log-odds of the student, of the teacher with exact hits only, and of the whole teacher."""
    assert model.engine is not None
    batches = []
    for verdicts in model.verdicts(texts):
        for kind in ("soft", "contrary"):
            verdicts.signals.truths[kind][:] = 0
        batches.append([verdicts.student, model.engine.teacher.logits(verdicts.signals), verdicts.logits])
    return [np.concatenate(stage) for stage in zip(*batches, strict=True)]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = command_line(__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=FEW_LABELS)
    parser.add_argument("--draw", type=int, default=0)
    options = parser.parse_args(arguments)
    methods = {name: run for name, run in METHODS.items() if name != "Snorkel" or find_spec("snorkel")}
    table = [["row", "regex", *methods, "student", "with hits", "nre"]]
    for name in options.rows:
        row = ROWS[name]
        data, single_label = read_dataset(options.data / row.dataset), row.options.single_label
        scored = row.columns(data)
        truth = data.table(data.test)[:, scored]
        precision, recall = precision_recall(data.regex(single_label=single_label)[:, scored], truth)
        peers, model = Peers(row, data, options.draw), fitted(name, row, data, options.draw, options.models)
        cells = [
            "-"
            if x is None
            else f"{recall_at(ranked(x, single_label=single_label)[:, scored], truth, precision):.3f}"
            for x in (*(run(peers) for run in methods.values()), *stages(model, data.test_texts))
        ]
        table.append([name, f"{recall:.3f}", *cells])
    print(align(table))


if __name__ == "__main__":
    main()
