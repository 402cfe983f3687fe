"""The model at a path, taken up anew when its files change."""

from __future__ import annotations

import gc
import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nre.data.source import StrPath
from nre.errors import NreError
from nre.model.drift import DriftWatch
from nre.model.labeller import Labeller
from nre.service.app import log_failure

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
DRIFT_WINDOW = 1000
# Makes a model do its one-time work, such as loading a dictionary, before any request waits for it.
_TRIAL_TEXTS = ["A trial text.", "这是一条试用的文本。"]


@dataclass(frozen=True)
class Served:
    labeller: Labeller
    watch: DriftWatch


def _stamp(paths: Sequence[StrPath]) -> list[object]:
    """Differs after any file under `paths` is written, replaced or removed, or a link to it is moved."""
    stamp: list[object] = []
    for path in map(Path, paths):
        with suppress(OSError):
            for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                with suppress(OSError):
                    stat = file.stat()
                    stamp.append((file, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return stamp


class Reloader:
    """`served` is always whole and tried. `refusal` says why the files now at `paths` are not in use."""

    def __init__(self, load: Callable[[], Labeller], paths: Sequence[StrPath]) -> None:
        self._load, self._paths = load, paths
        self._tried = self._seen = _stamp(paths)
        self.served = self._open()
        self.refusal: str | None = None
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Reloader:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join()

    def _open(self) -> Served:
        labeller = self._load()
        labeller.predict(_TRIAL_TEXTS)
        if labeller.model is None:
            return Served(labeller, DriftWatch(None))
        watch = labeller.model.watch_drift(require_rule=labeller.require_rule, window=DRIFT_WINDOW)
        return Served(labeller, watch)

    def _run(self) -> None:
        while not self._stopped.wait(POLL_SECONDS):
            # Half a rule file may well parse, so files that are still changing are left alone.
            previous, self._seen = self._seen, _stamp(self._paths)
            if previous == self._seen != self._tried:
                self._reload()

    def _reload(self) -> None:
        served, refusal = self.served, None
        try:
            served = self._open()
        except (NreError, OSError) as error:
            refusal = str(error)
        except Exception as error:
            log_failure("Loading", error)
            refusal = f"Loading failed with {type(error).__name__}."
        if _stamp(self._paths) != self._seen:
            return
        old, new = self.served.labeller.id, served.labeller.id
        if refusal:
            log.warning("Still serving %s, because the new files were refused. %s", old, refusal)
        elif new != old:
            log.warning("Now serving %s in place of %s.", new, old)
            self.served = served
        self.refusal, self._tried = refusal, self._seen
        gc.collect()
