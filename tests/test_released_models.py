"""Folders that earlier releases saved. Each holds what that release predicted, and is never made anew."""

import json
from pathlib import Path

import numpy as np
import pytest

import nre


@pytest.mark.parametrize(
    "folder", sorted(Path(__file__).parent.glob("released/format-*")), ids=lambda x: x.name
)
def test_a_released_model_gives_what_it_gave(folder, tmp_path):
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    nre.load(folder).save(tmp_path)
    # Another processor may round a number to the next step of int8, and soft truths are migrated.
    tolerance = 1e-4 if folder.name == "format-1" else 5e-2
    scores, saved = np.array(expected["scores"]), json.loads((folder / "summary.json").read_bytes())
    for model in (nre.load(folder), nre.load(tmp_path)):
        np.testing.assert_allclose(model.scores(expected["texts"]), scores, atol=tolerance)
        for ours, theirs in zip(model.predict(expected["texts"]), expected["spans"], strict=True):
            assert ours.labels == [label for label, _, _ in theirs]
            exact = [
                [x.label, x.kind, [span.text for span in x.spans]] for x in ours.evidence if x.kind == "exact"
            ]
            assert exact == [item for item in theirs if item[1] == "exact"]
        assert (model.summary.hits, model.summary.estimate.recall) == (
            saved["hits"],
            saved["estimate"]["recall"],
        )
        assert model.threshold == json.loads((folder / "settings.json").read_bytes())["threshold"]
        assert [[x.line, x.label, x.source, list(x.notes)] for x in model.rules] == json.loads(
            (folder / "rules.json").read_bytes()
        )


def test_a_released_model_without_a_student_gives_nearly_what_it_gave():
    """Its And_Ordered read the sentence, which the present modules cannot."""
    folder = Path(__file__).parent / "released" / "modules-only"
    expected = json.loads((folder / "expected.json").read_bytes())
    found = nre.load(folder).predict(expected["texts"])
    assert np.mean([x.labels == y for x, y in zip(found, expected["labels"], strict=True)]) > 0.93
    assert {item.kind for x in found for item in x.evidence} == {"exact", "soft"}
