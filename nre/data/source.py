"""Opening an input: a file, a pipe or standard input, as bytes or as decoded lines."""

import codecs
import gzip
import io
import logging
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

from nre.data.pipe import Pipe
from nre.errors import NreError

log = logging.getLogger(__name__)

StrPath = str | PathLike[str]

STANDARD_STREAM = "-"
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("gb18030", "big5", "cp932", "cp949", "cp1251", "cp1252"),
]
SAMPLE_LINES = 200
# Below this confidence chardet has seen a word or two, or a code page that is none of the above.
GUESS = 0.02
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SIGNATURES = {b"PK\x03\x04": ".xlsx", b"\xd0\xcf\x11\xe0": ".xlsx", b"PAR1\x15": ".parquet"}


@dataclass
class Source:
    """An input that can be read from the top more than once. Of an open `pipe`, `file` has the start."""

    name: str
    suffix: str
    file: IO[bytes]
    encoding: str | None
    pipe: Pipe | None = None
    # The pipe has no further line for now, so its writer may be waiting for an answer.
    is_paused: bool = False

    def binary_format(self) -> str | None:
        """`.xlsx` for any workbook, or `.parquet`, by the first bytes and not the name; None for text."""
        start = _first_bytes(self.file)
        if start.startswith(b"%PDF-"):
            raise NreError(f"{self.name} is a PDF. Save its texts as CSV or XLSX.")
        found = next((kind for signature, kind in SIGNATURES.items() if start.startswith(signature)), None)
        # Many programs export tab-separated text under the name .xls, and some a web page.
        is_export = self.suffix == ".xls" and not start.lstrip(codecs.BOM_UTF8 + b" \r\n").startswith(b"<")
        if found is None and self.suffix in (*WORKBOOK_SUFFIXES, ".parquet") and not is_export:
            raise NreError(
                f"{self.name} is damaged, or not the {self.suffix} file that its name says. Save it again."
            )
        return found

    def lines(self, *, follow: bool = False) -> Iterator[str]:
        """The lines from the top, each with its ending. One last pass may `follow` a pipe to its end."""
        return self._followed(self.pipe) if follow and self.pipe else self._stored()

    def _stored(self, lines_above: int = 0) -> Iterator[str]:
        self.encoding = self.encoding or self.detect_encoding() or "utf-8"
        try:
            with self._text("strict") as text:
                if first := text.readline().lstrip("\ufeff"):
                    yield from chain([first], text)
        except UnicodeError:
            with self._text("replace") as text:
                line = next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
            raise NreError(
                f"{self.name}:{lines_above + line}: this is not {self.encoding} text. "
                "Name the file's encoding with --encoding, or repair the line."
            ) from None

    def _followed(self, pipe: Pipe) -> Iterator[str]:
        block, lines_above = self, 0
        while lines := list(block._stored(lines_above)):
            last = next((at for at in reversed(range(len(lines))) if not lines[at].isspace()), 0)
            self.is_paused = False
            yield from lines[:last]
            self.is_paused = pipe.is_open
            yield from lines[last:]
            lines_above += len(lines)
            encoding = None if block.encoding == "ascii" else block.encoding
            block = replace(self, file=io.BytesIO(pipe.read()), encoding=encoding)

    @contextmanager
    def _text(self, errors: str) -> Iterator[io.TextIOWrapper]:
        self.file.seek(0)
        try:
            text = io.TextIOWrapper(self.file, self.encoding, errors, newline="")
        except LookupError:
            raise NreError(f"Unknown encoding {self.encoding!r}. Try utf-8, gb18030 or cp1252.") from None
        try:
            yield text
        finally:
            if not text.closed:
                text.detach()

    def detect_encoding(self) -> str | None:
        # Plain ASCII lines tell nothing, and leaving them out keeps the sample of a huge file small.
        self.file.seek(0)
        sample = b"".join(islice((x for x in self.file if not x.isascii() or 0 in x), SAMPLE_LINES))
        if not sample:
            return "ascii" if self.pipe else "utf-8"
        import chardet

        found = chardet.detect(
            sample, include_encodings=ENCODINGS, no_match_encoding=None, compat_names=False
        )
        if found["encoding"] and found["confidence"] < GUESS:
            log.warning(
                "%s: read as %s, which is a guess. If its texts look wrong, give --encoding.",
                self.name,
                found["encoding"],
            )
        return found["encoding"]


def _first_bytes(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(16)
    file.seek(0)
    return start


def suffix_of(path: StrPath) -> str:
    """The extension that tells the format, which `.gz` does not."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def check_input(path: StrPath) -> None:
    """Catch a mistyped name before a model is loaded."""
    if str(path) != STANDARD_STREAM and not Path(path).exists():
        raise NreError(f"Cannot read {path}: no such file or folder.")


@contextmanager
def open_source(path: StrPath, encoding: str | None = None, *, live: bool = False) -> Iterator[Source]:
    """Only a `live` source may leave a pipe open. Any other has all of it in a file without a name."""
    with ExitStack() as stack:
        name, pipe = str(path), None
        file: Any
        if name == STANDARD_STREAM:
            name, file = "standard input", sys.stdin.buffer
        elif Path(path).is_dir():
            raise NreError(f"{name} is a folder, and a file is needed here.")
        else:
            try:
                file = stack.enter_context(open(path, "rb"))
            except OSError as error:
                raise NreError(f"Cannot read {name}: {error.strerror}.") from None
        if str(path) == STANDARD_STREAM or not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            pipe, file = _spool(file, copy, live), copy
        if _first_bytes(file).startswith(b"\x1f\x8b\x08"):
            file = stack.enter_context(gzip.GzipFile(fileobj=file, mode="rb"))
        try:
            # One --encoding serves all of a command's files, so a file that states its own keeps it.
            is_marked = _first_bytes(file).startswith(
                (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            )
            yield Source(name, suffix_of(path), file, None if is_marked else encoding, pipe)
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise NreError(f"{name} is damaged or cut short ({error}).") from None


def _spool(stream: IO[bytes], copy: IO[bytes], live: bool) -> Pipe | None:
    """Copy the stream or, if the rest can be read line by line, only its start."""
    if not live or stream.seekable():
        shutil.copyfileobj(stream, copy)
        return None
    pipe = Pipe(stream)
    copy.write(start := pipe.start())
    if 0 in start:  # A binary format, or UTF-16.
        copy.writelines(pipe)
    return pipe if pipe.is_open else None
