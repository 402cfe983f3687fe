"""Opening an input: a file, a pipe or standard input, as bytes or as decoded lines."""

import codecs
import io
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO

from nre.errors import NreError

StrPath = str | PathLike[str]

STANDARD_STREAM = "-"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"]
SAMPLE_LINES = 200
SIGNATURES = {b"PK\x03\x04": ".xlsx", b"PAR1\x15": ".parquet"}
UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as a plain .xlsx",
    b"\x1f\x8b\x08": "compressed. Unpack it first",
    b"%PDF-": "a PDF. Save its texts as CSV or XLSX",
}


@dataclass
class Source:
    """An input that can be read from the top more than once."""

    name: str
    suffix: str
    file: IO[bytes]
    encoding: str | None

    def binary_format(self) -> str | None:
        """`.xlsx` or `.parquet` by the file's first bytes, whatever its name; None for text."""
        self.file.seek(0)
        start = self.file.read(8)
        self.file.seek(0)
        for signature, reason in UNREADABLE.items():
            if start.startswith(signature):
                raise NreError(f"{self.name} is {reason}.")
        found = next((kind for signature, kind in SIGNATURES.items() if start.startswith(signature)), None)
        if found is None and self.suffix in SIGNATURES.values():
            raise NreError(f"{self.name} is damaged, or not the {self.suffix} file that its name says.")
        return found

    def lines(self) -> Iterator[str]:
        """The lines from the top, each with its line ending."""
        self.encoding = self.encoding or self.detect_encoding() or "utf-8"
        try:
            with self._text("strict") as text:
                if first := text.readline().lstrip("\ufeff"):
                    yield first
                yield from text
        except UnicodeError:
            with self._text("replace") as text:
                line = next((number for number, line in enumerate(text, 1) if "\ufffd" in line), 1)
            raise NreError(
                f"{self.name}:{line}: this is not {self.encoding} text. "
                "Name the file's encoding with --encoding, or repair the line."
            ) from None

    def _text(self, errors: str) -> io.TextIOWrapper:
        self.file.seek(0)
        handle = io.FileIO(self.file.fileno(), closefd=False)
        handle.seek(0)
        try:
            return io.TextIOWrapper(io.BufferedReader(handle), self.encoding, errors, newline="")
        except LookupError:
            raise NreError(f"Unknown encoding {self.encoding!r}. Try utf-8, gb18030 or cp1252.") from None

    def detect_encoding(self) -> str | None:
        import chardet

        # Plain ASCII lines tell nothing, and leaving them out keeps the sample of a huge file small.
        self.file.seek(0)
        sample = b"".join(islice((x for x in self.file if not x.isascii() or 0 in x), SAMPLE_LINES))
        return chardet.detect(sample, include_encodings=ENCODINGS, no_match_encoding=None)["encoding"]


def check_input(path: StrPath) -> None:
    """Catch a mistyped name before a model is loaded."""
    if str(path) != STANDARD_STREAM and not Path(path).exists():
        raise NreError(f"Cannot read {path}: no such file or folder.")


@contextmanager
def open_source(path: StrPath, encoding: str | None = None) -> Iterator[Source]:
    with ExitStack() as stack:
        name = str(path)
        file: IO[bytes]
        if name == STANDARD_STREAM:
            name, file = "standard input", sys.stdin.buffer
        elif Path(path).is_dir():
            raise NreError(f"{name} is a folder, and a file is needed here.")
        else:
            try:
                file = stack.enter_context(open(path, "rb"))
            except OSError as error:
                raise NreError(f"Cannot read {name}: {error.strerror}.") from None
        if file is getattr(sys.stdin, "buffer", None) or not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.flush()
            file = copy
        file.seek(0)
        # One --encoding serves all of a command's files, so a file that states its own keeps it.
        is_marked = file.read(3).startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        yield Source(name, Path(path).suffix.lower(), file, None if is_marked else encoding)
