import json
import logging
import os
import signal
import stat
from contextlib import closing
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from nre import read_rules
from nre.cli import main
from nre.data.output import write_rows
from nre.data.texts import read_texts
from nre.labelling import Job
from nre.scale_out import local_cluster, results_on_cluster

distributed = pytest.importorskip("distributed")

TEXTS = ["他盗走了手机", "the storm caused a flood", "", "someone stole my bike", "nothing happened"]


@pytest.fixture(scope="module")
def address():
    options = {"threads_per_worker": 1, "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with distributed.LocalCluster(
        n_workers=2, host="127.0.0.1", scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}, **options
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.tsv").write_text("theft\t盗走|stole\nweather\tstorm.*flood\n", "utf-8")
    Path("texts").mkdir()
    for part in range(6):
        rows = [{"id": f"{part}-{number}", "text": text} for number, text in enumerate(TEXTS)]
        if part % 2:
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), f"texts/{part}.parquet")
        else:
            Path(f"texts/{part}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def assert_same_output(command, dask, suffix=".jsonl"):
    assert main([*command, "texts", "-o", f"alone{suffix}"]) == 0
    assert main([*command, "texts", "-o", f"shared{suffix}", "--dask", *dask]) == 0
    assert Path(f"shared{suffix}").read_bytes() == Path(f"alone{suffix}").read_bytes()
    assert Path(f"shared{suffix}").read_bytes().count(b"5-4") == 1
    assert not list(Path().glob(".*"))


def test_match_on_its_own_cluster():
    for file in sorted(Path("texts").iterdir())[:4]:
        file.unlink()
    assert_same_output(["match", "rules.tsv"], [], ".csv")


def test_match_at_an_address(address):
    Path("texts/0.jsonl").write_text('{"text": "STOLE"}')
    assert_same_output(["match", "rules.tsv", "--ignore-case"], [address])
    assert Path("shared.jsonl").read_text("utf-8").startswith('{"text":"STOLE","labels":["theft"]')


def test_predict_at_an_address(address, model_folder):
    examples = read_texts(Path(__file__).parents[1] / "data" / "relations" / "texts.csv")
    write_rows("texts/0.jsonl", ({"text": text} for text in examples[:40]))
    assert_same_output(["predict", str(model_folder)], [address])
    assert b'"kind"' in Path("shared.jsonl").read_bytes()


def test_a_local_cluster_listens_on_loopback_and_serves_only_those_with_its_keys():
    this = pytest.importorskip("psutil").Process()
    with local_cluster(workers=1) as cluster:
        sockets = [x for process in [this, *this.children(recursive=True)] for x in process.net_connections()]
        assert {x.laddr.ip for x in sockets if x.status == "LISTEN"} == {"127.0.0.1"}
        with distributed.Client(cluster) as client:
            assert [x.partition(":")[0] for x in client.nthreads()] == ["tls"]
        with pytest.raises(OSError):
            distributed.Client(cluster.scheduler_address, security=True, timeout=1)


@pytest.mark.skipif(os.name != "posix", reason="needs permission bits")
def test_workers_of_another_user_can_write_parts_that_nobody_can_list(address, tmp_path):
    with closing(results_on_cluster(Job(read_rules("rules.tsv")), "texts", address, tmp_path)) as chunks:
        next(chunks)
        (part,) = tmp_path.glob(".nre-*/*/0.jsonl")
        assert [stat.S_IMODE(x.stat().st_mode) & 0o7 for x in (part, *part.parents[:2])] == [0o4, 0o7, 0o1]
    assert not list(tmp_path.glob(".*"))


def test_a_bad_row_on_a_worker_is_a_message(address, capsys):
    Path("texts/2.jsonl").write_text('{"text": "a"}\n{"text": ')
    assert main(["match", "rules.tsv", "texts", "-o", "out.jsonl", "--dask", address]) == 2
    assert "2.jsonl:2: invalid JSON" in capsys.readouterr().err
    assert not Path("out.jsonl").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_worker_dies_midway_and_each_worker_loads_once(address, tmp_path):
    loads, death = tmp_path / "loads", tmp_path / "death"

    class DiesOnce(Job):
        def load(self):
            with loads.open("a") as log:
                print(os.getpid(), file=log)
            return super().load()

        def results(self, labeller, texts, watch):
            yield from super().results(labeller, texts, watch)
            if texts.endswith("2.jsonl") and not death.exists():
                death.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)

    shared = b"".join(results_on_cluster(DiesOnce(read_rules("rules.tsv")), "texts", address, tmp_path))
    job = Job(read_rules("rules.tsv"))
    assert shared == b"".join(job.results(job.load(), "texts", None))
    workers = loads.read_text().split()
    assert death.read_text() in workers
    assert len(workers) == len(set(workers))
