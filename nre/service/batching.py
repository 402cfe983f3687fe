"""One thread runs the model, on all the requests that came while it was busy."""

from __future__ import annotations

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from nre.service.access import Refusal

T = TypeVar("T")
# Gives one answer for each request, which is a list of texts.
Work = Callable[[list[list[str]]], Sequence[T]]

MAX_QUEUED_CHARACTERS = 20_000_000
BATCH_TEXTS = 512
# A batch waits for the clients of the last one to come back, for at most this share of the last one's time.
LINGER_SHARE = 0.5
MAX_LINGER_SECONDS = 0.005


@dataclass(eq=False)
class _Request(Generic[T]):
    work: Work[T]
    texts: list[str]
    answer: asyncio.Future[T] = field(default_factory=asyncio.Future)


class Batcher:
    """Neighbours in the queue that ask for the same `work` share a call of it."""

    def __init__(self, max_texts: int) -> None:
        self.max_texts = max_texts
        self.texts = self._characters = 0
        self._queue: deque[_Request[Any]] = deque()
        self._changed = threading.Condition()
        self._awaited = 1
        self._closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Batcher:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    async def submit(self, work: Work[T], texts: list[str]) -> T:
        characters = sum(map(len, texts))
        if self.texts and (
            self.texts + len(texts) > self.max_texts or self._characters + characters > MAX_QUEUED_CHARACTERS
        ):
            raise Refusal(503, f"The queue is full: {self.texts:,} texts are waiting. Try again shortly.")
        request = _Request(work, texts)
        self.texts, self._characters = self.texts + len(texts), self._characters + characters
        with self._changed:
            self._queue.append(request)
            if len(self._queue) in (1, self._awaited):
                self._changed.notify()
        try:
            return await request.answer
        finally:
            self.texts, self._characters = self.texts - len(texts), self._characters - characters

    def _run(self) -> None:
        linger = 0.0
        while batch := self._next_batch(linger):
            start = time.perf_counter()
            outcomes = _outcomes(batch[0].work, [request.texts for request in batch])
            linger = min((time.perf_counter() - start) * LINGER_SHARE, MAX_LINGER_SECONDS)
            self._awaited = len(batch) + len(self._queue)
            batch[0].answer.get_loop().call_soon_threadsafe(_answer, batch, outcomes)

    def _next_batch(self, linger: float) -> list[_Request[Any]]:
        """Empty once closed. A lone client never waits: the last batch had nobody else to wait for."""
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closed)
            self._changed.wait_for(lambda: len(self._queue) >= self._awaited or self._closed, linger)
            batch: list[_Request[Any]] = []
            size = 0
            while self._queue and size < BATCH_TEXTS and (not batch or self._queue[0].work == batch[0].work):
                batch.append(self._queue.popleft())
                size += len(batch[-1].texts)
            return batch


def _outcomes(work: Work[T], requests: list[list[str]]) -> list[T | Exception]:
    """If the batch fails, each request runs alone, so that a failure stays with the one that caused it."""
    try:
        return list(work(requests))
    except Exception as error:
        if len(requests) == 1:
            return [error]
    return [outcome for texts in requests for outcome in _outcomes(work, [texts])]


def _answer(batch: list[_Request[T]], outcomes: list[T | Exception]) -> None:
    for request, outcome in zip(batch, outcomes, strict=True):
        if request.answer.cancelled():
            continue
        if isinstance(outcome, Exception):
            request.answer.set_exception(outcome)
        else:
            request.answer.set_result(outcome)
