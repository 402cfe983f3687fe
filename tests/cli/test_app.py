import errno
import json
import os
import signal
import subprocess
import sys

import pytest

import nre
from nre.cli import main
from nre.cli.app import command_modules

NRE = [sys.executable, "-m", "nre"]
MATCH = [*NRE, "match", "rules.tsv", "texts.csv"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.tsv").write_text("盗窃😀\t盗走\nfraud\t骗\n", "utf-8")
    (tmp_path / "texts.csv").write_text("text,label\n盗走😀,盗窃😀\n骗,-\n拿走,盗窃😀\n", "utf-8")


@pytest.mark.parametrize("command", list(command_modules()))
def test_help_has_an_example(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"nre {command} " in capsys.readouterr().out.partition("options:")[2]


def test_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"nre {nre.__version__}\n"


def test_parse_prints_rpn_and_a_tree(capsys):
    assert main(["parse", "跟在.*后面"]) == 0
    rpn, tree = capsys.readouterr().out.split("\n\n")
    assert rpn == "Find_Positive(跟在) Find_Positive(后面) And_Ordered(any) Output"
    assert tree.startswith("Output")


def test_eval_scores_a_rule_file(capsys):
    assert main(["eval", "rules.tsv", "texts.csv", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["regex"] == {"precision": 0.5, "recall": 0.5, "f1": 0.5, "right": 1, "given": 2, "true": 2}
    assert result["macro_f1"] == {"regex": pytest.approx(2 / 3)}
    assert "model" not in result


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["parse", "(open"], "^"),
        (["match", "missing.tsv", "texts.csv"], "missing.tsv"),
        (["match", "rules.tsv", "missing.csv"], "missing.csv"),
        (["match", "rules.tsv", "texts.csv", "--text-column", "body"], "no column 'body'"),
        (["match", "rules.tsv", "texts.csv", "-o", "out.parquet"], ".xlsx"),
        (["match", "rules.tsv", "texts.csv", "-o", "texts.csv/out.csv"], "Cannot write"),
        (["match", "rules.tsv", "-", "--dask"], "workers can read"),
        (["match", "rules.tsv", "texts.csv", "--sheet", "Feb"], "no sheet 'Feb'"),
        (["predict", "rules.tsv", "texts.csv"], "a model is a folder"),
        (["fit", "rules.tsv", "texts.csv", "-o", "."], "not a model"),
        (["fit", "rules.tsv", "texts.csv", "-o", "m", "--label-column", "label"], "needs --labels"),
    ],
)
def test_bad_input_gives_a_message(capsys, arguments, message):
    assert main(arguments) == 2
    assert message in capsys.readouterr().err


def test_the_light_commands_load_no_heavy_library():
    code = (
        "import sys; from nre.cli import main; "
        "main(['match', 'rules.tsv', 'texts.csv']); main(['parse', 'a']); "
        "main(['eval', 'rules.tsv', 'texts.csv']); "
        "print({'torch', 'sklearn', 'pyarrow', 'openpyxl', 'dask'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).splitlines()[-1] == b"set()"


def test_a_gbk_console():
    env = os.environ | {"PYTHONIOENCODING": "gbk"}
    assert json.loads(subprocess.check_output(MATCH, env=env).splitlines()[0])["labels"] == ["盗窃😀"]
    assert "盗窃" in subprocess.check_output([*NRE, "eval", "rules.tsv", "texts.csv"], env=env).decode("gbk")


def test_trees_are_drawn_on_an_ascii_console():
    tree = subprocess.check_output([*NRE, "parse", "a.*b|c"], env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert b"`- Or" in tree and b"\\u" not in tree


def test_control_characters_do_not_reach_the_terminal(tmp_path):
    (tmp_path / "rules.tsv").write_text("a\x1b[2J\tx\n")
    (tmp_path / "\x1b[1m.csv").write_text("Title\n\ntext,label\nx,a\x1b[2J\n")
    for labelled in ("\x1b[1m.csv", "\x1b[1m-missing.csv"):
        done = subprocess.run([*NRE, "eval", "rules.tsv", labelled], capture_output=True)
        assert b"\x1b" not in done.stdout + done.stderr
        assert rb"\x1b[1m" in done.stderr


def test_a_closed_pipe_on_windows(monkeypatch):
    def run(args):
        monkeypatch.setattr(sys, "platform", platform)
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("nre.cli.match.run", run)
    monkeypatch.setattr("nre.cli.app._discard_stdout", lambda: None)
    for platform, status in [("win32", 0), ("linux", 2)]:  # noqa: B007
        assert main(MATCH[3:]) == status


def test_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(MATCH, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's always full device")
def test_a_full_disk_behind_stdout():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(MATCH, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.splitlines() == ["nre: No space left on device."]


@pytest.mark.skipif(os.name != "posix", reason="needs signals and named pipes")
@pytest.mark.parametrize(
    ("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 129), ("SIGKILL", -9)]
)
def test_a_signal_leaves_the_previous_output_and_nothing_else(tmp_path, name, status):
    os.mkfifo("pipe")
    (tmp_path / "out.jsonl").write_text("previous")
    process = subprocess.Popen(
        [*NRE, "match", "rules.tsv", "pipe", "-o", "out.jsonl"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: [signal.signal(x, signal.SIG_DFL) for x in (signal.SIGINT, signal.SIGHUP)],
    )
    with open("pipe", "w"):  # Opens once the command, with its output begun, starts to read.
        process.send_signal(getattr(signal, name))
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert (tmp_path / "out.jsonl").read_text() == "previous"
    assert not list(tmp_path.glob(".*"))
