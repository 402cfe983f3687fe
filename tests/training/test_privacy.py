import numpy as np
import pytest

import nre
from nre.student.units import Units
from nre.text.markers import Markers
from tests import topics


def kept_pairs(model, phrase):
    table = model.learned.student.views[0].table
    return np.isin(Units.of([phrase], Markers()).hashes[2, 1:], table.hashes)


@pytest.mark.parametrize(
    ("phrase", "count"),
    [("患有艾滋病", 9), ("chronic leukaemia", 9), ("张翀燊", 40), ("Ines Quarrington", 40)],
)
def test_neither_a_rare_phrase_nor_a_common_name_enters_the_ngrams(phrase, count):
    texts = [item.text for item in topics.draw(600)]
    model = topics.fit(
        [f"{text} {phrase} 常见短语" if row < count else f"{text} 常见短语" for row, text in enumerate(texts)]
    )
    assert not kept_pairs(model, phrase).any() and kept_pairs(model, "常见短语").all()


@pytest.mark.parametrize("fast", [False, True])
def test_a_folder_holds_nothing_of_a_rare_phrase(example, tiny_encoder, chinese_model, fast):
    texts = [row["text"] for row in example("crime", "texts.csv")]
    texts[:3] = [f"欧阳翀患有艾滋病，{text}" for text in texts[:3]]
    model = nre.fit(chinese_model.rules, texts, encoder=tiny_encoder, fast=fast)
    documents = model.to_files()[0]
    assert not any(secret in str(documents | {"encoder": ""}) for secret in ("欧阳", "艾滋"))
    assert not kept_pairs(model, "欧阳翀患有艾滋病").any()
