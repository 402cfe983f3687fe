"""A FastAPI app without routes, behind the protections that every route gets."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nre import __version__
from nre.data.terminal import printable
from nre.errors import NreError
from nre.service.access import Access, Refusal

log = logging.getLogger(__name__)

MAX_BODY = 8 * 2**20
BODY_SECONDS = 30
HEALTH = "/health"
_SAFE_HEADERS = {
    b"content-security-policy": b"default-src 'none'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"cache-control": b"no-store",
}
_ERROR_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def make_app(
    title: str, access: Access | None = None, *, max_body: int = MAX_BODY, **settings: Any
) -> FastAPI:
    """Every error is `{"error": message}`. An `NreError` has status 422, and a `Refusal` its own.

    `settings` go to FastAPI, whose documentation pages are left out: they load scripts from the internet.
    """
    app = FastAPI(
        title=title,
        version=__version__,
        docs_url=None,
        redoc_url=None,
        # It would export the messages of errors, which may quote a text.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        **settings,
    )
    app.add_middleware(_Guard, access=access or Access(), max_body=max_body)
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _framework_error)
    return app


def _error(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    body = {"error": printable(message, keep="\n\t")}
    return JSONResponse(body, status, headers or _ERROR_HEADERS.get(status))


async def _framework_error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _error(error.status_code, str(error.detail), error.headers)
    assert isinstance(error, RequestValidationError)
    first = error.errors()[0]
    return _error(422, f"{'.'.join(map(str, first['loc'])) or 'body'}: {first['msg']}.")


def log_failure(doing: str, error: Exception) -> None:
    """Leaves out the exception's message, which may quote a text."""
    stack = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s at\n%s", doing, type(error).__name__, stack.rstrip())


class _Guard:
    """Checks the caller and the body's size before a route sees the request."""

    def __init__(self, app: ASGIApp, access: Access, max_body: int) -> None:
        self.app, self.access, self.max_body = app, access, max_body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started = False

        async def send_safely(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, own = True, {name for name, _ in message["headers"]}
                message["headers"] = [
                    *message["headers"],
                    *(x for x in _SAFE_HEADERS.items() if x[0] not in own),
                ]
            await send(message)

        try:
            headers = Headers(scope=scope)
            self.access.check_caller(headers.get("host", ""), headers.get("origin"))
            if scope["path"] != HEALTH:
                self.access.check_token(headers.get("authorization", ""))
            self._check_size(int(headers.get("content-length", 0)))
            return await self.app(scope, _replay(await self._body(receive), receive), send_safely)
        except NreError as error:
            response = _error(error.status if isinstance(error, Refusal) else 422, str(error))
        except Exception as error:
            log_failure("A request", error)
            response = _error(500, "The server failed on this request. Its log says where.")
        if not started:
            await response(scope, receive, send_safely)

    def _check_size(self, size: int) -> None:
        if size > self.max_body:
            raise Refusal(413, f"The body is over the limit of {self.max_body:,} bytes. Send it in parts.")

    async def _body(self, receive: Receive) -> bytes:
        """A chunked body states no length, and a stalled one would hold up a shutdown."""
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                while (message := await receive())["type"] == "http.request":
                    body += message.get("body", b"")
                    self._check_size(len(body))
                    if not message.get("more_body"):
                        return bytes(body)
        except TimeoutError:
            pass
        raise Refusal(408, f"The body did not arrive within {BODY_SECONDS} seconds.")


def _replay(body: bytes, receive: Receive) -> Callable[[], Any]:
    waiting = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
