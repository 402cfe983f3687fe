"""The part that `match` and `predict` share: rows in, results out, with a progress bar."""

import sys
from argparse import Namespace
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any


def label_texts(args: Namespace, **settings: Any) -> int:
    from nre.data.output import check_output, is_sheet, write_json_lines
    from nre.data.source import check_input
    from nre.labelling import Job

    check_output(args.output, [args.texts, args.rules, settings.get("model")])
    check_input(args.texts)
    job = Job(
        rules=args.rules,
        text_column=args.text_column,
        encoding=args.encoding,
        for_sheet=is_sheet(args.output),
        **settings,
    )
    if args.dask:
        from nre.scale_out import results_on_cluster

        output = Path(args.output or ".")
        scratch = output.parent if output.is_file() or not output.exists() else Path.cwd()
        chunks = results_on_cluster(job, args.texts, args.dask, scratch)
    else:
        chunks = job.results(job.load(), args.texts)
    # Records that scroll past on the terminal are their own progress.
    shown = sys.stderr.isatty() and (args.output is not None or not sys.stdout.isatty())
    with closing(_counted(chunks, shown)) as counted:
        write_json_lines(args.output, counted)
    return 0


def _counted(chunks: Iterator[bytes], shown: bool) -> Generator[bytes, None, None]:
    if not shown:
        yield from chunks
        return
    from tqdm import tqdm

    with tqdm(unit=" rows", unit_scale=True, delay=0.5) as bar:
        for chunk in chunks:
            bar.update(chunk.count(b"\n"))
            yield chunk
