"""The routes of `nre serve`."""

import codecs
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel, ValidationError

from nre.data.cells import to_json
from nre.data.results import result_lines
from nre.data.texts import MAX_TEXT_LENGTH, TextRows
from nre.records import Prediction
from nre.service import schema
from nre.service.access import Access, Refusal
from nre.service.app import HEALTH, MAX_BODY, make_app
from nre.service.batching import Batcher
from nre.service.metrics import Metrics, Timing
from nre.service.reloading import Reloader

Body = TypeVar("Body", bound=BaseModel)


@dataclass(frozen=True)
class Limits:
    """Bytes in a body, texts in a request, and texts in all the requests that are not yet answered."""

    body: int = MAX_BODY
    batch: int = 1000
    queue: int = 10_000


class Service:
    """The methods without a request run on the batcher's thread, each on the one model that it finds."""

    def __init__(self, reloader: Reloader, limits: Limits) -> None:
        self.reloader, self.limits, self.batcher = reloader, limits, Batcher(limits.queue)
        self.counts = Metrics(reloader, self.batcher)

    async def predict(self, request: Request) -> Response:
        """The labels of each text, with their evidence."""
        texts = self._within_limits((await _parsed(request, schema.PredictRequest)).texts)
        return Response(await self.batcher.submit(self._answers, texts), media_type="application/json")

    async def explain(self, request: Request) -> schema.Explanation:
        """Why a text got its labels or, with `label`, why it did not get that one."""
        asked = await _parsed(request, schema.ExplainRequest)
        return await self.batcher.submit(
            lambda _: [self._explanation(asked)], self._within_limits([asked.text])
        )

    async def health(self) -> schema.Health:
        """Needs no token."""
        return schema.Health(status="ok", model=self.reloader.served.labeller.id)

    async def model(self) -> schema.Description:
        """What is being served, and whether the latest texts have drifted from its fit."""
        served = self.reloader.served
        labeller, fit = served.labeller, {}
        if model := labeller.model:
            fit = {
                "origin": model.origin.to_dict(),
                "summary": asdict(model.summary),
                "drift": served.watch.drift().to_dict(),
            }
        return schema.Description(
            model=labeller.id,
            labels=labeller.matcher.labels,
            rules=len(labeller.matcher.all_rules),
            single_label=labeller.single_label,
            refused=self.reloader.refusal,
            limits=asdict(self.limits) | {"text": MAX_TEXT_LENGTH},
            **fit,
        )

    async def metrics(self) -> Response:
        """In Prometheus's text format."""
        return Response(generate_latest(self.counts.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def _within_limits(self, texts: list[str]) -> list[str]:
        if len(texts) > (most := min(self.limits.batch, self.limits.queue)):
            raise Refusal(
                413, f"There are {len(texts):,} texts, and the limit is {most:,}. Send them in parts."
            )
        for row, text in enumerate(texts):
            if len(text) > MAX_TEXT_LENGTH:
                raise Refusal(
                    413, f"Text {row} has {len(text):,} characters; the limit is {MAX_TEXT_LENGTH:,}."
                )
        return texts

    def _answers(self, requests: list[list[str]]) -> list[bytes]:
        served = self.reloader.served

        def predict(texts: list[str]) -> Sequence[Prediction]:
            predictions = served.labeller.predict(texts)
            served.watch.add(texts, predictions)
            self.counts.count_batch(predictions)
            return predictions

        texts = [text for own in requests for text in own]
        batch = TextRows("texts", "text", list(range(len(texts))), [{"text": text} for text in texts], texts)
        model_id = served.labeller.id if served.labeller.model else None
        records = iter(
            b"".join(result_lines(predict, [batch], for_sheet=False, model_id=model_id)).split(b"\n")
        )
        layout = b'{"model":%s,"predictions":[%s]}'
        return [layout % (to_json(served.labeller.id), b",".join(islice(records, len(x)))) for x in requests]

    def _explanation(self, asked: schema.ExplainRequest) -> schema.Explanation:
        from nre.review.explain.explain import explain

        labeller, label = self.reloader.served.labeller, asked.label
        if label is None and labeller.single_label and labeller.model is None:
            # A bare matcher would explain every label that fires.
            label = next(iter(labeller.predict([asked.text])[0].labels), None)
        explanation = explain(labeller.model or labeller.matcher, asked.text, label)
        return schema.Explanation(model=labeller.id, explanation=explanation)


async def _parsed(request: Request, shape: type[Body]) -> Body:
    """Whatever the Content-Type says, and in a fraction of the time that FastAPI's parameters take."""
    try:
        return shape.model_validate_json((await request.body()).removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


def _documented(shape: type[BaseModel]) -> dict[str, Any]:
    body = {"required": True, "content": {"application/json": {"schema": shape.model_json_schema()}}}
    errors = {status: {"model": schema.Error} for status in (413, 422, 503)}
    return {"openapi_extra": {"requestBody": body}, "responses": errors}


def make_service(reloader: Reloader, access: Access, limits: Limits) -> FastAPI:
    service = Service(reloader, limits)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with reloader, service.batcher:
            yield

    app = make_app(
        "Neural Rule Engine",
        access,
        max_body=limits.body,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    # The plain route answers, without FastAPI's search for parameters. The second describes it.
    app.add_route("/predict", service.predict, ["POST"], include_in_schema=False)
    app.post("/predict", response_model=schema.Predictions, **_documented(schema.PredictRequest))(
        service.predict
    )
    app.post("/explain", **_documented(schema.ExplainRequest))(service.explain)
    app.get(HEALTH)(service.health)
    app.head(HEALTH, include_in_schema=False)(service.health)
    app.get("/model")(service.model)
    app.get("/metrics", response_class=Response)(service.metrics)
    if access.token:
        bearer = {"bearer": {"type": "http", "scheme": "bearer"}}
        app.openapi()["components"]["securitySchemes"], app.openapi()["security"] = bearer, [{"bearer": []}]
    app.add_middleware(Timing, seconds=service.counts.seconds, routes=frozenset(app.openapi()["paths"]))
    return app
