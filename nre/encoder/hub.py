"""Finding an encoder's files: in a folder, in the hub's cache, or at last on the hub."""

import re
from collections.abc import Iterable
from pathlib import Path

import huggingface_hub

WAIT_SECONDS = 10
CONFIG, TOKENIZER_CONFIG = "config.json", "tokenizer_config.json"
# In each list, the first form that is there is taken.
WEIGHTS = (r"model(-\d+-of-\d+)?\.safetensors", r"pytorch_model(-\d+-of-\d+)?\.bin")
TOKENIZERS = (r"tokenizer\.json", r"vocab\.txt", r"vocab\.json|merges\.txt")


def first_form(forms: Iterable[str], files: Iterable[str]) -> list[str]:
    names = sorted(files)
    return next(filter(None, ([x for x in names if re.fullmatch(form, x)] for form in forms)), [])


def files_in(folder: Path) -> list[str]:
    return [file.name for file in folder.iterdir() if file.is_file()]


def find_encoder(name: str) -> tuple[Path, dict[str, str]]:
    """The folder, and for a hub model its name and revision. A cached one needs no network."""
    if (folder := Path(name)).is_dir():
        _needed(files_in(folder))
        return folder, {}
    folder = _cached(name) or _download(name)
    return folder, {"name": name, "revision": folder.name}


def _needed(files: list[str]) -> list[str]:
    """The configuration comes last, so that an interrupted download does not look whole."""
    parts = {
        "model.safetensors or pytorch_model.bin": first_form(WEIGHTS, files),
        "tokenizer.json, vocab.txt or vocab.json": first_form(TOKENIZERS, files),
        CONFIG: [x for x in (TOKENIZER_CONFIG, CONFIG) if x in files and CONFIG in files],
    }
    if missing := [what for what, found in parts.items() if not found]:
        raise FileNotFoundError(f"it has no {missing[0]}")
    return [file for found in parts.values() for file in found]


def _cached(name: str) -> Path | None:
    if not isinstance(config := huggingface_hub.try_to_load_from_cache(name, CONFIG), str):
        return None
    folder = Path(config).parent
    files = files_in(folder)
    return folder if first_form(WEIGHTS, files) and first_form(TOKENIZERS, files) else None


def _download(name: str) -> Path:
    # This first request is not retried, so a machine that is cut off learns it within the wait.
    listing = huggingface_hub.model_info(name, timeout=WAIT_SECONDS).siblings or []
    files = _needed([file.rfilename for file in listing])
    paths = [huggingface_hub.hf_hub_download(name, file, etag_timeout=WAIT_SECONDS) for file in files]
    return Path(paths[-1]).parent
