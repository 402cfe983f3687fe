"""The neural parser's stages in a fit."""

import numpy as np

from nre.parser.seq2seq.parser import NeuralParser
from nre.parser.seq2seq.rewrite import Rewrite
from nre.records import LabelledText
from nre.training.corpus import Corpus
from nre.training.parser_finetuning import finetune_parser
from nre.training.parser_pretraining import pretrain_parser
from nre.training.stages import Result, Stages, Work


def fit_parser(
    corpus: Corpus, precision: float, seed: int, stages: Stages
) -> tuple[NeuralParser, list[Rewrite]]:
    def pretrain(_: np.random.Generator) -> Work[Result]:
        yield 0.0
        return pretrain_parser(corpus.texts, seed=seed, progress=stages.progress).to_arrays()

    parser = NeuralParser.from_arrays(stages.run("Pretraining the parser", pretrain))
    rows = np.flatnonzero(corpus.labelled)
    # Where labels are plenty, the rewrites keep off those that calibrate.
    if len(rows) > 2 * len(corpus.calibrating):
        rows = np.setdiff1d(rows, corpus.calibrating)
    names = np.array(corpus.matcher.labels)
    labelled = [LabelledText(corpus.texts[row], tuple(names[corpus.truth[row] > 0].tolist())) for row in rows]
    return parser, finetune_parser(parser, corpus.matcher.rules, labelled, precision=precision, seed=seed)
