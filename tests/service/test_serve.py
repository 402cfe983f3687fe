"""`nre serve` on loopback: as a process where signals and logs matter, and otherwise in a thread."""

import json
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

import nre
from nre.cli import main
from nre.data.arguments import as_rules
from nre.exact import backtracking
from nre.model.labeller import Labeller
from nre.service import reloading
from nre.service.access import Access
from nre.service.routes import Limits, make_service
from nre.service.server import Server

SLOW_RULE, SLOW_TEXT = r"^(a|aa)+\1$", "a" * 60 + "!"
RULES = Labeller.of_rules(as_rules([("pet", "cat|dog@@hot dog"), ("slow", SLOW_RULE)]))


@contextmanager
def serving(load, paths=(), **limits):
    app = make_service(reloading.Reloader(load, paths), Access(), Limits(**limits))
    with (
        Server(app).in_background() as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        yield client


def post(client, *texts):
    return client.post("/predict", json={"texts": texts})


def metric(client, name, **labels):
    samples = [
        x for family in text_string_to_metric_families(client.get("/metrics").text) for x in family.samples
    ]
    return sum(x.value for x in samples if x.name == name and labels.items() <= x.labels.items())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def held_up(client, gate, *requests):
    """Sends the requests while the model is busy with another, and gives their answers to come."""
    with ThreadPoolExecutor(len(requests) + 1) as pool:
        try:
            pool.submit(post, client, "hold")
            assert gate.entered.wait(60)
            answers = [pool.submit(post, client, *texts) for texts in requests]
            wait_until(lambda: metric(client, "nre_queued_texts") == 1 + sum(map(len, requests)))
            yield answers
        finally:
            gate.opened.set()


class Gate:
    """A labeller that stops at the text `hold` until it is let through."""

    def __init__(self, labeller):
        self.inner, self.entered, self.opened = labeller, threading.Event(), threading.Event()

    def load(self):
        return replace(self.inner, predict=self.predict)

    def predict(self, texts):
        if "hold" in texts:
            self.entered.set()
            self.opened.wait(60)
        return self.inner.predict(texts)


@pytest.fixture(scope="module")
def texts(example):
    return [row["text"] for row in example("relations", "new.csv")]


def test_the_records_are_those_of_predict(model, model_folder, texts, tmp_path):
    texts = [*texts, "", " ", "😀 line\nbreak\u2028\x00"]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    assert (
        main(["predict", *map(str, [model_folder, tmp_path / "in.jsonl", "-o", tmp_path / "out.jsonl"])]) == 0
    )
    records = [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    with serving(lambda: Labeller.of_model(model)) as client:
        assert post(client, *texts).json() == {"model": model.id, "predictions": records}
        assert post(client).json() == {"model": model.id, "predictions": []}
        labelled = next(record for record in records if record["labels"])
        said = client.post("/explain", json={"text": labelled["text"]}).json()
        assert said["explanation"].startswith(labelled["labels"][0]) and said["model"] == model.id
        assert client.post("/explain", json={"text": "a", "label": "nothing"}).status_code == 422
        described = client.get("/model").json()
        assert (described["labels"], described["origin"]) == (model.labels, model.origin.to_dict())
        assert metric(client, "nre_labels_total") == sum(len(record["labels"]) for record in records)


def test_concurrent_requests_share_a_batch_and_keep_their_own_results(model, texts):
    gate, requests = Gate(Labeller.of_model(model)), [texts[i : i + 1 + i % 3] for i in range(0, 48, 3)]
    with serving(gate.load) as client:
        with held_up(client, gate, *requests) as answers:
            pass
        assert metric(client, "nre_batches_total") == 2
        assert [x.result().json() for x in answers] == [post(client, *own).json() for own in requests]


def test_a_rule_that_times_out_fails_its_request_alone(monkeypatch):
    monkeypatch.setattr(backtracking, "TIME_LIMIT", 0.05)
    gate = Gate(RULES)
    with serving(gate.load) as client, held_up(client, gate, ["cat"], ["dog", SLOW_TEXT], ["x"]) as answers:
        pass
    first, failed, last = (answer.result() for answer in answers)
    assert [x.json()["predictions"][0]["labels"] for x in (first, last)] == [["pet"], []]
    assert failed.status_code == 422 and re.match("texts:1: .*line 2.*out of time", failed.json()["error"])


def test_limits_are_refused_while_the_model_is_busy():
    gate = Gate(RULES)
    with serving(gate.load, batch=3, queue=5) as client:
        with held_up(client, gate, ["cat"] * 3) as answers:
            assert post(client, *"abcd").status_code == 413
            assert post(client, "a" * 1_000_001).status_code == 413
            full = post(client, "a", "b")
            assert (full.status_code, full.headers["retry-after"]) == (503, "1")
            assert client.get("/health").json() == {"status": "ok", "model": RULES.id}
        assert answers[0].result().status_code == post(client, "a", "b").status_code == 200
        assert metric(client, "nre_request_seconds_count", route="/predict", status="413") == 2


def test_a_bad_body_is_named_and_the_schema_is_whole():
    faults = {
        b"": "Invalid JSON",
        b"[]": "object",
        b'{"texts": "cat"}': "texts: .*array",
        b'{"texts": ["cat", null]}': "texts.1: .*string",
        b'{"texts": [], "top": 1}': "top: ",
        b'{"texts": ["\\ud83d"]}': "Invalid JSON",
        '{"texts": ["入室盗窃"]}'.encode("gbk"): "unicode",
    }
    with serving(lambda: RULES) as client:
        for body, message in faults.items():
            answer = client.post("/predict", content=body)
            assert answer.status_code == 422 and re.search(message, answer.json()["error"])
        assert client.post("/predict", content='{"texts": []}'.encode("utf-8-sig")).status_code == 200
        schema = client.get("/openapi.json")
    assert set(schema.json()["paths"]) == {"/predict", "/explain", "/health", "/model", "/metrics"}
    assert set(re.findall(r'"\$ref":"[^"]*/(\w+)"', schema.text)) == set(
        schema.json()["components"]["schemas"]
    )


def test_a_rule_file_explains_the_labels_that_it_gives():
    rules = Labeller.of_rules(as_rules([("pet", "cat"), ("car", "van@@caravan")]), single_label=True)
    with serving(lambda: rules) as client:
        given = client.post("/explain", json={"text": "cat in a van"}).json()["explanation"]
        assert given.startswith("pet: exact") and "car:" not in given
        refused = client.post("/explain", json={"text": "caravan", "label": "car"}).json()["explanation"]
        assert refused.startswith("car: not given")


def test_drift_shows_in_the_metrics(model, texts, example):
    with serving(lambda: Labeller.of_model(model)) as client:
        post(client, *texts)
        assert metric(client, "nre_drift_now", measure="length") > 0 == metric(client, "nre_drift")
        post(client, *(row["text"] for row in example("crime", "texts.csv")))
        assert (
            metric(client, "nre_drift") == metric(client, "nre_drift_drifted", measure="unknown_words") == 1
        )
        assert client.get("/model").json()["drift"]["drifted"]


def test_a_new_model_is_taken_up_under_load_and_a_damaged_one_is_not(model, texts, tmp_path, monkeypatch):
    monkeypatch.setattr(reloading, "POLL_SECONDS", 0.02)
    folder, newer = tmp_path / "model", model.with_rules(model.rules[:1])
    model.save(folder)
    newer.save(tmp_path / "newer")
    text = next(x for x in texts if model.predict([x]) != newer.predict([x]))
    answers, done = [], threading.Event()

    def keep_asking():
        while not done.wait(0.01):
            answers.append(post(client, text))

    with (
        serving(lambda: Labeller.of_model(nre.load(folder)), [folder]) as client,
        ThreadPoolExecutor() as pool,
    ):
        asking = pool.submit(keep_asking)
        try:
            shutil.copy(tmp_path / "newer" / "rules.json", folder)
            wait_until(lambda: metric(client, "nre_reload_refused") and answers)
            described = client.get("/model").json()
            assert described["model"] == model.id and "damaged" in described["refused"]
            newer.save(folder)
            wait_until(lambda: answers[-1].json()["model"] == newer.id)
            assert not metric(client, "nre_reload_refused")
        finally:
            done.set()
        asking.result()
    expected = {own.id: own.predict([text])[0].to_dict()["evidence"] for own in (model, newer)}
    assert all(x.json()["predictions"][0]["evidence"] == expected[x.json()["model"]] for x in answers)


def test_the_command_reloads_rules_logs_no_text_and_finishes_its_work_on_sigterm(tmp_path):
    rules, token, secret = tmp_path / "rules.tsv", tmp_path / "token", "Quentin’s CAT"
    rules.write_text("pet\tdog\n")
    token.write_text("sesame\n")
    command = [
        sys.executable,
        "-m",
        "nre",
        "serve",
        rules,
        "--ignore-case",
        "--port",
        "0",
        "--token-file",
        token,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            url = next(
                found[0] for line in process.stdout if (found := re.search(r"http://127.0.0.1:\d+", line))
            )
            client = httpx.Client(base_url=url, trust_env=False, timeout=60)
            assert post(client, secret).status_code == 401
            client.headers["Authorization"] = "Bearer sesame"
            assert "bearer" in client.get("/openapi.json").json()["components"]["securitySchemes"]
            rules.write_text("pet\t(cat\n")
            wait_until(lambda: client.get("/model").json()["refused"])
            rules.write_text(f"pet\tcat\nslow\t{SLOW_RULE}\n")
            wait_until(lambda: post(client, secret).json()["predictions"][0]["labels"] == ["pet"])
            assert client.get(f"/{secret}?{secret}").status_code == 404
            assert "Quentin" not in client.get("/metrics").text

            with ThreadPoolExecutor() as pool:
                answers = []
                for count, text in enumerate([SLOW_TEXT, secret], 1):
                    answers.append(pool.submit(post, client, text))
                    wait_until(lambda count=count: metric(client, "nre_queued_texts") == count)
                process.send_signal(signal.SIGTERM)
                assert [answer.result().status_code for answer in answers] == [422, 200]
            log = process.communicate(timeout=60)[0]
        finally:
            process.kill()
    assert process.returncode == 0 and "refused" in log and "Quentin" not in log


def test_an_open_address_without_a_token_is_refused_before_anything_is_read(monkeypatch, capsys):
    monkeypatch.delenv("NRE_TOKEN", raising=False)
    assert main(["serve", "missing.tsv", "--host", "0.0.0.0"]) == 2
    assert "needs a token" in capsys.readouterr().err
