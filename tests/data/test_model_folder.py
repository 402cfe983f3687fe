import errno
import json
import os
import shutil
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from nre.data.model_folder import check_model_target, is_model_folder, read_model_folder, write_model_folder
from nre.errors import NreError


def write(path, version):
    documents = {"config": {"version": version}, f"only{version}": ["盗窃"]}
    write_model_folder(path, documents, {"weights": {"w": np.full(3, version)}})


def version_in(path):
    documents, arrays = read_model_folder(path)
    version = documents["config"]["version"]
    assert set(documents) == {"manifest", "config", f"only{version}"}
    assert arrays["weights"]["w"].tolist() == [version] * 3
    return version


@pytest.fixture
def model(tmp_path):
    write(tmp_path / "model", 1)
    return tmp_path / "model"


def test_a_moved_folder_gives_back_what_was_saved(tmp_path):
    arrays = {"transposed": np.arange(6, dtype=np.float32).reshape(2, 3).T, "scalar": np.array(2, np.int8)}
    write_model_folder(tmp_path / "a" / "b", {"rules": [["盗窃", 1.5]]}, {"weights": arrays})
    documents, loaded = read_model_folder((tmp_path / "a" / "b").rename(tmp_path / "模型"))
    assert documents["rules"] == [["盗窃", 1.5]]
    for name, array in arrays.items():
        np.testing.assert_array_equal(loaded["weights"][name], array, strict=True)


def test_saving_again_keeps_the_users_files_and_drops_the_old_models(model):
    (model / "notes.json").write_text("mine")
    write(model, 2)
    assert version_in(model) == 2
    expected = {"notes.json", "manifest.json", "config.json", "only2.json", "weights.safetensors"}
    assert set(os.listdir(model)) == expected
    with pytest.raises(NreError, match="not the model's"):
        write_model_folder(model, {"notes": 1}, {})
    assert (model / "notes.json").read_text() == "mine"


def test_a_kill_before_any_step_leaves_a_whole_model(model, tmp_path, monkeypatch):
    numbers, snapshots = count(), []

    def after_snapshot(step):
        def wrapped(*args, **kwargs):
            snapshots.append(shutil.copytree(model, tmp_path / f"killed{next(numbers)}"))
            return step(*args, **kwargs)

        return wrapped

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "unlink", "rmdir"):
            patch.setattr(Path, name, after_snapshot(getattr(Path, name)))
        write(model, 2)
    versions = [version_in(folder) for folder in snapshots]
    assert versions == sorted(versions)
    assert set(versions) == {1, 2}
    for folder in snapshots:
        write(folder, 3)
        assert version_in(folder) == 3


def test_a_full_disk_changes_nothing(model, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = set(tmp_path.rglob("*"))
    monkeypatch.setattr(os, "fsync", full)
    for path in (model, tmp_path / "new"):
        with pytest.raises(NreError, match="No space"):
            write(path, 2)
    assert set(tmp_path.rglob("*")) == before
    assert version_in(model) == 1


def test_only_a_model_or_an_empty_folder_is_a_target(tmp_path):
    write(tmp_path, 1)
    assert is_model_folder(tmp_path)
    (tmp_path / "manifest.json").write_text('{"name": "a web app"}')
    assert not is_model_folder(tmp_path)
    for path in (tmp_path, tmp_path / "config.json", tmp_path / "config.json" / "below"):
        with pytest.raises(NreError):
            check_model_target(path)


def edit_manifest(model, **changes):
    manifest = json.loads((model / "manifest.json").read_text())
    (model / "manifest.json").write_text(json.dumps(manifest | changes))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: os.truncate(model / "weights.safetensors", 20), "damaged: weights.safetensors"),
        (lambda model: (model / "config.json").write_text("{}"), "damaged: config.json"),
        (lambda model: (model / "config.json").unlink(), "damaged: config.json"),
        (lambda model: (model / "manifest.json").write_text("{"), "missing or damaged"),
        (lambda model: edit_manifest(model, files={"../other.json": ""}), "missing or damaged"),
        (lambda model: edit_manifest(model, version=99), "Upgrade"),
        (shutil.rmtree, "does not exist"),
    ],
)
def test_a_damaged_or_newer_folder(model, damage, message):
    damage(model)
    with pytest.raises(NreError, match=message):
        read_model_folder(model)
