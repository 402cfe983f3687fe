"""A BLSTM-CNN tagger with transition and list rules: the plain network, the student and its teacher."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from applications import entity_rules
from applications.command import Scores, common_options, report
from applications.conll import read_conll, split_documents
from applications.vectors import WordVectors


def main(arguments: Sequence[str] | None = None) -> int:
    parser = common_options(__doc__, epochs=entity_rules.SCHEDULE.epochs)
    parser.add_argument("file", type=Path, help="a CoNLL file; given alone, it is split by document")
    parser.add_argument("--dev", type=Path, metavar="FILE")
    parser.add_argument("--test", type=Path, metavar="FILE")
    options = parser.parse_args(arguments)
    if (options.dev is None) != (options.test is None):
        parser.error("give both --dev and --test, or neither")

    def prepare() -> Callable[[int], Scores]:
        given = read_conll(options.file)
        parts = (
            (given, read_conll(options.dev), read_conll(options.test))
            if options.dev
            else split_documents(given)
        )
        sentences = (sentence for part in parts for document in part for sentence in document)
        vectors = WordVectors.from_encoder(options.encoder, (w for s in sentences for w in s.words))
        return partial(
            entity_rules.run, parts, vectors, replace(entity_rules.SCHEDULE, epochs=options.epochs)
        )

    return report(prepare, options)


if __name__ == "__main__":
    sys.exit(main())
