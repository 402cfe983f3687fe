"""Measure the report page of many texts: its size, and how fast Chromium opens and searches it.

    python scripts/speed_report.py RULES LABELLED [--rows 100000] [--browser chromium]

The texts are repeated, each with its own number, to make up the rows. No model runs: the regexes with
their vetoes removed stand in for one.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from nre.data.rule_files import read_rules
from nre.data.texts import Batch, read_labelled
from nre.exact.matcher import Matcher
from nre.model.summary import Summary
from nre.parser.rules import make_rule
from nre.parser.symbolic import split_rule
from nre.review.report.cases import make_cases
from nre.review.report.page import render

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)
DRIVER = """<meta charset="utf-8"><iframe src="report.html" width="1200" onload="drive(this.contentDocument)">
</iframe><script>function drive(page) {
  const opened = performance.now(), search = page.getElementById("search");
  search.value = "#999";
  search.dispatchEvent(new Event("input"));
  const searched = performance.now() - opened, found = page.querySelector("[data-group=all]").textContent;
  document.title = `opens in ${opened.toFixed()} ms, searches in ${searched.toFixed()} ms (${found})`;
}</script>"""


def drive(browser: str, folder: Path, driver: str) -> str:
    """The HTML of a `driver` page in `folder`, after its script has run."""
    page = folder / "driver.html"
    page.write_text(driver, encoding="utf-8")
    command = [browser, *FLAGS.split(), f"--user-data-dir={folder / 'profile'}", page.as_uri()]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rules")
    parser.add_argument("labelled")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--browser", default="chromium")
    args = parser.parse_args()
    rules = read_rules(args.rules)
    truths = list(islice(cycle(read_labelled(args.labelled, [rule.label for rule in rules])), args.rows))
    texts = [f"{item.text} #{number}" for number, item in enumerate(truths)]
    batch = Batch(args.labelled, "text", list(range(args.rows)), [{}] * args.rows, texts)
    loose = Matcher([make_rule(rule.line, rule.label, split_rule(rule.source)[0]) for rule in rules])
    cases = list(make_cases(Matcher(rules), loose.predict, [(batch, truths)], single_label=False))
    with tempfile.TemporaryDirectory() as scratch:
        page, start = Path(scratch, "report.html"), time.process_time()
        page.write_bytes(b"".join(render(args.labelled, rules, cases, [], Summary(0, 0, 0, 1))))
        print(f"{page.stat().st_size / 1e6:.0f} MB, written in {time.process_time() - start:.1f} s")
        print(*re.findall("<title>(.*)</title>", drive(args.browser, page.parent, DRIVER)))


if __name__ == "__main__":
    main()
