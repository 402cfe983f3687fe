"""Kim's CNN with the but-rule: the plain network, the distilled student and its teacher."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from applications import but_rule
from applications.command import Scores, common_options, report
from applications.reviews import FOLDED, read_splits
from applications.vectors import WordVectors


def main(arguments: Sequence[str] | None = None) -> int:
    parser = common_options(__doc__, epochs=but_rule.SCHEDULE.epochs)
    parser.add_argument(
        "folder", type=Path, help="holds sst2.train/.dev/.test, rt-polarity.all or custrev.all"
    )
    parser.add_argument(
        "--dataset", choices=["sst2", *FOLDED], default="sst2", help="mr and cr use ten folds"
    )
    parser.add_argument(
        "--labels", type=int, choices=[5, 10, 30, 100], default=100, help="percent of the training labels"
    )
    parser.add_argument("--unlabelled", action="store_true", help="also learn from the other training texts")
    options = parser.parse_args(arguments)
    if options.unlabelled and options.labels == 100:
        parser.error("--unlabelled needs --labels 5, 10 or 30")

    def prepare() -> Callable[[int], Scores]:
        splits = read_splits(options.folder, options.dataset)
        reviews = splits[0].train + splits[0].dev + splits[0].test
        words = (word for review in reviews for word in review.words + review.after_but)
        return partial(
            but_rule.run,
            splits,
            WordVectors.from_encoder(options.encoder, words),
            replace(but_rule.SCHEDULE, epochs=options.epochs),
            percent=options.labels,
            use_unlabelled=options.unlabelled,
        )

    return report(prepare, options)


if __name__ == "__main__":
    sys.exit(main())
