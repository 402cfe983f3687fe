"""The hub client, against a stand-in for the hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

REVISION = "0123456789" * 4
FIND = """
from nre.encoder import hub
hub.WAIT_SECONDS = 0.5
folder, source = hub.find_encoder("some/encoder")
print(source["revision"], *sorted(hub.files_in(folder)))
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        if server.is_silent:
            server.closing.wait()
            return
        if self.path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in server.files]
            body = json.dumps({"id": "some/encoder", "sha": REVISION, "siblings": siblings}).encode()
        else:
            body = server.files[self.path.rpartition("/")[2]]
        self.send_response(200)
        self.send_header("X-Repo-Commit", REVISION)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tiny_encoder, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {file.name: file.read_bytes() for file in Path(tiny_encoder).iterdir()}
    server.files |= {"pytorch_model.bin": b"the same weights", "onnx/model.onnx": b"and again"}
    server.requests, server.is_silent, server.closing = [], False, threading.Event()
    # The client reads its settings as it is imported, so each search is a process.
    env = {name: x for name, x in os.environ.items() if not name.startswith("HF_")}
    env |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}
    env |= {"no_proxy": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    command = [sys.executable, "-c", FIND]
    server.find = lambda: subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()


def test_a_download_takes_the_needed_files_and_the_cache_then_needs_no_network(hub, tmp_path):
    expected = [REVISION, "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    assert hub.find().stdout.split() == expected
    hub.requests.clear()
    assert hub.find().stdout.split() == expected
    assert not hub.requests
    # Another program may have cached only a part.
    next(tmp_path.glob("hub/*/snapshots/*/model.safetensors")).unlink()
    assert hub.find().stdout.split() == expected


def test_a_silent_hub_is_given_up_after_one_wait(hub):
    hub.is_silent = True
    assert "timed out" in hub.find().stderr
    assert len(hub.requests) == 1
