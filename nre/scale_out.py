"""A job on a Dask cluster: one task a file, joined in the files' order.

Workers read the inputs and the model, and write their parts, on a file system that all machines share.
A part appears whole or not at all, so Dask may repeat the task of a worker that died.
"""

from __future__ import annotations

import logging
import os
import secrets
import signal
import tempfile
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nre.data.output import atomic_file
from nre.data.source import StrPath
from nre.data.texts import input_files
from nre.errors import NreError
from nre.labelling import Job

if TYPE_CHECKING:
    from nre.model.drift import DriftWatch, Tally

log = logging.getLogger(__name__)

LOCAL = "local"
CONNECT_SECONDS = 10
MODEL_BYTES = 2 << 30
CHUNK_BYTES = 1 << 20

_loading = threading.Lock()
_loaded: dict[Path, Any] = {}


def _label_file(job: Job, file: str, part: Path) -> Tally | None:
    if not os.access(part.parent, os.W_OK):
        raise NreError(
            f"A worker cannot reach {part.parents[2]}. Write the output to a folder that all machines share."
        )
    with _loading:
        # Each run has its own folder of parts, so a model that was fitted again is loaded again.
        if part.parent not in _loaded:
            _loaded.clear()
            _loaded[part.parent] = job.load()
        labeller = _loaded[part.parent]
    watch = job.watch(labeller)
    with atomic_file(part, make_folder=False) as output:
        output.writelines(job.results(labeller, file, watch))
    part.chmod(0o644)  # The command may run under another user, and the folder keeps the rest out.
    return watch.tally if watch else None


@contextmanager
def _parts_folder(scratch: Path, *, is_shared: bool) -> Iterator[Path]:
    """Workers may run under any user, so a shared folder is open to all who have been told its name."""
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        ".partial", ".nre-", scratch.resolve(), ignore_cleanup_errors=True
    ) as outer:
        inner = Path(outer, secrets.token_hex(16))
        inner.mkdir()
        if is_shared:
            inner.chmod(0o777)
            os.chmod(outer, 0o711)
        try:
            yield inner
        finally:
            with suppress(OSError):
                inner.rename(inner.with_name("closed"))  # A worker that is still busy can add nothing now.


def _ignore_interrupts() -> None:
    """Ctrl-C reaches local workers too. The command stops them itself, without their tracebacks."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def local_cluster(workers: int) -> Any:
    """Worker processes on loopback. They run any code they are sent, so they demand one-time TLS keys."""
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        security=True,
        dashboard_address=None,
        # The scheduler runs a status server even without a dashboard.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        memory_limit=0,
        silence_logs=logging.CRITICAL,
    )


@contextmanager
def _connect(address: str, files: int, has_model: bool) -> Iterator[Any]:
    try:
        import cryptography  # noqa: F401
        from dask.system import CPU_COUNT
        from distributed import Client
        from distributed.system import MEMORY_LIMIT
    except ImportError:
        raise NreError("--dask needs Dask: pip install 'dask[distributed]' cryptography") from None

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


def results_on_cluster(
    job: Job, texts: StrPath, address: str, scratch: Path, watch: DriftWatch | None = None
) -> Generator[bytes, None, None]:
    """What `job.results` gives in one process. Parts wait in a hidden folder under `scratch`."""
    files = [_shared_path(str(file)) for file in input_files(texts)]
    if len(files) == 1:
        log.warning("One file is one task. Split it into a folder of files to use several workers.")
    job = replace(job, model=_shared_path(job.model))
    with (
        _parts_folder(scratch, is_shared=address != LOCAL) as folder,
        _connect(address, len(files), job.model is not None) as client,
    ):
        from distributed import KilledWorker

        sent = client.submit(copy, job, pure=False)  # Once, and not with every file.
        parts = [folder / f"{number}.jsonl" for number in range(len(files))]
        futures = [client.submit(_label_file, sent, files[at], x, priority=-at) for at, x in enumerate(parts)]
        for file, part, future in zip(files, parts, futures, strict=True):
            try:
                tally = future.result()
            except KilledWorker:
                raise NreError(f"Several workers died on {file}. They may be short of memory.") from None
            if watch:
                watch.tally += tally
            with part.open("rb") as lines:
                while chunk := lines.readlines(CHUNK_BYTES):
                    yield b"".join(chunk)
            future.release()
            part.unlink()
