"""The page and the routes that its views call. Each takes JSON and answers with JSON."""

import random
from hashlib import sha256
from typing import Annotated, Any

from fastapi import Body, FastAPI
from pydantic import BaseModel, Field
from starlette.responses import HTMLResponse

from nre.data.texts import MAX_TEXT_LENGTH
from nre.review.page.document import document
from nre.review.pick import Pick
from nre.review.report.page import ASSETS as REPORT_ASSETS
from nre.service.app import make_app
from nre.service.workbench import rule_editing, trial
from nre.service.workbench.fitting import Fitting
from nre.service.workbench.labelling import Labelling
from nre.service.workbench.phrases import Phrases
from nre.service.workbench.project import Project
from nre.service.workbench.rule_file import Draft

_SCRIPTS = ("server", "label", "rules", "editor", "trial", "obstacles", "phrases", "fit", "workbench")
ASSETS = [
    *REPORT_ASSETS,
    "service/workbench/page/workbench.css",
    *(f"service/workbench/page/{name}.js" for name in _SCRIPTS),
]


Text = Annotated[str, Body(embed=True, max_length=MAX_TEXT_LENGTH)]
Flag = Annotated[bool, Body(embed=True)]
Labels = Annotated[tuple[str, ...] | None, Body(embed=True)]


class RuleRequest(BaseModel):
    """`was` is the rule that the page showed on `line`. A new rule has none, and a deletion no `draft`."""

    line: int = 0
    was: Draft | None = None
    draft: Draft | None = None
    start: int = Field(0, ge=0)

    @property
    def shown(self) -> tuple[int, Draft] | None:
        return (self.line, self.was) if self.was else None


class PhraseRequest(BaseModel):
    label: str | None
    phrase: str
    stand_in: str
    keep: bool | None


def make_workbench(project: Project, fitting: Fitting) -> FastAPI:
    app = make_app("nre workbench", openapi_url=None)
    settings = project.settings
    files = {
        name: str(getattr(settings, name))
        for name in ("rules", "texts", "labels", "pinned", "phrases", "model")
    }
    data = {
        # Another project may get the same port, and must not find this one's drafts in the tab.
        "id": sha256(
            f"{settings.rules.resolve()} {settings.labels.resolve()}".encode(errors="replace")
        ).hexdigest()[:16],
        "files": files,
        "texts": len(project.texts.distinct),
        "singleLabel": settings.single_label,
    }
    page = document("nre workbench", ASSETS, data, connects=True)

    @app.get("/")
    def show() -> HTMLResponse:
        # The page states the rest of its policy itself. Framing can only be refused in a header.
        return HTMLResponse(page, headers={"Content-Security-Policy": "frame-ancestors 'none'"})

    _label_routes(app, Labelling(project))
    _rule_routes(app, project)
    _trial_routes(app, project)
    _phrase_routes(app, Phrases(project))
    _fit_routes(app, fitting)
    return app


def _label_routes(app: FastAPI, labelling: Labelling) -> None:
    app.post("/api/label/state")(labelling.state)
    app.post("/api/label/unskip")(labelling.unskip)

    @app.post("/api/label/answer")
    def answer(text: Text, random: Flag, labels: Labels = None, was: Labels = None) -> Any:
        return labelling.answer(Pick(text, random, labels), was)

    @app.post("/api/label/skip")
    def skip(text: Text) -> Any:
        return labelling.skip(text)

    @app.post("/api/label/vanished")
    def settle_vanished(restore: Flag) -> Any:
        return labelling.settle_vanished(restore=restore)


def _rule_routes(app: FastAPI, project: Project) -> None:
    @app.post("/api/rules/list")
    def list_rules() -> Any:
        return rule_editing.list_rules(project)

    @app.post("/api/rules/preview")
    def preview(edit: RuleRequest) -> Any:
        return rule_editing.try_draft(project, edit.shown, edit.draft or Draft("", ""), edit.start)

    @app.post("/api/rules/save")
    def save(edit: RuleRequest) -> Any:
        with project.writing:
            rule = project.rules.save(edit.shown, edit.draft)
            return rule_editing.list_rules(project) | {"line": rule and rule.line}


def _trial_routes(app: FastAPI, project: Project) -> None:
    @app.post("/api/try/run")
    def run(text: Text, all: Flag = False) -> Any:
        return trial.try_text(project, text, explains_all=all)

    @app.post("/api/try/example")
    def example() -> Any:
        return {"text": random.choice(project.texts.distinct)}

    @app.post("/api/try/explain")
    def explain(text: Text, label: Text) -> Any:
        return {"explanation": trial.explain_label(project, text, label)}

    @app.post("/api/try/pin")
    def pin(text: Text, labels: Labels = None) -> None:
        trial.pin(project, text, labels)

    @app.post("/api/try/forbid")
    def forbid(text: Text, label: Text, words: Text) -> Any:
        return trial.forbid(project, text, label, words)


def _phrase_routes(app: FastAPI, phrases: Phrases) -> None:
    app.post("/api/phrases/list")(phrases.state)

    @app.post("/api/phrases/decide")
    def decide(choice: PhraseRequest) -> None:
        phrases.decide(choice.label, choice.phrase, choice.stand_in, choice.keep)


def _fit_routes(app: FastAPI, fitting: Fitting) -> None:
    app.post("/api/fit/state")(fitting.state)
    app.post("/api/fit/cancel")(fitting.cancel)
    app.post("/api/fit/difference")(fitting.difference)

    @app.post("/api/fit/start")
    def start(fast: Flag, precision: Annotated[float | None, Body(embed=True)] = None) -> None:
        fitting.start(precision, fast=fast)

    @app.post("/api/fit/settle")
    def settle(id: Text, keep: Flag) -> None:
        fitting.settle(id, keep=keep)
