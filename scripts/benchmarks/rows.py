"""The benchmark rows: a data set, a number of labels and the options of the fit."""

import argparse
import random
import time
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

import nre
from nre.data.model_folder import is_model_folder
from nre.exact.matcher import Matcher
from nre.model.model import Model
from nre.records import LabelledText, Prediction
from nre.training.options import FitOptions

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
    matcher = Matcher(nre.read_rules(folder / "rules.tsv"))
    return Dataset(
        matcher, *(nre.read_labelled(folder / f"{x}.jsonl", matcher.labels) for x in ("train", "test"))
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

    def fit(self, data: Dataset, draw: int, *, progress: bool = False) -> Model:
        """The fit sees the training texts, and the labels of the drawn ones alone."""
        labelled = self.drawn(data, draw) or None
        return nre.fit(
            data.matcher.rules, data.train_texts, labelled, progress=progress, **asdict(self.options)
        )


ROWS = {
    "semeval-0": Row("semeval", 0, SINGLE),
    "semeval-500": Row("semeval", 500, replace(SINGLE, precision=0.89)),
    "semeval-all": Row("semeval", ALL, replace(SINGLE, precision=0.88)),
    "semeval-modules": Row("semeval", ALL, replace(SINGLE, precision=0.88, student="none")),
    "cail-0": Row("cail", 0, FitOptions()),
    "cail-500": Row("cail", 500, FitOptions(precision=0.94)),
    "cail-all": Row("cail", ALL, FitOptions(precision=0.94)),
    "cail-modules": Row("cail", ALL, FitOptions(precision=0.94, student="none")),
    "trec-68": Row("trec", 68, SINGLE),
    "sms-68": Row("sms", 68, SINGLE, ("spam",)),
    "clinc-0": Row("clinc", 0, SINGLE),
    "clinc-200": Row("clinc", 200, SINGLE),
    "acts-0": Row("acts", 0, SINGLE),
    "acts-200": Row("acts", 200, SINGLE),
    "persons-200": Row("persons", 200, SINGLE),
    "divorce-200": Row("divorce", 200, FitOptions()),
    "chemprot-200": Row("chemprot", 200, SINGLE),
    "imdb-200": Row("imdb", 200, SINGLE),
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
        row.fit(data, draw, progress=True).save(folder)
        print(f"Fitted {name}, draw {draw}, in {time.monotonic() - started:.0f} s.")
    return nre.load(folder)
