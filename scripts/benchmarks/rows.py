"""The benchmark rows: a data set, a number of labels and the options of the fit."""

import argparse
import random
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from nre.data.model_folder import is_model_folder
from nre.data.rule_files import read_rules
from nre.data.texts import read_labelled
from nre.exact.matcher import Matcher
from nre.model.model import Model
from nre.records import LabelledText, Prediction
from nre.training.options import FitOptions
from nre.training.pipeline import fit_model

ALL = 10**9
SINGLE = FitOptions(single_label=True)


@dataclass(frozen=True)
class Dataset:
    """A folder with `rules.tsv`, `train.jsonl` and `test.jsonl`."""

    matcher: Matcher
    train: list[LabelledText]
    test: list[LabelledText]

    @property
    def train_texts(self) -> list[str]:
        return [item.text for item in self.train]

    @property
    def test_texts(self) -> list[str]:
        return [item.text for item in self.test]

    def table(self, answers: list[LabelledText] | list[Prediction]) -> np.ndarray:
        """[texts, the rules' labels]."""
        return np.array([[label in answer.labels for label in self.matcher.labels] for answer in answers])

    def regex(self, *, single_label: bool) -> np.ndarray:
        return self.table(self.matcher.predict(self.test_texts, single_label=single_label))


@cache
def read_dataset(folder: Path) -> Dataset:
    matcher = Matcher(read_rules(folder / "rules.tsv"))
    return Dataset(
        matcher, *(read_labelled(folder / f"{x}.jsonl", matcher.labels) for x in ("train", "test"))
    )


@dataclass(frozen=True)
class Row:
    """Only `scored` labels count, if any are named."""

    dataset: str
    labels: int
    options: FitOptions
    scored: tuple[str, ...] = ()

    def drawn(self, data: Dataset, draw: int) -> list[LabelledText]:
        return random.Random(draw).sample(data.train, min(self.labels, len(data.train)))

    def columns(self, data: Dataset) -> np.ndarray:
        return np.array([label in self.scored or not self.scored for label in data.matcher.labels])


ROWS = {
    "semeval-0": Row("semeval", 0, SINGLE),
    "semeval-500": Row("semeval", 500, replace(SINGLE, precision=0.89)),
    "semeval-all": Row("semeval", ALL, replace(SINGLE, precision=0.88)),
    "semeval-modules": Row("semeval", ALL, replace(SINGLE, precision=0.88, student="none")),
    "semeval-fast": Row("semeval", 500, replace(SINGLE, precision=0.89, fast=True)),
    "cail-0": Row("cail", 0, FitOptions()),
    "cail-500": Row("cail", 500, FitOptions(precision=0.94)),
    "cail-all": Row("cail", ALL, FitOptions(precision=0.94)),
    "trec-68": Row("trec", 68, SINGLE),
    "sms-68": Row("sms", 68, SINGLE, ("spam",)),
}


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="holds a folder for each data set")
    parser.add_argument("--models", type=Path, default=Path("out"), help="keeps fitted models for later runs")
    return parser


def fitted(name: str, row: Row, data: Dataset, draw: int, models: Path) -> Model:
    """The row's model, fitted unless `models` has it already."""
    folder = models / f"{name}_{draw}" / "model"
    if not is_model_folder(folder):
        started = time.monotonic()
        labelled = row.drawn(data, draw)
        fit_model(data.matcher.rules, data.train_texts, labelled, row.options, progress=True).save(folder)
        print(f"Fitted {name}, draw {draw}, in {time.monotonic() - started:.0f} s.")
    return Model.load(folder)
