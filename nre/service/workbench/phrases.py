"""The Phrases view: the model's phrase book, under the decisions in the owner's sheet."""

from dataclasses import asdict
from typing import Any

from nre.errors import NreError
from nre.modules.book import key_of
from nre.parser.tree import Find, leaves
from nre.review.phrases import list_phrases
from nre.service.workbench.phrase_file import decision, is_about
from nre.service.workbench.project import Project

COUNTED_TEXTS = 1000


class Phrases:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._listed: tuple[object, list[dict[str, Any]]] = (None, [])

    def state(self) -> dict[str, Any]:
        entries, listed = self.project.phrases.entries(), self._listings()
        unlisted = [
            {"texts": 0, "judged": 0, "right": 0, "example": "", **asdict(entry)}
            for entry in dict.fromkeys(entries)
            if not any(is_about(entry, *_subject(row)) for row in listed or ())
        ]
        return {
            "entries": [
                row | {"keep": decision(entries, *_subject(row))} for row in [*(listed or ()), *unlisted]
            ],
            "hasBook": listed is not None,
            "labels": self.project.rules.book().matcher.labels,
            "phrases": self._rule_phrases(),
        }

    def decide(self, label: str | None, phrase: str, stand_in: str, keep: bool | None) -> None:
        with self.project.writing:
            is_new = keep and decision(self.project.phrases.entries(), label, phrase, stand_in) is None
            if is_new and key_of(phrase) not in map(key_of, self._rule_phrases()):
                raise NreError(f"No rule has the phrase {phrase!r}. Choose one from the list.")
            self.project.phrases.decide(label, phrase.strip(), stand_in.strip(), keep)

    def _rule_phrases(self) -> list[str]:
        programs = (rule.program for rule in self.project.rules.book().matcher.rules)
        found = (leaf for x in programs for part in (x.positive, x.negative) if part for leaf in leaves(part))
        return list(dict.fromkeys(x.phrase.strip() for x in found if isinstance(x, Find) and x.can_go_soft))

    def _listings(self) -> list[dict[str, Any]] | None:
        """Counted without the sheet, so that an entry that is struck out still shows what it would do."""
        model, labelled = self.project.model(phrases=False), self.project.labels.contents().labelled
        if model is None or model.learned.soft is None:
            return None
        if self._listed[0] != (model, labelled):
            found = list_phrases(model, self.project.texts.sample(COUNTED_TEXTS), labelled[-COUNTED_TEXTS:])
            self._listed = (model, labelled), [asdict(x) for x in sorted(found, key=lambda x: -x.texts)]
        return self._listed[1]


def _subject(row: dict[str, Any]) -> tuple[str | None, str, str]:
    return row["label"], row["phrase"], row["stand_in"]
