"""The Fit view: `nre fit` in a child process, into a candidate that the owner keeps or discards."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from nre.data.model_folder import check_model_target, is_model_folder
from nre.data.texts import TextRows
from nre.review.report.cases import Side, make_cases
from nre.review.report.page import report_data
from nre.service.access import Refusal
from nre.service.workbench.project import Project, SavedModel

if TYPE_CHECKING:
    from nre.model.model import Model

COMPARED_TEXTS = 1000
_STAGE = re.compile(r"\[(\d+)/(\d+)\] (.*)")


class Run:
    """One `nre fit`, and what it has printed. If we are killed, it ends on its next line."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self.started, self.is_cancelled = time.monotonic(), False
        self.lines: list[str] = []
        self.stage: tuple[int, int, str] | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-m", "nre", "fit", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        )
        self._reader = threading.Thread(target=self._follow, daemon=True)
        self._reader.start()

    def _follow(self) -> None:
        with self._process:
            for line in map(str.rstrip, self._process.stdout or ()):
                if stage := _STAGE.fullmatch(line):
                    self.stage = int(stage[1]), int(stage[2]), stage[3]
                else:
                    self.lines.append(line)

    @property
    def status(self) -> str:
        if self._reader.is_alive():
            return "running"
        return "done" if not self._process.returncode else "cancelled" if self.is_cancelled else "failed"

    def cancel(self) -> None:
        """A fit survives a kill at any moment, and resumes from its last finished stage."""
        self.is_cancelled = True
        self._process.kill()
        self._reader.join()


class Fitting:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._run: Run | None = None
        folder = project.settings.model.resolve()
        self.candidate = SavedModel(folder.with_name(f"{folder.name}.candidate"), project.settings.device)
        self._difference: tuple[object, dict[str, Any]] = (None, {})

    @property
    def is_running(self) -> bool:
        return self._run is not None and self._run.status == "running"

    def state(self) -> dict[str, Any]:
        run, project = self._run, self.project
        progress = run and {
            "status": run.status,
            "stage": run.stage,
            "seconds": time.monotonic() - run.started,
            "lines": run.lines[-200:],
        }
        is_running = bool(progress and progress["status"] == "running")
        return {
            "run": progress,
            "labelled": len(project.labels.contents().labelled),
            "pinned": len(project.pinned.contents().labelled),
            "current": self._described(project.saved.get()),
            "candidate": None if is_running else self._described(self.candidate.get()),
        }

    def start(self, precision: float | None, *, fast: bool) -> None:
        project, settings = self.project, self.project.settings
        with project.writing:
            if self.is_running or is_model_folder(self.candidate.path):
                raise Refusal(409, "A fit is under way, or its model waits to be kept or discarded.")
            check_model_target(settings.model)
            labelled, pinned = project.labels.contents().labelled, project.pinned.contents().labelled
            values = {
                "--output": self.candidate.path,
                "--labels": labelled and settings.labels,
                "--pinned": pinned and settings.pinned,
                "--phrases": project.phrases.entries() and settings.phrases,
                "--label-column": (labelled or pinned) and settings.reading.get("label_column"),
                "--precision": precision,
            }
            options = [f"{name}={value}" for name, value in values.items() if value] + ["--fast"] * fast
            self._run = Run(
                [*options, *settings.fit_arguments, "--", str(settings.rules), str(settings.texts)]
            )

    def cancel(self) -> None:
        if self._run and self.is_running:
            self._run.cancel()

    def settle(self, model_id: str, *, keep: bool) -> None:
        """`model_id` is the candidate that the owner has seen."""
        with self.project.writing:
            candidate = self.candidate.get()
            if candidate is None or candidate.id != model_id:
                raise Refusal(409, "That model has been kept or discarded in another tab.")
            if keep:
                candidate.save(self.project.settings.model)
            shutil.rmtree(self.candidate.path)
            self._run = None

    def difference(self) -> dict[str, Any]:
        """The report of the candidate beside the current model or, before there is one, its regexes."""
        current, candidate = self.project.saved.get(), self.candidate.get()
        if candidate is None:
            raise Refusal(409, "That model has been kept or discarded in another tab.")
        if self._difference[0] != (current, candidate):
            old = (
                _side(current)
                if current
                else Side.regexes(candidate.matcher, single_label=candidate.single_label)
            )
            new, texts = _side(candidate), self.project.texts.sample(COMPARED_TEXTS)
            # The fit has learned the true labels, so scoring on them would flatter it.
            batch = TextRows("", "text", [0] * len(texts), [{}] * len(texts), texts)
            cases = make_cases(old, new, [(batch, [None] * len(texts))])
            placed = [replace(case, place=self.project.texts.place(case.text)) for case in cases]
            self._difference = (current, candidate), report_data("", placed, old, new)
        return self._difference[1]

    def _described(self, model: Model | None) -> dict[str, Any] | None:
        if model is None:
            return None
        now, then = self.project.rules.book().matcher.all_rules, model.matcher.all_rules
        is_stale = [(x.marked_label, x.source) for x in now] != [(x.marked_label, x.source) for x in then]
        return {"id": model.id, "created": model.origin.created, "stale": is_stale, **asdict(model.summary)}


def _side(model: Model) -> Side:
    return Side(model.id, model.matcher, model.predict, model.single_label)
