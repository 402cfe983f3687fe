"""nre beside its alternatives, on the same draw: the best F1, and the recall at the regex's precision.

Every threshold, nre's too, is picked on the test split. Snorkel needs `pip install ".[peers]"`.
"""

from collections.abc import Sequence

from benchmarks.measures import best_f1, precision_recall, ranked, recall_at
from benchmarks.peers import Peers
from benchmarks.rows import ALL, ROWS, command_line, fitted, read_dataset
from scipy.special import logit

from nre.review.comparison import align

PEERS = {"labels": Peers.labels_alone, "hits": Peers.hits_and_labels, "snorkel": Peers.snorkel}
METHODS = [*PEERS, "student", "nre"]
METHODS_HELP = """labels: TF-IDF on the labels alone
hits: TF-IDF on the hits and the labels
snorkel: TF-IDF on the votes of Snorkel's label model, and the labels
student: nre's student, without its rules
nre: the whole model"""


def main(arguments: Sequence[str] | None = None) -> None:
    parser = command_line(__doc__)
    few_labels = [name for name, row in ROWS.items() if 0 < row.labels < ALL]
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=few_labels)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS, help=METHODS_HELP)
    parser.add_argument("--draw", type=int, default=0)
    options = parser.parse_args(arguments)
    table = [["best F1 / recall", "regex", *options.methods]]
    for name in options.rows:
        row = ROWS[name]
        data, single_label = read_dataset(options.data / row.dataset), row.options.single_label
        scored, peers = row.columns(data), Peers(row, data, options.draw)
        truth = data.table(data.test)[:, scored]
        precision, recall = precision_recall(data.regex(single_label=single_label)[:, scored], truth)
        cells = [name, f"{2 * precision * recall / (precision + recall):.3f} / {recall:.3f}"]
        for method in options.methods:
            if method in PEERS:
                logits = PEERS[method](peers)
            else:
                model = fitted(name, row, data, options.draw, options.models)
                logits = logit(model.scores(data.test_texts, use_rules=method == "nre"))
            scores = ranked(logits, single_label=single_label)[:, scored]
            cells.append(f"{best_f1(scores, truth):.3f} / {recall_at(scores, truth, precision):.3f}")
        table.append(cells)
    print(align(table))


if __name__ == "__main__":
    main()
