"""An app on a socket, until it is told to stop."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from nre.errors import NreError
from nre.service.access import LOOPBACK

MAX_CONNECTIONS = 512
# Longer than common proxies and pools keep an idle connection, so that they never use one as we close it.
KEEP_ALIVE_SECONDS = 75


class Server:
    """Listens from the moment it is made, at `url`. Port 0 takes a free one."""

    def __init__(self, app: ASGIApp, host: str = LOOPBACK, port: int = 0) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        if port not in range(2**16):
            raise NreError(f"The port must lie between 0 and 65535, not {port}.")
        try:
            self._socket = socket.create_server((host, port), family=family, backlog=MAX_CONNECTIONS)
        except OSError as error:
            raise NreError(
                f"Cannot listen on {host}: {error.strerror}. Give another --port or --host."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        config = uvicorn.Config(
            app,
            access_log=False,  # An address may hold a text.
            log_config=None,
            log_level="error",
            # httptools drops the body of a request that offers HTTP/2, as Java's HttpClient does by default.
            http="h11",
            ws="none",
            proxy_headers=False,
            server_header=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Returns after SIGTERM, Ctrl+C or `stop`, once the requests under way are answered."""
        if threading.current_thread() is threading.main_thread():
            # uvicorn raises the signal again when it is done, and a clean stop would look like a failure.
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: self.stop())
        with self._socket:
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    @contextmanager
    def in_background(self) -> Iterator[str]:
        """Runs in a thread for the length of a `with` block, and gives the URL."""
        thread = threading.Thread(target=self.run, daemon=True)
        thread.start()
        try:
            yield self.url
        finally:
            self.stop()
            thread.join()
