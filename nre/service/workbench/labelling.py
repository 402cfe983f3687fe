"""The Label view: which text comes next, saving an answer, and what more answers would be worth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nre.records import LabelledText
from nre.review.metrics import micro_counts
from nre.review.pick import Pick, pick
from nre.review.report.figures import interval
from nre.service.workbench.label_file import Contents
from nre.service.workbench.project import Project

SHEET = 100
MORE_LABELS = (0, 50, 100, 200, 500, 1000)
RATE_TEXTS = 1000
USUAL_PRECISION = 0.9


class Labelling:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._sheet: list[Pick] = []
        self._drawn: list[str] = []
        self._picked_by: object = None
        self._skipped: set[str] = set()
        # A spreadsheet that had the file open may save its older copy over these.
        self._given: dict[str, Pick] = {}
        self._rate: tuple[object, float] = (None, 0.0)

    def state(self) -> dict[str, Any]:
        project = self.project
        with project.writing:
            contents = project.labels.contents()
            waiting = self._waiting(contents) or self._pick(contents)
            labelled = contents.labelled
            return {
                "next": waiting
                and {
                    "text": waiting.text,
                    "random": waiting.random,
                    "place": project.texts.place(waiting.text),
                },
                "labels": project.rules.book().matcher.labels,
                "labelled": len(labelled),
                "random": sum(item.random for item in labelled),
                "skipped": sum(contents.labels_of(text) is None for text in self._skipped),
                "vanished": len(self._vanished(contents)),
                "outlook": self._outlook([item for item in labelled if item.random]),
            }

    def answer(self, answer: Pick, was: tuple[str, ...] | None) -> dict[str, Any]:
        """`was` is what the page took the file to say. Nobody's answer is replaced unseen."""
        with self.project.writing:
            contents = self.project.labels.contents()
            held = contents.labels_of(answer.text)
            if held not in (was, answer.labels):
                return {"conflict": {"labels": held}}
            if held != answer.labels:
                self.project.labels.write([answer, *self._joining_sample(contents, answer)])
            self._given[answer.text] = answer
            return self.state()

    def skip(self, text: str) -> dict[str, Any]:
        self._skipped.add(text)
        return self.state()

    def unskip(self) -> dict[str, Any]:
        self._skipped.clear()
        return self.state()

    def settle_vanished(self, *, restore: bool) -> dict[str, Any]:
        with self.project.writing:
            vanished = self._vanished(self.project.labels.contents())
            if restore and vanished:
                self.project.labels.write(vanished)
            for item in vanished if not restore else ():
                del self._given[item.text]
            return self.state()

    def _vanished(self, contents: Contents) -> list[Pick]:
        given = (item for item in self._given.values() if item.labels is not None)
        return [item for item in given if contents.labels_of(item.text) is None]

    def _is_open(self, contents: Contents, text: str) -> bool:
        return text not in self._skipped and contents.labels_of(text) is None

    def _waiting(self, contents: Contents) -> Pick | None:
        """The blank rows of a sheet from `nre pick` come first."""
        blank = [line.pick for line in contents.lines if line.is_picked and line.pick.text.strip()]
        sheet = self._sheet if self._picked_by is self.project.saved.get() else []
        return next((item for item in blank + sheet if self._is_open(contents, item.text)), None)

    def _pick(self, contents: Contents) -> Pick | None:
        project = self.project
        texts = [text for text in project.texts.distinct if text not in self._skipped]
        if not any(self._is_open(contents, text) for text in texts):
            return None
        # Where the file cannot mark a text as hard, it would pass for a random one.
        model = project.model() if contents.end is None or contents.end.takes_picked else None
        picks = pick(model, texts, SHEET, contents.labelled, most_scored=0)
        self._sheet, self._picked_by = [x for x in picks if x.labels is None], project.saved.get()
        self._drawn = [x.text for x in picks if x.labels is not None and x.random]
        return self._sheet[0]

    def _joining_sample(self, contents: Contents, answer: Pick) -> list[Pick]:
        """With a sheet's last answer, the earlier hard texts that its random draw met become random."""
        if any(self._is_open(contents, x.text) for x in self._sheet if x.text != answer.text):
            return []
        met = [contents.by_text[x].pick for x in self._drawn if x in contents.by_text and x != answer.text]
        return [replace(item, random=True) for item in met if not item.random]

    def _outlook(self, sample: Sequence[LabelledText]) -> dict[str, Any]:
        """The regexes' precision so far, and the interval that a fit can expect with more labels."""
        matcher, model = self.project.rules.book().matcher, self.project.saved.get()
        fired = matcher.predict([x.text for x in sample], single_label=self.project.settings.single_label)
        counts = micro_counts([x.labels for x in fired], [x.labels for x in sample], matcher.labels)
        # Ten imagined labels keep the first few answers from swinging the forecast.
        precision = (counts.right + 10 * USUAL_PRECISION) / (counts.given + 10)
        rate, random_share, given = self._labels_a_text(), 1.0, float(counts.given)
        if model:
            precision = model.summary.estimate.precision if model.summary.estimate else precision
            rate, random_share = min(rate * model.summary.gain, max(rate, 1)), 0.5
            given = rate * len(sample)
        totals = {more: given + rate * random_share * more for more in MORE_LABELS}
        intervals = {more: interval(precision * total, total) for more, total in totals.items()}
        return {
            "regex": counts.given and [counts.precision, interval(counts.right, counts.given)],
            "ofModel": model is not None,
            "steps": [(more, (high - low) / 2) for more, (low, high) in intervals.items()],
        }

    def _labels_a_text(self) -> float:
        matcher = self.project.rules.book().matcher
        if self._rate[0] is not matcher:
            texts = self.project.texts.sample(RATE_TEXTS)
            found = matcher.predict(texts, single_label=self.project.settings.single_label)
            self._rate = matcher, sum(len(x.labels) for x in found) / len(texts)
        return self._rate[1]
