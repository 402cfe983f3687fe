"""Measure the report page of many texts: its size, and how fast Chromium opens and searches it.

    python scripts/speed_report.py RULES LABELLED [--rows 100000]

The texts are repeated, each with its own number, to make up the rows. No model runs: the regexes with
their vetoes removed stand in for one. Times are CPU time, in the browser that of the page's thread.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from nre.data.rule_files import read_rules
from nre.data.texts import TextRows, read_labelled
from nre.exact.matcher import Matcher
from nre.parser.symbolic import split_rule
from nre.review.report.cases import Side, make_cases
from nre.review.report.page import write_page

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS.split()) as browser,
    ):
        yield browser


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rules")
    parser.add_argument("labelled")
    parser.add_argument("--rows", type=int, default=100_000)
    args = parser.parse_args()
    matcher = Matcher(read_rules(args.rules))
    truths = list(islice(cycle(read_labelled(args.labelled, matcher.labels)), args.rows))
    texts = [f"{item.text} #{number}" for number, item in enumerate(truths)]
    batch = TextRows(args.labelled, "text", list(range(args.rows)), [{}] * args.rows, texts)
    loose = Matcher([rule.with_source(split_rule(rule.source)[0]) for rule in matcher.rules])
    sides = Side.regexes(matcher, single_label=False), Side("loose", matcher, loose.predict)
    cases = list(make_cases(*sides, [(batch, truths)]))
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        file, start = Path(scratch, "report.html"), time.process_time()
        write_page(file, args.labelled, cases, *sides)
        print(f"{file.stat().st_size / 1e6:.0f} MB, written in {time.process_time() - start:.1f} s")
        page = browser.new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")

        def spent() -> float:
            return next(
                x["value"]
                for x in tools.send("Performance.getMetrics")["metrics"]
                if x["name"] == "ThreadTime"
            )

        page.goto(file.as_uri(), timeout=120_000)
        opened = spent()
        page.evaluate('address.go({ search: "#999" })')
        print(f"opens in {opened:.1f} s, searches in {1000 * (spent() - opened):.0f} ms")


if __name__ == "__main__":
    main()
