import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_the_wheel_fits_and_predicts_beside_a_users_own_packages(tiny_encoder, tmp_path):
    source, site, work = tmp_path / "source", tmp_path / "site", tmp_path / "work"
    shutil.copytree(ROOT / "nre", source / "nre", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, source], check=True)

    def files(root):
        return {x.relative_to(root) for x in (root / "nre").rglob("*.*") if "__pycache__" not in x.parts}

    assert files(site) == files(ROOT) >= {Path("nre/py.typed")}

    shutil.copytree(ROOT / "data" / "relations", work)
    for name in ("modules", "parser"):
        (work / name).mkdir()
        (work / name / "__init__.py").write_text("raise SystemExit('shadowed')")

    def nre(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        command = [sys.executable, "-m", "nre", *arguments]
        return subprocess.run(command, cwd=work, env=environment, check=True, stdout=subprocess.PIPE).stdout

    nre("fit", "rules.tsv", "texts.csv", "--fast", "--encoder", tiny_encoder, "-o", "model")
    records = [json.loads(line) for line in nre("predict", "model", "new.csv").splitlines()]
    assert len(records) == 60 and any(record["labels"] for record in records)
