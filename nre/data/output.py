"""Writing results: streamed, and whole or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from nre.data import sheets
from nre.data.cells import to_json
from nre.data.source import STANDARD_STREAM, StrPath
from nre.errors import NreError

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")


def is_sheet(path: StrPath | None) -> bool:
    return Path(path or "").suffix.lower() in SHEET_SUFFIXES


def check_output(path: StrPath | None, inputs: Iterable[StrPath | None] = ()) -> None:
    """Refuse, before any work, an output that is a folder, an input, or inside an input folder."""
    if path is None or str(path) == STANDARD_STREAM:
        return
    target = Path(path)
    if target.is_dir() or str(path).endswith(("/", os.sep)):
        raise NreError(f"{path} is a folder. Give -o the name of a file.")
    for given in filter(None, inputs):
        if target.is_file() and _is_same_file(target, given):
            raise NreError(f"The output {path} would replace an input. Give -o another name.")
        if (
            Path(given).is_dir()
            and target.exists()
            and target.resolve().is_relative_to(Path(given).resolve())
        ):
            raise NreError(
                f"The output {path} would replace a file of the input {given}. Write it elsewhere."
            )


def _is_same_file(target: Path, given: StrPath) -> bool:
    try:
        return os.path.samestat(
            target.stat(), os.fstat(0) if str(given) == STANDARD_STREAM else os.stat(given)
        )
    except OSError:
        return False


def hidden_sibling(target: Path) -> Path:
    """An unused name on the same disk as `target`, from where a rename is atomic."""
    return target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.partial")


@contextmanager
def atomic_file(path: StrPath | None, *, inputs: Iterable[StrPath | None] = ()) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` only if the block succeeds. None or `-` is stdout."""
    check_output(path, inputs)
    if path is None or str(path) == STANDARD_STREAM:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if Path(path).exists() and not Path(path).is_file():  # A pipe or a device cannot be replaced.
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    partial = hidden_sibling(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        advice = " If it is open in Excel, close it." if isinstance(error, PermissionError) else ""
        raise NreError(
            f"Cannot write {path}: {error.strerror or error}. Nothing was replaced.{advice}"
        ) from None
    finally:
        if partial.exists():
            partial.unlink()


def write_rows(
    path: StrPath | None, rows: Iterable[Mapping[str, Any]], *, inputs: Iterable[StrPath | None] = ()
) -> None:
    """Write CSV, TSV, XLSX or JSON if the extension says so, and JSON Lines otherwise."""
    write_json_lines(path, (to_json(dict(row)) + b"\n" for row in rows), inputs=inputs)


def write_json_lines(
    path: StrPath | None, chunks: Iterable[bytes], *, inputs: Iterable[StrPath | None] = ()
) -> None:
    """The same for rows that are already JSON; each chunk is one or more whole lines."""
    suffix = Path(path or "").suffix.lower()
    if suffix in (".parquet", ".xls", ".ods", ".gz", ".zip"):
        raise NreError(f"Cannot write {suffix} files. Name a .jsonl, .json, .csv, .tsv or .xlsx file.")
    with atomic_file(path, inputs=inputs) as file:
        if suffix in SHEET_SUFFIXES:
            # A sheet starts with its header, and the last row may still bring a new column.
            with tempfile.TemporaryFile() as spool:
                spool.writelines(chunks)
                sheets.write_sheet(spool, file, suffix)
        elif suffix == ".json":
            file.write(b"[")
            for number, chunk in enumerate(chunks):
                file.write((b",\n" if number else b"\n") + chunk.rstrip().replace(b"\n", b",\n"))
            file.write(b"\n]\n")
        else:
            file.writelines(chunks)
