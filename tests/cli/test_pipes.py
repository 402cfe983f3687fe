import json
import os
import subprocess
import sys
import threading

import pytest

from nre.data import pipe
from nre.data.texts import read_batches
from nre.errors import NreError


@pytest.mark.parametrize(
    ("header", "form"), [("", "{}\n"), ("", '{{"text": "{}"}}\n\n'), ("id,text\n", '7,"{}"\r\n')]
)
def test_each_line_is_answered_while_the_pipe_is_open(tmp_path, header, form):
    (tmp_path / "rules.tsv").write_text("theft\tstole|盗走\n", "utf-8")
    command = [sys.executable, "-m", "nre", "match", tmp_path / "rules.tsv", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        process.stdin.write(header.encode())
        for text, labels in [("he stole it", ["theft"]), ("", []), ("他盗走了手机", ["theft"])]:
            process.stdin.write(form.format(text).encode())
            process.stdin.flush()
            record = json.loads(process.stdout.readline())
            assert (record["text"], record["labels"]) == (text, labels)
        watchdog.cancel()
    assert process.returncode == 0


@pytest.fixture
def piped(monkeypatch):
    """The batches of a pipe that is far longer than its start."""

    def piped(content):
        def write():
            with open(writer, "wb") as stream:
                stream.write(content)

        reader, writer = os.pipe()
        threading.Thread(target=write, daemon=True).start()
        with open(reader) as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            return list(read_batches("-"))

    monkeypatch.setattr(pipe, "START_BYTES", 1000)
    monkeypatch.setattr(pipe, "BLOCK_BYTES", 700)
    return piped


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_a_long_pipe_gives_what_the_file_gives(piped, encoding):
    texts = [f"two\nlines {number}" for number in range(3000)] + ["被告人盗走手机一部", "end"]
    batches = piped(("id,text\n" + "\n".join(f'1,"{text}"' for text in texts)).encode(encoding))
    assert [text for batch in batches for text in batch.texts] == texts
    assert batches[-1].lines[-1] == 6003


def test_a_slow_start_does_not_hide_the_format(piped, monkeypatch):
    monkeypatch.setattr(pipe, "START_BYTES", 1)
    monkeypatch.setattr(pipe, "BLOCK_BYTES", 1)
    assert [batch.texts for batch in piped(b'\n[\n{"text": "a"}\n]\n')] == [["a"]]


def test_a_late_bad_byte_is_located(piped):
    with pytest.raises(NreError, match="standard input:3001: this is not utf-8"):
        piped("盗走手机\n".encode() * 3000 + b"\xff\n")
