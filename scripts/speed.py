"""Measure a model's prediction beside the bare float encoder, and its cold start beside `import torch`.

    python scripts/speed.py MODEL TEXTS [--encoder NAME] [--rows 1000]

Times are CPU seconds on one thread, the best of three rounds, so that other work on the machine matters
little. Each round has a freshly loaded model, so that none finds its words in a cache. Needs Linux.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import torch
import transformers
from speed_streaming import measure, measure_python

import nre
from nre.data.output import write_rows

ROUNDS, WARM_UP, BARE_TEXTS, BATCH_TOKENS = 3, 100, 100, 1600


def seconds_a_text(work: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    started = time.process_time()
    work(texts)
    return (time.process_time() - started) / len(texts)


def bare_encoder(name: str) -> Callable[[Sequence[str]], None]:
    """Float32 PyTorch on whole texts, in windows of 512 tokens, with batches sorted by token count."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    encoder = transformers.AutoModel.from_pretrained(name).eval()

    @torch.inference_mode()
    def encode(texts: Sequence[str]) -> None:
        windows = tokenizer(list(texts), truncation=True, max_length=512, return_overflowing_tokens=True)
        ordered = sorted(windows["input_ids"], key=len)
        size = max(BATCH_TOKENS // len(ordered[len(ordered) // 2]), 1)
        for start in range(0, len(ordered), size):
            encoder(**tokenizer.pad({"input_ids": ordered[start : start + size]}, return_tensors="pt"))

    return encode


def print_rates(folder: Path, texts: list[str], encoder: str) -> None:
    singles, texts = texts[:WARM_UP], texts[WARM_UP:]
    sample = texts[:: max(len(texts) // BARE_TEXTS, 1)]
    bare, rounds = bare_encoder(encoder), []
    for _ in range(ROUNDS):
        model = nre.load(folder, device="cpu")
        single = median(seconds_a_text(model.predict, [text]) for text in singles)
        rounds.append((single, seconds_a_text(model.predict, texts), seconds_a_text(bare, sample)))
    single, ours, theirs = (1000 * min(column) for column in zip(*rounds, strict=True))
    print(f"{ours:.2f} ms a text; the bare {encoder}: {theirs:.1f} ms; {theirs / ours:.1f} times the speed")
    print(f"One text on a loaded model: {single:.1f} ms (median)")


def print_cold_start(folder: Path, text: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_rows(given := Path(scratch, "one.jsonl"), [{"text": text}])
        rounds = [
            (measure("predict", folder, given), measure_python("-c", "import torch")) for _ in range(ROUNDS)
        ]
    (ours, megabytes), (theirs, least) = map(min, zip(*rounds, strict=True))
    print(f"Cold start: {ours:.2f} s, {megabytes:.0f} MB; `import torch`: {theirs:.2f} s, {least:.0f} MB")
    print(f"Folder: {sum(file.stat().st_size for file in folder.iterdir()) / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="the baseline")
    parser.add_argument("--rows", type=int, default=1000)
    args = parser.parse_args()
    torch.set_num_threads(1)
    texts = nre.read_texts(args.texts)[: WARM_UP + args.rows]
    print_cold_start(args.model, texts[0])
    print_rates(args.model, texts, args.encoder)


if __name__ == "__main__":
    main()
