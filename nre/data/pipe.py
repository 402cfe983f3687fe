"""A pipe as blocks of whole lines, each handed on as soon as it has arrived."""

import os
import queue
import threading
from collections.abc import Iterator
from typing import IO

# The start of a pipe tells its format. It ends here, or where the writer pauses after a whole line.
START_BYTES = 4 << 20
PAUSE_SECONDS = 0.1
BLOCK_BYTES = 1 << 16
WAITING_BLOCKS = 16


class Pipe:
    """A thread does the reading, since Windows cannot ask a pipe whether it has anything."""

    def __init__(self, file: IO[bytes]) -> None:
        self._arrived: queue.Queue[bytes | OSError] = queue.Queue(WAITING_BLOCKS)
        self._unfinished = bytearray()
        self.is_open = True
        threading.Thread(target=self._pump, args=[os.dup(file.fileno())], daemon=True).start()

    def _pump(self, descriptor: int) -> None:
        try:
            while block := os.read(descriptor, BLOCK_BYTES):
                self._arrived.put(block)
            self._arrived.put(b"")
        except OSError as error:
            self._arrived.put(error)
        finally:
            os.close(descriptor)

    def read(self, pause: float = 0, most: int = BLOCK_BYTES * WAITING_BLOCKS) -> bytes:
        """Wait for a line, then take the lines that follow without a `pause`. Empty at the end."""
        data, end = self._unfinished, 0
        while self.is_open and not (end and len(data) >= most):
            # A program that buffers its output stops in the middle of a line, and will go on.
            is_whole = end and (end == len(data) or not pause)
            try:
                block = self._arrived.get(timeout=pause if is_whole else None)
            except queue.Empty:
                break
            if isinstance(block, OSError):
                raise block
            self.is_open = bool(block)
            if (last := block.rfind(b"\n")) >= 0 or not block:
                end = len(data) + last + 1
            data += block
        self._unfinished = data[end:]
        return bytes(data[:end])

    def start(self) -> bytes:
        """Enough to tell the format, which blank lines or a lone bracket are not."""
        start = b""
        while self.is_open and start.strip() in (b"", b"["):
            start += self.read(PAUSE_SECONDS, START_BYTES)
        return start

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.read, b"")
