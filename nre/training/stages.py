"""Running the stages of a fit: each with its own seed, a progress bar and a checkpoint."""

import hashlib
import sys
import time
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy
import torch
from torch import nn
from tqdm import tqdm

from nre import __version__
from nre.data.output import atomic_file
from nre.data.terminal import printable
from nre.errors import NreError

Result = dict[str, np.ndarray]
Value = TypeVar("Value")
# Work yields the share of it that is done, and returns its value.
Work = Generator[float, None, Value]


class Stages:
    """A stage's result depends only on the inputs and earlier results, so a resumed fit is the same fit."""

    def __init__(self, inputs: Any, seed: int, checkpoints: Path | None, *, progress: bool) -> None:
        described = repr((__version__, inputs)).encode(errors="backslashreplace")
        self.fingerprint = hashlib.sha256(described).hexdigest()[:16]
        self.seed, self.checkpoints, self.progress = seed, checkpoints, progress
        self.started = self.count = 0

    def announce(self, plan: str, stages: int) -> None:
        self.count = stages
        self.say(plan)

    def _start(self, name: str) -> None:
        self.started += 1
        if not sys.stderr.isatty():
            self.say(f"[{self.started}/{self.count}] {name}")

    def rng(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(name.encode())])

    @contextmanager
    def seeded(self, name: str) -> Iterator[np.random.Generator]:
        """Seeds torch too, and leaves the caller's random state as it was."""
        rng = self.rng(name)
        seed, gpus = int(rng.integers(2**62)), torch.cuda.default_generators  # none until CUDA is in use
        with torch.random.fork_rng(range(len(gpus)), device_type="cuda"):
            for generator in (torch.default_generator, *gpus):
                generator.manual_seed(seed)
            yield rng

    def show(self, name: str, work: Work[Value]) -> Value:
        self._start(name)
        started = time.monotonic()
        style = "{desc} {percentage:3.0f}% |{bar:30}| {remaining} left"
        hidden = None if self.progress else True
        with tqdm(total=1, desc=name, bar_format=style, leave=False, disable=hidden) as bar:
            try:
                while True:
                    bar.update(min(next(work), 1) - bar.n)
            except StopIteration as finished:
                value: Value = finished.value
        self.say(f"{name}: {time.monotonic() - started:.0f} s")
        return value

    def say(self, message: str) -> None:
        if self.progress:
            print(printable(message, keep="\n"), file=sys.stderr, flush=True)

    def run(
        self, name: str, work: Callable[[np.random.Generator], Work[Result]], trains: nn.Module | None = None
    ) -> Result:
        """Do the work or take its result from a checkpoint, together with the weights that it `trains`."""
        trains = trains if trains is not None else nn.Module()
        file = self.checkpoints and self.checkpoints / f"{self.fingerprint}-{zlib.crc32(name.encode()):08x}"
        if file and (result := _load(file)) is not None:
            trains.load_state_dict({key: torch.from_numpy(result[f"/{key}"]) for key in trains.state_dict()})
            self._start(name)
            self.say(f"{name}: resumed")
            return result
        with self.seeded(name) as rng:
            result = self.show(name, work(rng))
        if file:
            _save(file, result | {f"/{key}": x.cpu().numpy() for key, x in trains.state_dict().items()})
        return result


def part(work: Work[Value], start: float, end: float) -> Work[Value]:
    """Work that takes a stage's progress from `start` to `end`."""
    try:
        while True:
            yield start + next(work) * (end - start)
    except StopIteration as finished:
        value: Value = finished.value
        return value


def _load(file: Path) -> Result | None:
    """None if the checkpoint is missing or cut short, so that its stage is done again."""
    try:
        return safetensors.numpy.load_file(file)
    except (OSError, safetensors.SafetensorError):
        return None


def _save(file: Path, arrays: Result) -> None:
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise NreError(f"Cannot write a checkpoint in {file.parent}: {error.strerror}.") from None
    with atomic_file(file) as stream:
        stream.write(
            safetensors.numpy.save({key: np.require(x, requirements="C") for key, x in arrays.items()})
        )
