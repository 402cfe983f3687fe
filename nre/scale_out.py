"""A job on a Dask cluster: one task a file, joined in the files' order.

Workers read the inputs and the model, and write their parts, on a file system that all machines share.
A part appears whole or not at all, so Dask may repeat the task of a worker that died.
"""

import logging
import os
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from nre.data.output import atomic_file
from nre.data.results import Predict
from nre.data.rule_files import read_rules
from nre.data.source import StrPath
from nre.data.texts import input_files
from nre.errors import NreError
from nre.labelling import Job

log = logging.getLogger(__name__)

LOCAL = "local"
CONNECT_SECONDS = 10
MODEL_BYTES = 2 << 30
CHUNK_BYTES = 1 << 20

_loading = threading.Lock()
_loaded: dict[Path, Predict] = {}


def _label_file(job: Job, file: str, part: Path) -> Path:
    if not part.parent.is_dir():
        raise NreError(
            f"A worker cannot see {part.parent}. Write the output to a folder that all machines share."
        )
    with _loading:
        # Each run has its own folder of parts, so a model that was fitted again is loaded again.
        if part.parent not in _loaded:
            _loaded.clear()
            _loaded[part.parent] = job.load()
        predict = _loaded[part.parent]
    with atomic_file(part) as output:
        output.writelines(job.results(predict, file))
    return part


def _ignore_interrupts() -> None:
    """Ctrl-C reaches local workers too. The command stops them itself, without their tracebacks."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def local_cluster(workers: int) -> Any:
    """Worker processes that only this machine can reach."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # The scheduler runs a status server even without a dashboard.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )


@contextmanager
def _connect(address: str, files: int, has_model: bool) -> Iterator[Any]:
    try:
        from dask.system import CPU_COUNT
        from distributed import Client
        from distributed.system import MEMORY_LIMIT
    except ImportError:
        raise NreError("--dask needs Dask: pip install 'dask[distributed]'") from None

    with ExitStack() as stack:
        target: Any = address
        if address == LOCAL:
            room = max(1, MEMORY_LIMIT // MODEL_BYTES) if has_model else files
            target = stack.enter_context(local_cluster(min(files, CPU_COUNT, room)))
        try:
            client = stack.enter_context(Client(target, timeout=CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise NreError(f"No Dask scheduler answers at {address}: {error}") from None
        if address == LOCAL:
            client.run(_ignore_interrupts)
        yield client


def _shared_path(path: str | None) -> str | None:
    """Workers have working folders of their own, and none of our pipes."""
    if path is not None and not (os.path.isfile(path) or os.path.isdir(path)):
        raise NreError(f"--dask needs files that workers can read, and {path} is not one.")
    return path and os.path.abspath(path)


def results_on_cluster(job: Job, texts: StrPath, address: str, scratch: Path) -> Iterator[bytes]:
    """What `job.results` gives in one process. Parts wait in a hidden folder under `scratch`."""
    files = [_shared_path(str(file)) for file in input_files(texts)]
    if len(files) == 1:
        log.warning("One file is one task. Split it into a folder of files to use several workers.")
    job = replace(job, model=_shared_path(job.model), rules=_shared_path(job.rules))
    if job.rules is not None:
        read_rules(job.rules, job.encoding)  # A broken rule is reported before any worker starts.
    with (
        tempfile.TemporaryDirectory(
            ".partial", ".nre-", scratch.resolve(), ignore_cleanup_errors=True
        ) as parts,
        _connect(address, len(files), job.model is not None) as client,
    ):
        from distributed import KilledWorker

        futures = [
            client.submit(_label_file, job, file, Path(parts, f"{number}.jsonl"), priority=-number)
            for number, file in enumerate(files)
        ]
        for file, future in zip(files, futures, strict=True):
            try:
                part = future.result()
            except KilledWorker:
                raise NreError(f"Several workers died on {file}. They may be short of memory.") from None
            future.release()
            with part.open("rb") as lines:
                while chunk := lines.readlines(CHUNK_BYTES):
                    yield b"".join(chunk)
            part.unlink()
