import json
import re
import shlex
import shutil
from pathlib import Path

import xlsxwriter

from nre.cli import main

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs" / "java-workbook.md").read_text("utf-8")


def table(first_header):
    lines = PAGE[PAGE.index(f"| {first_header} |") :].split("\n\n")[0].split("\n")
    rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines if "---" not in line]
    return [[cell.strip(" `").replace(r"\|", "|") for cell in row] for row in rows]


def save(rules):
    with xlsxwriter.Workbook("rules.xlsx") as book:
        for name, rows in (("侵财类", rules), ("词表", table("名称"))):
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)


def test_the_page_leads_to_a_model_that_obeys_a_new_bar(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "data" / "crime" / "texts.csv", "texts.csv")
    Path("new.csv").write_text("text\n他偷走一部手机\n他偷走一部手机，系误报\n", "utf-8")
    save(table("规则编号"))
    lint, match, fit, _, again = (shlex.split(x) for x in re.findall(r"^    (?:\$ )?nre (.*)", PAGE, re.M))
    assert main(lint) == 0
    assert "".join(f"    {line}\n" for line in capsys.readouterr().out.splitlines()) in PAGE
    assert main(match) == 0 and "DQ-001" in Path("matched.csv").read_text("utf-8")
    assert main([*fit, "--fast"]) == 0
    save([*table("规则编号"), ["DQ-004", "!盗窃", r"\Q误报\E", "", "是"]])
    assert main([*again[:-1], "labelled.jsonl"]) == 0
    records = [json.loads(line) for line in Path("labelled.jsonl").read_text("utf-8").splitlines()]
    assert [[item.get("rule_id") for item in x["evidence"]] for x in records] == [["DQ-001"], []]
