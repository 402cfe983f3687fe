"""A file that other programs may change at any time."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Generic, TypeVar

from nre.data.cells import guard_formula
from nre.data.editing.text import Cells, edit_delimited
from nre.data.editing.workbook import edit_workbook
from nre.data.output import atomic_file
from nre.data.tables import Placement
from nre.errors import NreError

T = TypeVar("T")


class UserFile(Generic[T]):
    """What `read` makes of the file at `path`. It runs again whenever the bytes have changed."""

    def __init__(self, path: Path, read: Callable[[Path], T]) -> None:
        self.path, self._read = path, read
        self._known: tuple[bytes | None, T] | None = None

    def load(self) -> tuple[bytes | None, T]:
        """The bytes and their meaning. A missing file has no bytes, and a folder's are a listing."""
        content, known = self._content(), self._known
        if known is None or known[0] != content:
            known = self._known = content, self._read(self.path)
        return known

    def replace(
        self, old: bytes | None, new: bytes, is_right: Callable[[T], bool], *, part: str = ""
    ) -> None:
        """Writes `new`, provided that it reads back as was meant, and that nobody else is at the file.

        Of a folder, it is the file `part` that is written.
        """
        target = self.path / part
        name = target.name
        for lock in (f"~${name}", f".~lock.{name}#"):  # Excel's and LibreOffice's.
            if target.with_name(lock).exists():
                raise NreError(
                    f"{name} is open in a spreadsheet, which would save over this change. "
                    f"Close it there, or delete {lock} if it is closed."
                )
        with tempfile.TemporaryDirectory() as folder:
            trial = Path(folder, self.path.name)
            if part:
                shutil.copytree(self.path, trial)
            (trial / part).write_bytes(new)
            try:
                meaning = self._read(trial)
            except NreError as error:
                raise NreError(str(error).replace(str(trial), self.path.name)) from None
        if not is_right(meaning):
            raise NreError(f"{name} would not read back as meant, so it is unchanged. Edit it directly.")
        with atomic_file(target) as file:
            file.write(new)
            if self._content() != old:
                raise NreError(f"{name} has just been changed by another program. Try again.")
        self._known = None if part else (new, meaning)

    def _content(self) -> bytes | None:
        try:
            if self.path.is_dir():
                return repr(
                    [
                        (x, x.stat().st_mtime_ns, x.stat().st_size)
                        for x in self.path.rglob("*")
                        if x.is_file() and x.suffix != ".partial"
                    ]
                ).encode()
            return self.path.read_bytes() if self.path.exists() else None
        except OSError as error:
            raise NreError(f"Cannot read {self.path}: {error.strerror}.") from None


def is_editable(content: bytes, layout: Placement) -> bool:
    """Old workbooks and compressed files can only be read."""
    if layout.sheet is None:
        return not content.startswith(b"\x1f\x8b")
    return zipfile.is_zipfile(BytesIO(content)) and b"xl/workbook.xml" in content


def edit_cells(
    content: bytes,
    layout: Placement,
    changes: Mapping[int, Cells | None],
    added: Sequence[Cells] = (),
    *,
    guards: bool = True,
) -> bytes:
    """With `guards`, a CSV cell that a spreadsheet would run gets an apostrophe, which our readers remove."""
    if layout.sheet is not None:
        return edit_workbook(content, layout.sheet, changes, added)

    def guarded(cells: Cells) -> Cells:
        return {column: guard_formula(value) if guards else value for column, value in cells.items()}

    changes = {line: cells and guarded(cells) for line, cells in changes.items()}
    return edit_delimited(content, layout, changes, [guarded(cells) for cells in added])
