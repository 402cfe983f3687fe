"""The part that `match` and `predict` share: rows in, results out, with a progress bar."""

import logging
import sys
from argparse import Namespace
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from nre.cli import options
from nre.cli.loading import load_model, load_phrases
from nre.cli.rule_options import load_rules

log = logging.getLogger(__name__)


def label_texts(args: Namespace, model: str | None = None) -> int:
    from dataclasses import replace

    from nre.data.output import check_output, is_sheet, write_json_lines
    from nre.data.source import check_input
    from nre.labelling import Job

    check_output(args.output, [args.texts, args.rules, model, getattr(args, "phrases", None)])
    check_input(args.texts)
    job = Job(reading=options.reading(args), for_sheet=is_sheet(args.output))
    if model is None:
        job = replace(job, rules=load_rules(args, args.rules), single_label=args.single_label)
        labeller = job.load()
    else:
        labeller = load_model(args, model)
        job = replace(job, model=model, device=args.device, require_rule=args.require_rule)
        if args.dask:
            job = replace(
                job, rules=labeller.matcher.all_rules if args.rules else (), phrases=load_phrases(args)
            )
    watch = job.watch(labeller)
    if args.dask:
        from nre.scale_out import results_on_cluster

        del labeller  # The workers load their own.
        output = Path(args.output or ".")
        scratch = output.parent if output.is_file() or not output.exists() else Path.cwd()
        chunks = results_on_cluster(job, args.texts, args.dask, scratch, watch)
    else:
        chunks = job.results(labeller, args.texts, watch)
    # Records that scroll past on the terminal are their own progress.
    shown = sys.stderr.isatty() and (args.output is not None or not sys.stdout.isatty())
    with closing(chunks), closing(_counted(chunks, shown)) as counted:
        write_json_lines(args.output, counted)
    if watch and (drift := watch.drift()).drifted:
        log.warning("%s", drift)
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
