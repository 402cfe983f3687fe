"""Every speed ratio, each measured beside its baseline in one run.

Prediction is timed by the clock, in memory with evidence, on a freshly loaded model.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

import speed_exact
import torch
import transformers
from benchmarks.measures import shown
from benchmarks.rows import ROWS, Dataset, command_line, fitted, read_dataset
from speed_exact import Comparison

from nre.encoder.pretrained import ENGLISH, default_encoder
from nre.model.model import Model

BATCH = 32
BARE_SAMPLE = {"semeval": 1000, "cail": 100}


def seconds_a_text(work: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    started = time.perf_counter()
    work(texts)
    return (time.perf_counter() - started) / len(texts)


def bare_encoder(name: str) -> Callable[[Sequence[str]], None]:
    """Float32 PyTorch on whole texts, in windows of 512 tokens, with batches sorted by token count."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    encoder = transformers.AutoModel.from_pretrained(name).eval()

    @torch.inference_mode()
    def encode(texts: Sequence[str]) -> None:
        windows = tokenizer(list(texts), truncation=True, max_length=512, return_overflowing_tokens=True)
        ordered = sorted(windows["input_ids"], key=len)
        size = max(BATCH * 50 // len(ordered[len(ordered) // 2]), 1)
        for start in range(0, len(ordered), size):
            encoder(**tokenizer.pad({"input_ids": ordered[start : start + size]}, return_tensors="pt"))

    return encode


def in_floats(model: Model) -> Model:
    documents, arrays = model.to_files()
    documents["encoder"]["int8"] = False
    return Model.from_files(documents, arrays)


def accuracy(model: Model, data: Dataset) -> str:
    return shown(data.table(model.predict(data.test_texts)), data.table(data.test))


def predictions(folder: Path, models: Path) -> Iterator[Comparison | str]:
    for name, sample in BARE_SAMPLE.items():
        data, row = read_dataset(folder / name), f"{name}-500"
        texts, model = data.test_texts, fitted(row, ROWS[row], data, 0, models)
        ours = seconds_a_text(model.predict, texts)
        # Marked texts use half of a deeper encoder, so the smallest one is the harder baseline.
        for encoder in dict.fromkeys([default_encoder(texts), *[ENGLISH] * (name == "semeval")]):
            bare = seconds_a_text(bare_encoder(encoder), texts[:sample])
            yield Comparison(f"predict, {name}", ours, f"bare {encoder.split('/')[1]}", bare)
        latency = median(seconds_a_text(model.predict, [text]) for text in data.train_texts[:100])
        yield f"one {name} text on a loaded model: {latency * 1000:.0f} ms (median)"
        if name == "semeval":
            yield f"P / R in int8 {accuracy(model, data)}, in floats {accuracy(in_floats(model), data)}"
            rules = speed_exact.more_rules(model.rules, texts, 5000)
            few, many = (
                seconds_a_text(model.with_rules(rules[:x]).predict, texts[:sample]) for x in (500, 5000)
            )
            yield Comparison("predict, 5,000 rules", many, "500 rules", few)
            fast = fitted("semeval-fast", ROWS["semeval-fast"], data, 0, models)
            loop = speed_exact.re_loop(model.rules)
            fast.predict(texts)  # compiles the rules, as the loop has
            seconds = [seconds_a_text(work, data.train_texts) for work in (fast.predict, loop)]
            yield Comparison("predict, --fast model", seconds[0], "the re loop", seconds[1])


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--only", choices=["match", "predict"])
    options = parser.parse_args()
    if options.only != "predict":
        print(*speed_exact.measure(options.data), sep="\n")
    if options.only != "match":
        for result in predictions(options.data, options.models):
            print(result, flush=True)


if __name__ == "__main__":
    main()
