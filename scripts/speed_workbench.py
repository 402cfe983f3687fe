"""Measure how long the workbench takes to show a rule's effect after each key.

    python scripts/speed_workbench.py RULES TEXTS [--texts 50000] [--rules 4]

The texts are repeated, each with its own number, to make up their count. Some rules, spread over the file,
are typed again letter by letter. Times are the server's CPU seconds, for the first answer and for all texts.
"""

import argparse
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from nre.cli.app import build_parser
from nre.cli.workbench import open_project
from nre.data.output import write_rows
from nre.data.texts import read_texts
from nre.service.workbench.project import Project
from nre.service.workbench.rule_editing import try_draft
from nre.service.workbench.rule_file import Draft


def time_draft(project: Project, was: tuple[int, Draft], draft: Draft) -> tuple[float, float] | None:
    """None for a draft that is no rule yet."""
    start = time.process_time()
    effect = try_draft(project, was, draft, 0).get("effect")
    first = time.process_time() - start
    while effect and effect["end"] < effect["total"]:
        effect = try_draft(project, was, draft, effect["end"])["effect"]
    return effect and (first, time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rule_file")
    parser.add_argument("text_file")
    parser.add_argument("--texts", type=int, default=50_000)
    parser.add_argument("--rules", type=int, default=4)
    args = parser.parse_args()
    texts = islice(cycle(read_texts(args.text_file)), args.texts)
    with tempfile.TemporaryDirectory() as scratch:
        write_rows(
            file := Path(scratch, "texts.jsonl"), ({"text": f"{x} #{at}"} for at, x in enumerate(texts))
        )
        project = open_project(build_parser().parse_args(["workbench", args.rule_file, str(file)]))
        book = project.rules.book()
        times: list[tuple[float, float]] = []
        for entry in book.entries[:: -(-len(book.entries) // args.rules)]:
            whole = book.draft_of(entry)
            drafts = (Draft(whole.label, whole.pattern[:end]) for end in range(1, len(whole.pattern) + 1))
            times += filter(None, (time_draft(project, (entry.line, whole), draft) for draft in drafts))
    for name, seconds in zip(("first answer", "all texts"), zip(*times, strict=True), strict=True):
        print(f"{name}: median {median(seconds):.2f} s, worst {max(seconds):.2f} s, over {len(seconds)} keys")


if __name__ == "__main__":
    main()
