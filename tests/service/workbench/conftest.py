from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from nre.cli.app import build_parser
from nre.cli.workbench import open_project
from nre.service.server import Server
from nre.service.workbench.app import make_workbench
from nre.service.workbench.fitting import Fitting


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a workbench on these command-line arguments, and gives a function that calls its routes."""
    monkeypatch.chdir(tmp_path)
    Path("rules.tsv").write_text("theft\tstole\nfraud\tscam\n")
    Path("texts.csv").write_text("id,text\n" + "".join(f"0{x},he stole {x}\n" for x in range(8)))

    def run(*arguments):
        project = open_project(build_parser().parse_args(["workbench", *map(str, arguments)]))
        url = stack.enter_context(Server(make_workbench(project, Fitting(project))).in_background())
        client = stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))

        def ask(route, status=200, headers=None, **body):
            response = client.post(f"/api/{route}", json=body, headers=headers)
            assert response.status_code == status, response.text
            return response.json()

        return ask

    with ExitStack() as stack:
        yield run
