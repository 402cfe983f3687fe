import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from nre.encoder import pretrained

ROOT = Path(__file__).parent.parent

# Runs before the command. Exiting at once keeps a library from catching the failure and going on.
CUT_OFF = """
import os, sys

def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("The network was used:", arguments, file=sys.stderr, flush=True)
        os._exit(70)

sys.addaudithook(refuse_network)
"""


def cache_as_default_encoders(encoder, home):
    for name in (pretrained.ENGLISH, pretrained.ENGLISH_MARKED):
        repository = home / "hub" / f"models--{name.replace('/', '--')}"
        shutil.copytree(encoder, repository / "snapshots" / ("a" * 40))
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text("a" * 40)


def test_the_wheel_runs_the_main_job_offline_beside_a_users_own_packages(tiny_encoder, tmp_path):
    source, site, work = tmp_path / "source", tmp_path / "site", tmp_path / "work"
    shutil.copytree(ROOT / "nre", source / "nre", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-compile", "--target", site, source], check=True)

    def files(root):
        return {x.relative_to(root) for x in (root / "nre").rglob("*.*") if "__pycache__" not in x.parts}

    assert files(site) == files(ROOT)
    assert {x.suffix for x in files(site)} >= {".typed", ".css", ".js"}

    shutil.copytree(ROOT / "data" / "relations", work)
    for name in ("modules", "parser"):
        (work / name).mkdir()
        (work / name / "__init__.py").write_text("raise SystemExit('shadowed')")
    (site / "sitecustomize.py").write_text(CUT_OFF)
    cache_as_default_encoders(tiny_encoder, tmp_path / "home")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"PYTHONPATH": str(site), "HF_HOME": str(tmp_path / "home")}

    def nre(*arguments):
        command = [sys.executable, "-m", "nre", *arguments]
        return subprocess.run(command, cwd=work, env=environment, check=True, stdout=subprocess.PIPE).stdout

    nre("fit", "rules.tsv", "texts.csv", "--labels", "labelled.csv", "--fast", "-o", "model")
    assert list((work / "model").glob("*.safetensors"))
    shutil.rmtree(tmp_path / "home")
    nre("predict", "model", "new.csv", "-o", "labelled.xlsx")
    scores = json.loads(nre("eval", "model", "labelled.xlsx", "--json"))
    assert scores["texts"] == 60 and scores["model"]["right"] > 0
    assert b"<script" in nre("report", "model", "new.csv", "-o", "-")


def test_what_the_package_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = [*project["dependencies"], *project["optional-dependencies"]["dask"], "distributed"]
    declared = {re.split(r"[^\w-]", line)[0] for line in lines}
    imported = set()
    for file in (ROOT / "nre").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported.add((getattr(node, "module", None) or node.names[0].name).partition(".")[0])
    packages = packages_distributions()
    needed = {packages[x][0].lower().replace("_", "-") for x in imported - sys.stdlib_module_names - {"nre"}}
    assert needed - declared == set()
