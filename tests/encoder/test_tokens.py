import random
import subprocess
import sys

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from tokenizers.implementations import ByteLevelBPETokenizer

from nre.encoder import tokens, vocabulary
from nre.encoder.tokens import tokenize
from nre.encoder.vocabulary import cut_to_scripts, read_tokenizer
from nre.text.markers import Markers

PIECES = ["<s>", "</s>", "<unk>", "▁", "▁the", *"盗窃钱包stormдом", "▁storm", "盗窃", "▁дом", "钱包", "12"]


def framed(tokenizer):
    tokenizer.add_special_tokens(["<s>", "</s>", "<mask>"])
    tokenizer.post_processor = processors.BertProcessing(("</s>", 1), ("<s>", 0))
    return tokenizer


def unigram():
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in dict.fromkeys(PIECES)], 2))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return framed(tokenizer)


def word_piece():
    pieces = dict.fromkeys(
        [*(x.replace("▁", "") or "-" for x in PIECES), *(f"##{x}" for x in PIECES[5:] if "▁" not in x)]
    )
    tokenizer = Tokenizer(models.WordPiece({x: n for n, x in enumerate(pieces)}, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return framed(tokenizer)


@pytest.fixture(scope="module")
def roberta(tmp_path_factory):
    folder, trained = tmp_path_factory.mktemp("roberta"), ByteLevelBPETokenizer()
    trained.train_from_iterator(
        ["he stole the storm"] * 5, special_tokens=["<s>", "</s>"], show_progress=False
    )
    trained.save_model(str(folder))
    return read_tokenizer(folder)


def test_a_batch_is_tokenized_as_each_text_is_alone(roberta, monkeypatch):
    monkeypatch.setattr(tokens, "BATCH_TEXTS", 7)
    rng, markers = random.Random(0), Markers(("a",))
    parts = [
        "the",
        "storm",
        "盗窃",
        " ",
        "  ",
        "\n",
        "\u3000",
        "\x00",
        "😀",
        "\ud800",
        "<a>",
        "</a>",
        "é",
        "12",
    ]
    texts = ["".join(rng.choices(parts, k=rng.randrange(8))) for _ in range(200)]
    for tokenizer in (unigram(), word_piece(), roberta):
        for text, found in zip(texts, tokenize(texts, tokenizer, markers), strict=True):
            plain, roles = markers.lift(text)
            alone = tokenizer.encode(plain.replace("\ud800", "?"), add_special_tokens=False)
            expected = [
                (token, end - len(piece), end, roles[end - len(piece)])
                for token, (start, end) in zip(alone.ids, alone.offsets, strict=True)
                if token != tokenizer.token_to_id("▁") and (piece := plain[start:end].lstrip())
            ]
            assert list(zip(found.ids, found.starts, found.ends, found.roles, strict=True)) == expected


def test_roberta_reads_a_lone_word_as_it_does_in_a_sentence(roberta):
    alone, inside = tokenize(["stole", "he stole"], roberta, Markers())
    assert alone.ids.tolist() == inside.ids[-1:].tolist()
    assert (alone.starts[0], alone.ends[0], inside.starts[-1], inside.ends[-1]) == (0, 5, 3, 8)


@pytest.mark.parametrize("make", [unigram, word_piece])
def test_the_vocabulary_is_cut_to_scripts_and_not_to_words(make, monkeypatch):
    monkeypatch.setattr(vocabulary, "COMMON_PIECES", 5)
    whole = make()
    cut, kept = cut_to_scripts(whole, ["盗窃" * 60 + " storm"])
    assert {x.lstrip("▁") for x in whole.get_vocab().keys() - cut.get_vocab().keys()} == {"storm", "дом"}
    assert cut.to_str() == cut_to_scripts(whole, ["钱包"])[0].to_str()
    text = "the 钱包 盗窃 12 <mask>"
    assert [kept[x] for x in cut.encode(text).ids] == whole.encode(text).ids
    assert [x.lstrip("#") for x in cut.encode("дом").tokens[-4:-1]] == list("дом")


def test_tokens_need_no_torch():
    code = "import sys, nre.encoder.tokens; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
