import csv
import io
import re

import openpyxl
import pytest

from nre.data.rule_files import read_rules, write_rules
from nre.errors import NreError
from nre.parser.rules import make_rules

RULES = [["盗窃", "趁.{0,12}(不备|无人)@@抢走"], ["窝藏、包庇", " hid;|kept "], ["1", 'said "no"']]
PLAIN = "".join(f"{label}\t{source}\n" for label, source in RULES)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode("gb18030")


def as_xlsx(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(file)
    return file.getvalue()


SAME_RULES = {
    "plain.tsv": PLAIN.encode(),
    "notepad.TXT": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16.tsv": PLAIN.encode("utf-16"),
    "header.tsv": f"My rules\n\nLabel\tRegex\n{PLAIN}".encode(),
    "excel.txt": as_csv([[*rule, "a, b"] for rule in RULES], delimiter="\t"),
    "all-quoted.tsv": as_csv(RULES, delimiter="\t", quoting=csv.QUOTE_ALL),
    "commas.csv": as_csv(RULES),
    "semicolons.csv": as_csv(RULES, delimiter=";"),
    "csv-without-extension": as_csv([["label", "rule"], *RULES]),
    "reordered.csv": as_csv([["#", "规则", "标签"], *(["7", source, label] for label, source in RULES)]),
    "book.xlsx": as_xlsx(RULES),
    "margin.xlsx": as_xlsx([["", *rule] for rule in RULES]),
    "title.xlsx": as_xlsx([["规则表"], [], ["类型", "正则表达式", "备注"], *RULES]),
    "parts.xlsx": as_xlsx([["label", "positive", "negative"], *([x, *y.split("@@")] for x, y in RULES)]),
}


def read_rule_rows(*arguments):
    return [(rule.line, rule.label, rule.source, rule.notes) for rule in read_rules(*arguments)]


@pytest.fixture
def save(tmp_path):
    def save(content, name="rules.tsv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", SAME_RULES)
def test_each_way_of_saving_gives_the_same_rules(save, name):
    assert [[rule.label, rule.source] for rule in read_rules(save(SAME_RULES[name], name))] == RULES


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-16", "big5"])
def test_an_encoding_named_for_the_texts_does_not_garble_unicode_rules(save, saved_as):
    assert read_rule_rows(save("竊盜\t偷走\n".encode(saved_as)), "big5") == [(1, "竊盜", "偷走", ())]


def test_lines_notes_and_comments(save):
    path = save("# a comment\n\nsports\trules\tAnna\t2024\n  \n a \tb@@\n")
    assert read_rule_rows(path) == [(3, "sports", "rules", ("Anna", "2024")), (5, "a", "b@@", ())]


@pytest.mark.parametrize("sources", [['"quoted"'], ['"[^"]*"', '"open'], ['".{0,8}"', "a.{0,8}b"]])
def test_quotes_that_no_spreadsheet_would_add_belong_to_the_rule(save, sources):
    path = save("".join(f"x\t{source}\n" for source in sources))
    assert [rule.source for rule in read_rules(path)] == sources


def test_quotes_that_excel_puts_around_commas(save):
    assert [x.source for x in read_rules(save('x\t"a.{0,8}b"\nx\t"c.{1,2}d"\n'))] == ["a.{0,8}b", "c.{1,2}d"]
    with pytest.raises(NreError, match=r"rules.tsv:1: the quotes"):
        read_rules(save('x\t"a.{0,8}b"\n'))


def test_every_broken_line_is_reported_at_once(save):
    with pytest.raises(NreError) as caught:
        read_rules(save("a\t(open\nb\tfine\nc no tab\n\tno label\nx.*y\tswapped\n"))
    assert sorted(re.findall(r"rules.tsv:(\d)", str(caught.value))) == ["1", "3", "4", "5"]


def test_an_unquoted_comma_does_not_cut_a_rule_silently(save):
    with pytest.raises(NreError, match=r"r.csv:1: the comma"):
        read_rules(save("x,a.{0,8}b\n", "r.csv"))


def test_a_file_without_rules(save):
    with pytest.raises(NreError, match="no rules"):
        read_rules(save("# nothing yet\n"))


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.xlsx"])
def test_written_rules_read_back(tmp_path, name):
    rows = [(1, label, source, ("a note",)) for label, source in [*RULES, ["x", "=-1"], ["x", '"[^"]*"']]]
    write_rules(tmp_path / name, make_rules(rows, "test"))
    assert [row[1:] for row in read_rule_rows(tmp_path / name)] == [row[1:] for row in rows]


def test_a_written_rule_in_quotes_is_not_mistaken_for_excels(tmp_path):
    write_rules(tmp_path / "out.tsv", make_rules([(1, "x", '"a,b"', ())], "test"))
    assert re.fullmatch(read_rules(tmp_path / "out.tsv")[0].source, '"a,b"')
