"""An encoder's tokenizer: reading it from its folder, and cutting it to the scripts in use."""

import json
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, normalizers, pre_tokenizers, processors
from tokenizers.implementations import BertWordPieceTokenizer, ByteLevelBPETokenizer

from nre.encoder.hub import TOKENIZER_CONFIG

LEAST_SCRIPT_SHARE = 0.05
# A vocabulary begins with its commonest pieces.
COMMON_PIECES = 20_000
BERT_OPTIONS = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}


def read_tokenizer(folder: Path) -> Tokenizer:
    file = folder / TOKENIZER_CONFIG
    config = json.loads(file.read_bytes()) if file.exists() else {}
    if (folder / "tokenizer.json").exists():
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    elif "Japanese" in config.get("tokenizer_class", ""):
        raise ValueError("its tokenizer needs a word splitter of its own")
    elif (folder / "vocab.txt").exists():
        tokenizer = Tokenizer.from_str(BertWordPieceTokenizer(str(folder / "vocab.txt")).to_str())
    else:
        pieces = ByteLevelBPETokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))
        tokenizer = Tokenizer.from_str(pieces.to_str())
        _frame(tokenizer, "<s>", "</s>")
    if isinstance(tokenizer.normalizer, normalizers.BertNormalizer):
        for theirs in BERT_OPTIONS.keys() & config.keys():
            setattr(tokenizer.normalizer, BERT_OPTIONS[theirs], config[theirs])
    tokenizer.no_truncation()
    tokenizer.no_padding()
    opening, closing = tokenizer.encode("").tokens
    if isinstance(tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel):
        # Without a space before it, RoBERTa takes a lone word for the end of another.
        tokenizer.pre_tokenizer.add_prefix_space = True
        _frame(tokenizer, opening, closing)
    return tokenizer


def cut_to_scripts(tokenizer: Tokenizer, texts: Sequence[str]) -> tuple[Tokenizer, list[int]]:
    """A tokenizer without the rarer pieces of scripts that the texts hardly use, and its pieces' old ids.

    Single characters stay, so every script can still be read. Only the scripts depend on the texts: the
    vocabulary says nothing about their words.
    """
    description = json.loads(tokenizer.to_str())
    model = description["model"]
    if model["type"] not in ("Unigram", "WordPiece") or not texts:
        return tokenizer, list(range(tokenizer.get_vocab_size()))
    is_unigram = model["type"] == "Unigram"
    entries = dict(enumerate(x for x, _ in model["vocab"])) if is_unigram else _inverse(model["vocab"])
    entries |= (added := {token["id"]: token["content"] for token in description["added_tokens"]})
    scripts = _scripts_of(texts)
    foreign = {x for x in set("".join(entries.values())) if x.isalpha() and _script(x) not in scripts}
    kept = sorted(
        old
        for old, piece in entries.items()
        if old < COMMON_PIECES or foreign.isdisjoint(piece) or len(piece.lstrip("#")) == 1 or old in added
    )
    new = {old: index for index, old in enumerate(kept)}
    if is_unigram:
        model["vocab"] = [model["vocab"][old] for old in kept if old < len(model["vocab"])]
        model["unk_id"] = new.get(model["unk_id"])
    else:
        model["vocab"] = {entries[old]: new[old] for old in kept}
    for token in description["added_tokens"]:
        token["id"] = new[token["id"]]
    cut = Tokenizer.from_str(json.dumps(description))
    _frame(cut, *tokenizer.encode("").tokens)
    return cut, kept


def _frame(tokenizer: Tokenizer, opening: str, closing: str) -> None:
    """Puts these tokens around a text, and leaves the offsets alone."""
    pairs: list[Any] = [(token, tokenizer.token_to_id(token)) for token in (closing, opening)]
    tokenizer.post_processor = processors.BertProcessing(*pairs)


def _inverse(ids: dict[str, int]) -> dict[int, str]:
    return {number: piece for piece, number in ids.items()}


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def _scripts_of(texts: Sequence[str]) -> set[str]:
    sample = " ".join(text[:1000] for text in texts[:: max(len(texts) // 1000, 1)])
    counts: Counter[str] = Counter()
    for character, count in Counter(unicodedata.normalize("NFKC", sample)).items():
        counts[_script(character)] += count * character.isalpha()
    return {script for script, count in counts.items() if count >= LEAST_SCRIPT_SHARE * counts.total()}
