"""Throughput, latency and memory of `nre serve` on loopback, beside the same model called in Python.

    python scripts/service_load.py MODEL|RULES TEXTS [--count N] [--memory REQUESTS]

The two take turns, and the medians of the turns are shown, so other load falls on both alike.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from selectors import EVENT_READ, DefaultSelector
from statistics import median

import psutil

import nre
from nre.data.model_folder import has_model_files
from nre.data.results import Predict
from nre.data.texts import read_texts
from nre.exact.matcher import Matcher

CLIENTS = 16
TURNS = 5
SINGLE_TEXTS = 200


class Service:
    """The client is bare sockets, so that it takes little of the processor from the server."""

    def __init__(self, process: psutil.Process, port: int) -> None:
        self.process = process
        self.sockets = [socket.create_connection(("127.0.0.1", port)) for _ in range(CLIENTS)]

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def ask(self, requests: Sequence[Sequence[str]], clients: int = CLIENTS) -> None:
        """Each client sends its next request when it has the last one's answer."""
        waiting = map(_request, requests)
        with DefaultSelector() as selector:
            for connection, request in zip(self.sockets[:clients], waiting, strict=False):
                connection.sendall(request)
                selector.register(connection, EVENT_READ, (connection, bytearray()))
            while selector.get_map():
                for key, _ in selector.select():
                    connection, answer = key.data
                    answer += connection.recv(2**20)
                    if answer.endswith(b"}]}") and _is_whole(answer):
                        answer.clear()
                        if following := next(waiting, None):
                            connection.sendall(following)
                        else:
                            selector.unregister(connection)
                    elif not answer.startswith(b"HTTP/1.1 200"):
                        raise RuntimeError(f"The service answered {bytes(answer)!r}.")


def _request(texts: Sequence[str]) -> bytes:
    body = json.dumps({"texts": texts}).encode()
    return b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def _is_whole(answer: bytearray) -> bool:
    head, _, body = answer.partition(b"\r\n\r\n")
    return b"content-length: %d\r\n" % len(body) in head


@contextmanager
def started(subject: str) -> Iterator[Service]:
    command = [sys.executable, "-m", "nre", "serve", subject, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            port = next(
                int(found[1]) for line in process.stderr if (found := re.search(r"//127.0.0.1:(\d+)", line))
            )
            yield Service(psutil.Process(process.pid), port)
        finally:
            process.terminate()


def timed(work: Callable[[], object], cpu_seconds: Callable[[], float]) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), cpu_seconds()
    work()
    return time.perf_counter() - wall, cpu_seconds() - cpu


def throughput(service: Service, predict: Predict, texts: list[str], size: int) -> None:
    requests = [texts[start : start + size] for start in range(0, len(texts), size)]
    turns = [
        (
            *timed(lambda: predict(texts), time.process_time),
            *timed(lambda: service.ask(requests), service.cpu_seconds),
        )
        for _ in range(TURNS)
    ]
    wall, cpu, served_wall, served_cpu = (len(texts) / median(column) for column in zip(*turns, strict=True))
    print(
        f"{CLIENTS} clients, {size} a request: "
        f"{served_wall:,.0f} of {wall:,.0f} texts/s ({served_wall / wall:.0%}); "
        f"{served_cpu:,.0f} of {cpu:,.0f} texts a CPU second ({served_cpu / cpu:.0%})"
    )


def latency(service: Service, predict: Predict, texts: list[str]) -> None:
    own, served, start = [], [], service.cpu_seconds()
    for text in texts:
        own.append(timed(lambda: predict([text]), time.process_time))  # noqa: B023
        served.append(timed(lambda: service.ask([[text]], 1), time.process_time)[0])  # noqa: B023
    added_cpu = (service.cpu_seconds() - start - sum(cpu for _, cpu in own)) / len(texts)
    alone = median(wall for wall, _ in own)
    added = median(served) - alone
    print(f"One text: {alone * 1e3:.2f} ms; serving adds {added * 1e3:.2f} ms, {added_cpu * 1e3:.2f} CPU ms")


def memory(service: Service, texts: list[str], count: int) -> None:
    """Every text is new, so a cache without a limit would show."""
    numbered = ([f"{text} {number}"] for number, text in enumerate(cycle(texts)))
    sizes = []
    for _ in range(10):
        service.ask(list(islice(numbered, count // 10)))
        sizes.append(f"{service.process.memory_info().rss / 1e6:.1f}")
    print(f"MB after each tenth of {count:,} requests:", *sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("subject")
    parser.add_argument("texts")
    parser.add_argument("--count", type=int, default=1024, help="texts in a turn")
    parser.add_argument("--memory", type=int, metavar="REQUESTS", help="measure memory instead of speed")
    args = parser.parse_args()
    # As in the command. This process's idle threads would otherwise spin on the service's cores.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    texts = list(islice(cycle(filter(None, read_texts(args.texts))), args.count))
    with started(args.subject) as service:
        if args.memory:
            return memory(service, texts, args.memory)
        is_model = has_model_files(args.subject)
        predict = (nre.load(args.subject) if is_model else Matcher(nre.read_rules(args.subject))).predict
        predict(texts)
        service.ask([[text] for text in texts])
        for size in (1, 4, 16):
            throughput(service, predict, texts, size)
        latency(service, predict, texts[:SINGLE_TEXTS])


if __name__ == "__main__":
    main()
