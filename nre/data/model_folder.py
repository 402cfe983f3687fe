"""A model on disk: JSON and safetensors files, listed with their checksums in a manifest.

A new folder is built beside its place and renamed. An existing one, which may hold the user's own
files or be a mount point, gets the whole new model as its subfolder `.update` in one rename. The files
then move up, and a reader prefers those still in `.update`, so a kill at any moment leaves a whole model.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nre.data.output import hidden_sibling
from nre.data.source import StrPath
from nre.errors import NreError

if TYPE_CHECKING:
    import numpy as np

FORMAT = "neural-rule-engine model"
FORMAT_VERSION = 4
MANIFEST = "manifest.json"
UPDATE = ".update"
_FILE_NAME = re.compile(r"\w[\w.-]*\.(json|safetensors)")

Arrays = dict[str, dict[str, "np.ndarray"]]


def _current(folder: Path, name: str) -> Path:
    return folder / UPDATE / name if (folder / UPDATE / name).exists() else folder / name


def _manifest(file: Path) -> dict[str, Any]:
    """Empty if the file is missing, unreadable or another program's."""
    try:
        manifest = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else {}


def _listed(manifest: dict[str, Any]) -> dict[str, str]:
    files = manifest.get("files")
    return files if isinstance(files, dict) and all(map(_FILE_NAME.fullmatch, files)) else {}


def is_model_folder(path: StrPath) -> bool:
    return bool(_manifest(_current(Path(path), MANIFEST)))


def has_model_files(path: StrPath) -> bool:
    """True of a damaged model too, which must not be read as a folder of rule files."""
    folder = Path(path)
    return (
        _current(folder, MANIFEST).exists()
        or (folder / "summary.json").exists()
        or any(folder.glob("*.safetensors"))
    )


def check_model_target(path: StrPath) -> None:
    """Refuse a place where saving a model would fail or replace something else."""
    folder = Path(path).resolve()
    if folder.exists() and not is_model_folder(folder):
        if not folder.is_dir():
            raise NreError(f"{path} is a file, and a model is a folder. Give -o another name.")
        if any(entry.suffix != ".partial" for entry in folder.iterdir()):
            raise NreError(f"The folder {path} is not empty and not a model. Give -o a new or empty folder.")
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise NreError(f"Cannot write {path}: {nearest} is not a writable folder.")


def _contents(documents: Mapping[str, Any], arrays: Arrays) -> Iterator[tuple[str, bytes]]:
    # One line each, so that a tool that converts line endings leaves the checksums valid.
    for name, document in documents.items():
        yield f"{name}.json", json.dumps(document, ensure_ascii=False).encode()
    for name, group in arrays.items():
        import numpy as np
        import safetensors.numpy

        contiguous = {key: np.require(array, requirements="C") for key, array in group.items()}
        yield f"{name}.safetensors", safetensors.numpy.save(contiguous)


def file_checksums(documents: Mapping[str, Any], arrays: Arrays) -> dict[str, str]:
    """What the manifest would list, without writing anything."""
    return {name: hashlib.sha256(content).hexdigest() for name, content in _contents(documents, arrays)}


def _write_durably(file: Path, content: bytes) -> None:
    with file.open("xb") as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


def _finish_update(folder: Path) -> None:
    update = folder / UPDATE
    if (update / MANIFEST).exists():
        new = _listed(_manifest(update / MANIFEST))
        for name in _listed(_manifest(folder / MANIFEST)).keys() - new.keys():
            (folder / name).unlink(missing_ok=True)
        for name in [*new, MANIFEST]:
            if (update / name).exists():
                (update / name).replace(folder / name)
    if update.exists():
        update.rmdir()


def write_model_folder(path: StrPath, documents: Mapping[str, Any], arrays: Arrays) -> None:
    """Save each document as NAME.json and each group of arrays as NAME.safetensors."""
    check_model_target(path)
    folder = Path(path).resolve()
    destination = folder / UPDATE if folder.exists() else folder
    staging = hidden_sibling(destination)
    try:
        _finish_update(folder)
        previous = _listed(_manifest(folder / MANIFEST))
        staging.mkdir(parents=True)
        checksums = {}
        for name, content in _contents(documents, arrays):
            if name == MANIFEST or not _FILE_NAME.fullmatch(name):
                raise ValueError(f"{name!r} cannot be a file of a model")
            if name not in previous and (folder / name).exists():
                raise NreError(
                    f"Saving would replace {folder / name}, which is not the model's. Move it away."
                )
            _write_durably(staging / name, content)
            checksums[name] = hashlib.sha256(content).hexdigest()
        manifest = {"format": FORMAT, "version": FORMAT_VERSION, "files": checksums}
        _write_durably(staging / MANIFEST, json.dumps(manifest, indent=2).encode())
        staging.rename(destination)
        _finish_update(folder)
    except OSError as error:
        raise NreError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def read_model_folder(path: StrPath) -> tuple[dict[str, Any], Arrays]:
    """The documents include the `manifest`, with the format's `version`."""
    import safetensors.numpy

    folder = Path(path)
    if not folder.is_dir():
        problem = "is a file, and a model is a folder" if folder.exists() else "does not exist"
        raise NreError(f"{path} {problem}. `nre fit RULES TEXTS -o MODEL` makes one.")
    manifest = _manifest(_current(folder, MANIFEST))
    version = manifest.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise NreError(
            f"{path} has model format {version}, and this version reads up to {FORMAT_VERSION}. "
            "Upgrade neural-rule-engine."
        )
    if version not in range(1, FORMAT_VERSION + 1) or not _listed(manifest):
        raise NreError(f"{path} is not a model folder, or its {MANIFEST} is missing or damaged.")
    documents, arrays = {"manifest": manifest}, {}
    for name, checksum in _listed(manifest).items():
        try:
            content = _current(folder, name).read_bytes()
            if hashlib.sha256(content).hexdigest() != checksum:
                raise ValueError("it has changed since it was saved")
            if name.endswith(".json"):
                documents[Path(name).stem] = json.loads(content)
            else:
                arrays[Path(name).stem] = safetensors.numpy.load(content)
        except (OSError, ValueError, safetensors.SafetensorError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise NreError(f"The model {path} is damaged: {name}: {reason}. Copy or fit it again.") from None
    return documents, arrays
