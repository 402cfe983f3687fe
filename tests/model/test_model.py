import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

import nre
from nre.exact.matcher import Matcher
from nre.training import pipeline


@pytest.fixture(scope="module")
def texts(example):
    return [row["text"] for row in example("relations", "new.csv")]


def labels_of(predictions):
    return [prediction.labels for prediction in predictions]


def test_a_moved_folder_gives_the_same_scores(model, model_folder, texts, tmp_path):
    moved = shutil.copytree(model_folder, tmp_path / "elsewhere")
    assert {file.suffix for file in moved.iterdir()} == {".json", ".safetensors"}
    np.testing.assert_array_equal(nre.load(moved).scores(texts), model.scores(texts))


def test_a_folder_holds_no_text(model_folder, example):
    content = b"".join(file.read_bytes() for file in model_folder.iterdir())
    assert not any(row["text"][-30:].encode() in content for row in example("relations", "texts.csv"))


@pytest.mark.parametrize(
    ("name", "fixture", "kind"), [("relations", "model", "soft"), ("crime", "chinese_model", "learned")]
)
def test_each_kind_of_evidence_is_what_it_says(name, fixture, kind, example, request):
    model, kinds = request.getfixturevalue(fixture), set()
    texts = [row["text"] for row in example(name, "texts.csv")]
    for text, prediction, firing in zip(
        texts, model.predict(texts), Matcher(model.rules).run(texts), strict=True
    ):
        fired = {model.rules[index].line: model.rules[index].label for index in firing.fired}
        assert prediction.labels == [item.label for item in prediction.evidence]
        for item in prediction.evidence:
            kinds.add(item.kind)
            assert (item.kind == "exact") == (item.label in fired.values()) == (item.rule in fired)
            assert (item.kind == "learned") == (item.rule is None)
            assert item.spans and all(text[span.start : span.end] == span.text for span in item.spans)
            assert 0 <= item.score <= 1
    assert {"exact", kind} <= kinds
    assert all(
        x.kind != "learned" for found in model.predict(texts, require_rule=True) for x in found.evidence
    )


def test_a_veto_stands_unless_another_rule_fires(chinese_model):
    vetoed = "电信诈骗团伙冒充客服打来电话，社区正在宣传"
    assert "电信诈骗" in chinese_model.predict([vetoed.replace("宣传", "调查")])[0].labels
    assert "电信诈骗" not in chinese_model.predict([vetoed])[0].labels
    assert "电信诈骗" in chinese_model.predict([vetoed + "，要求提供验证码"])[0].labels


def test_new_rules_hold_and_a_label_without_rules_goes(model, texts):
    kept = [(rule.label, rule.source) for rule in model.rules if rule.label != "Cause-Effect"]
    edited = model.with_rules([*kept, ("Product-Producer", "zebra@@horse"), ("Pet", "hamster")])
    assert ["Cause-Effect"] in labels_of(model.predict(texts))
    assert ["Cause-Effect"] not in labels_of(edited.predict(texts))
    found = edited.predict(["a zebra", "a zebra and a horse", "a hamster"])
    assert (found[0].labels, found[2].labels) == (["Product-Producer"], ["Pet"])
    assert "Product-Producer" not in found[1].labels


def test_empty_and_odd_texts_keep_their_rows(model):
    assert model.predict([]) == []
    found = model.predict(["", "  ", "<e1></e1>", "\ud800", "😀", "12", "</e2> x <e2>"])
    assert len(found) == 7 and labels_of(found[:2]) == [[], []]
    with pytest.raises(nre.NreError, match="list"):
        model.predict("one string")


def test_one_sentence_after_boilerplate_is_found(chinese_model, example):
    texts = [row["text"] for row in example("crime", "new.csv")]
    found = [
        (x, item) for x, own in zip(texts, chinese_model.predict(texts), strict=True) for item in own.evidence
    ]
    text, item = max((pair for pair in found if pair[1].kind != "exact"), key=lambda pair: pair[1].score)
    boilerplate = "本材料由窗口统一登记归档，复印件与原件一致，联系电话以登记表为准。" * 160
    assert item.label in chinese_model.predict([boilerplate + text])[0].labels
    assert item.label not in chinese_model.predict([boilerplate])[0].labels


def test_the_student_scores_without_the_rules(model, texts):
    student, teacher = model.scores(texts, use_rules=False), model.scores(texts)
    hits = np.array(
        [[label in found.labels for label in model.labels] for found in nre.match(model.rules, texts)]
    )
    assert teacher[hits].mean() > student[hits].mean() > 2 * student[~hits].mean()


def test_batch_and_threads_change_nothing(model, texts):
    with ThreadPoolExecutor(8) as threads:
        alone = np.concatenate(list(threads.map(model.scores, ([text] for text in texts))))
    np.testing.assert_allclose(alone, model.scores(texts), atol=1e-4)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_a_pool_gives_the_serial_result(model, texts, method):
    serial = labels_of(model.predict(texts))
    with multiprocessing.get_context(method).Pool(1) as pool:
        first, second = pool.map_async(model.predict, [texts[:25], texts[25:]]).get(timeout=200)
    assert labels_of(first + second) == serial


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_process_that_has_only_loaded_a_model_can_fork(model_folder):
    code = (
        "import os, sys, torch, nre; nre.load(sys.argv[1]).predict(['a']); torch.set_num_threads(2);"
        "os._exit(os.waitstatus_to_exitcode(os.wait()[1]) if os.fork() else torch.get_num_threads() - 1)"
    )
    assert subprocess.run([sys.executable, "-c", code, model_folder]).returncode == 0


def test_numpy_has_one_thread_while_a_model_predicts_and_its_own_afterwards(model, texts, monkeypatch):
    pools = ThreadpoolController().select(internal_api="openblas")
    if not pools.lib_controllers:
        pytest.skip("numpy has no OpenBLAS here")
    seen, judge = set(), model.engine.judge

    def spy(batch):
        verdicts = judge(batch)
        seen.add(min(pool["num_threads"] for pool in pools.info()))
        return verdicts

    monkeypatch.setattr(model.engine, "judge", spy)
    with pools.limit(limits=2):
        model.predict(texts)
        assert (seen, {pool["num_threads"] for pool in pools.info()}) == ({1}, {2})


def test_matching_from_python_loads_no_torch():
    code = (
        "import sys, nre; assert nre.match([('a', 'x')], ['x'])[0].labels; assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_example_in_the_docs_runs(tiny_encoder, tmp_path, monkeypatch, capsys):
    root = Path(__file__).parents[2]
    code = (root / "docs" / "python.md").read_text(encoding="utf-8").split("```")[1].removeprefix("python")
    shutil.copytree(root / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pipeline, "default_encoder", lambda _: tiny_encoder)
    exec(code)
    assert "held-out labels" in capsys.readouterr().out
