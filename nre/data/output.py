"""Writing results: streamed, and whole or not at all."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from nre.data import sheets
from nre.data.cells import to_json
from nre.data.source import STANDARD_STREAM, StrPath
from nre.data.terminal import printable_json
from nre.errors import NreError

SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx")
_OPEN_FILES = "/proc/self/fd"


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
def atomic_file(
    path: StrPath | None, *, inputs: Iterable[StrPath | None] = (), make_folder: bool = True
) -> Iterator[IO[bytes]]:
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
        if make_folder:
            target.parent.mkdir(parents=True, exist_ok=True)
        with _named_when_whole(partial, target) as file:
            yield file
        partial.replace(target)
    except OSError as error:
        advice = " If it is open in Excel, close it." if isinstance(error, PermissionError) else ""
        raise NreError(
            f"Cannot write {path}: {error.strerror or error}. Nothing was replaced.{advice}"
        ) from None
    finally:
        if partial.exists():
            partial.unlink()


@contextmanager
def _named_when_whole(name: Path, like: Path) -> Iterator[IO[bytes]]:
    """A file that no kill can leave behind. It gets its `name` at the end, and the permissions of `like`."""
    mode = stat.S_IMODE(like.stat().st_mode) if like.exists() else None
    try:
        os.stat(_OPEN_FILES)
        descriptor = os.open(name.parent, os.O_TMPFILE | os.O_WRONLY, 0o666)
    except (AttributeError, OSError):  # Only Linux can name an open file, and not on every disk.
        with tempfile.TemporaryFile(dir=name.parent) as file:
            yield file
            file.seek(0)
            with name.open("xb") as copy:
                mode = mode or stat.S_IMODE(name.stat().st_mode)
                name.chmod(0o600)
                shutil.copyfileobj(file, copy)
                _sync(copy)
            name.chmod(mode)
        return
    with open(descriptor, "wb") as file:
        yield file
        _sync(file)
        if mode is not None:
            os.fchmod(descriptor, mode)
        # Python follows the link only when it is given a descriptor, which an absolute path then ignores.
        os.link(f"{_OPEN_FILES}/{descriptor}", name, src_dir_fd=descriptor)


def _sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def write_rows(
    path: StrPath | None,
    rows: Iterable[Mapping[str, Any]],
    *,
    inputs: Iterable[StrPath | None] = (),
    choices: Mapping[str, Sequence[str]] | None = None,
    wrap: Collection[str] = (),
) -> None:
    """Write CSV, TSV, XLSX or JSON if the extension says so, and JSON Lines otherwise.

    In a workbook, a column with `choices` has them as a drop-down list, and one in `wrap` is wide.
    """
    chunks = (to_json(dict(row)) + b"\n" for row in rows)
    write_json_lines(path, chunks, inputs=inputs, look=sheets.Look(choices or {}, wrap))


def write_json_lines(
    path: StrPath | None,
    chunks: Iterable[bytes],
    *,
    inputs: Iterable[StrPath | None] = (),
    look: sheets.Look | None = None,
) -> None:
    """The same for rows that are already JSON; each chunk is one or more whole lines."""
    suffix = Path(path or "").suffix.lower()
    if suffix in (".parquet", ".xls", ".ods", ".gz", ".zip"):
        raise NreError(f"Cannot write {suffix} files. Name a .jsonl, .json, .csv, .tsv or .xlsx file.")
    with atomic_file(path, inputs=inputs) as file:
        if suffix in SHEET_SUFFIXES:
            sheets.write_sheet(chunks, file, suffix, look or sheets.Look({}, ()))
        elif suffix == ".json":
            file.write(b"[")
            for number, chunk in enumerate(chunks):
                file.write((b",\n" if number else b"\n") + chunk.rstrip().replace(b"\n", b",\n"))
            file.write(b"\n]\n")
        else:
            is_terminal = file.isatty()
            for chunk in chunks:
                file.write(printable_json(chunk) if is_terminal else chunk)
                file.flush()  # Whoever wrote these rows to us may be waiting for them.
