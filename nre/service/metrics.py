"""The service's Prometheus metrics. No value or label of theirs comes from a request's content."""

import time
from collections import Counter as Tally
from collections.abc import Iterator, Sequence

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nre.records import Prediction
from nre.service.batching import Batcher
from nre.service.reloading import Reloader

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics(Collector):
    def __init__(self, reloader: Reloader, batcher: Batcher) -> None:
        self._reloader, self._batcher = reloader, batcher
        self._labels: Tally[tuple[str, str]] = Tally()
        self.registry = registry = CollectorRegistry()
        self.seconds = Histogram(
            "nre_request_seconds", "Requests' times", ["route", "status"], buckets=_SECONDS, registry=registry
        )
        self._texts = Counter("nre_texts", "Texts labelled", registry=registry)
        self._batches = Counter("nre_batches", "Calls of the model", registry=registry)
        ProcessCollector(registry=registry)
        registry.register(self)

    def count_batch(self, predictions: Sequence[Prediction]) -> None:
        self._texts.inc(len(predictions))
        self._batches.inc()
        self._labels.update((item.label, item.kind) for found in predictions for item in found.evidence)

    def collect(self) -> Iterator[Metric]:
        served, refused = self._reloader.served, self._reloader.refusal is not None
        model = GaugeMetricFamily("nre_model_info", "The ID of the model in use", labels=["id"])
        model.add_metric([served.labeller.id], 1)
        labels = CounterMetricFamily("nre_labels", "Labels given", labels=["label", "kind"])
        for key, count in list(self._labels.items()):
            labels.add_metric(key, count)
        yield from (model, labels)
        yield GaugeMetricFamily("nre_reload_refused", "1 while the files at the path are refused", refused)
        yield GaugeMetricFamily("nre_queued_texts", "Texts waiting or being labelled", self._batcher.texts)
        if (drift := served.watch.drift()).measures:
            yield GaugeMetricFamily("nre_drift", "1 while the fit's estimate does not apply", drift.drifted)
            for field, meaning in (
                ("fit", "In the fit"),
                ("now", "In the latest texts"),
                ("drifted", "0 or 1"),
            ):
                family = GaugeMetricFamily(f"nre_drift_{field}", meaning, labels=["measure"])
                for measure in drift.measures:
                    family.add_metric([measure.name], getattr(measure, field))
                yield family


class Timing:
    """Middleware that times each request, refused ones too. Paths that are not `routes` count as `other`."""

    def __init__(self, app: ASGIApp, seconds: Histogram, routes: frozenset[str]) -> None:
        self.app, self.seconds, self.routes = app, seconds, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def send_timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = scope["path"] if scope["path"] in self.routes else "other"
                self.seconds.labels(route, message["status"]).observe(time.perf_counter() - start)
            await send(message)

        await self.app(scope, receive, send_timed)
