import logging
import re
import shlex
import shutil
import signal
from pathlib import Path

import nre
from nre.cli import main
from nre.data.output import write_rows
from nre.data.texts import read_batches, read_texts
from nre.service.server import Server

ROOT = Path(__file__).parents[1]


def label_some(sheet):
    """The reader's part. Ten rows get the regexes' labels, and the others stay as they are."""
    rows = [row for batch in read_batches(sheet) for row in batch.rows]
    found = nre.match("data/relations/rules.tsv", [row["text"] for row in rows[:10]], single_label=True)
    write_rows(
        sheet, [row | {"labels": x.labels or "-"} for row, x in zip(rows, found, strict=False)] + rows[10:]
    )


def test_the_commands_run_as_written(tiny_encoder, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    shutil.copytree("data/relations", "work")
    # The workbench starts and stops at once. The browser tests take its steps.
    monkeypatch.setattr(Server, "run", lambda server, run=Server.run: (server.stop(), run(server)))
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(logging.getLogger("nre.data"), "setLevel", lambda _: None)
    lines = re.findall(r"(?m)^    nre (.*)", (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"))
    printed = {}
    for name, *arguments in map(shlex.split, lines):
        arguments += {"fit": ["--encoder", tiny_encoder], "workbench": ["--no-browser", "--port", "0"]}.get(
            name, []
        )
        assert main([name, *arguments]) == 0, name
        printed.setdefault(name, []).append(capsys.readouterr().out)
        if name == "pick":
            label_some("to-label.xlsx")

    assert printed.keys() == {"lint", "eval", "fit", "report", "pick", "workbench", "suggest", "predict"}
    assert re.findall(r"(\d+) labelled", "".join(printed["fit"])) == ["70"]
    assert '"scored":60' in Path("report.html").read_text(encoding="utf-8")
    assert nre.read_rules("new-rules.tsv")
    assert read_texts("predicted.xlsx") == read_texts("data/relations/new.csv")
