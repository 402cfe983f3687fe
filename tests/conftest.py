"""Small models that need no download, and the examples that they are fitted on."""

import csv
import os
import re
from functools import partial
from pathlib import Path

import pytest

import nre

# Waiting threads that spin starve each other when tests start processes on few cores.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ.setdefault("OMP_NUM_THREADS", "1")

DATA = Path(__file__).parent.parent / "data"


def read_example(name, file):
    with (DATA / name / file).open(encoding="utf-8", newline="") as rows:
        return list(csv.DictReader(rows))


def fit_example(name, *, labelled=True, **options):
    rows = read_example(name, "texts.csv") + read_example(name, "labelled.csv")
    labels = [row.get("labels") for row in rows] if labelled else None
    return nre.fit(DATA / name / "rules.tsv", [row["text"] for row in rows], labels, **options)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder with a random two-layer BERT that knows the examples' words."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    text = " ".join(file.read_text(encoding="utf-8") for file in DATA.glob("*/*.csv")).lower()
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(re.findall(r"[a-z]+|\S", text)))]
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def example():
    """The rows of one of an example's files."""
    return read_example


@pytest.fixture(scope="session")
def fit(tiny_encoder):
    """Fits an example by name, on the tiny encoder."""
    return partial(fit_example, encoder=tiny_encoder)


@pytest.fixture(scope="session")
def model(tiny_encoder):
    """The English relation example, with labels. A random encoder cannot reach the regexes' precision."""
    return fit_example("relations", single_label=True, precision=0.8, encoder=tiny_encoder)


@pytest.fixture(scope="session")
def chinese_model(tiny_encoder):
    """The Chinese crime example, with labels."""
    return fit_example("crime", encoder=tiny_encoder)


@pytest.fixture(scope="session")
def model_folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "model"
    model.save(folder)
    return folder
