import json

import pytest
import xlsxwriter

from nre.data.rule_books.book import read_rule_book
from nre.data.rule_books.description import describe
from nre.data.rule_files import read_rules, write_rules
from nre.errors import NreError
from nre.exact.matcher import Matcher
from nre.parser.rules import RuleOptions, rules_from_document, rules_to_document

THEFT = [["罪名", "规则"], ["盗窃", "{动词}手机"]]
STOLEN = {"偷走手机": "盗窃", "盗走手机": "盗窃", "拿走手机": "", "偷走": ""}
REFUND = {"a refund": "Refund", "no refund": "", "label": ""}
JAVA_BOOK = {
    "侵财类": [
        ["侵财类案件规则"],
        ["规则编号", "罪名", "正向规则", "排除规则", "是否启用", "备注"],
        ["DQ-001", "盗窃", r"{盗窃动词}.{0,4}(手机|${金额})", "", "是"],
        ["DQ-002", "^", "(?<!没有|未)趁.{0,6}不备", "夺走|抢走", "是", "扒窃为主"],
        ["DQ-003", "^", "拿走", "", "否", "误报太多"],
    ],
    "人身类": [["规则", "罪名", "编号"], [r"持刀\p{IsHan}{0,4}捅伤", "故意伤害", "SH-001"]],
    "词表": [["名称", "词语"], ["盗窃动词", "盗走、窃得、偷走"]],
    "子模式": [["名称", "表达式"], ["金额", r"\d+万?元"]],
    "修订记录": [["日期", "内容"], ["2024-01-02", "新增规则"]],
}

# Each book: its file name, its content, and the labels of some texts. A workbook's `^` is merged upwards.
BOOKS = {
    "exclusion": ("r.csv", "Label,Positive regex,Negative regex\nRefund,refund,no refund\n", REFUND),
    "exclusions": ("r.csv", "label,rule,exclude 1,exclude 2\nRefund,refund@@xx,(?i)YY,no refund\n", REFUND),
    "must not": (
        "r.csv",
        "Intent;Match Pattern;Must not contain;Owner\nRefund;refund;no ref,zz;Ann\n",
        REFUND,
    ),
    "commented header": ("r.tsv", "# label\trule\texclude\nRefund\trefund\tno refund\n", REFUND),
    "two languages": ("r.csv", "标签 Label,正则 (Regex),排除词 Exclude\nRefund,refund,no refund\n", REFUND),
    "excluded list": ("r.csv", "标签,规则,排除\na,盗.,误报、演习\n", {"盗走": "a", "盗走演习": ""}),
    "listed exclusions": ("r.csv", "label,pattern,exclude\nRefund,refund,zz; no refund\n", REFUND),
    "headings": ("r.xlsx", {"S": [["label", "rule"], ["Money"], ["Refund", "refund@@no"]]}, REFUND),
    "yaml keywords": ("r.yaml", "keywords:\n  a: [C++, a.b]\n", {"C++": "a", "C": "", "axb": ""}),
    "yaml parts": ("r.yaml", "patterns:\n  动词: '[偷盗]走'\nrules:\n  盗窃: '{动词}手机'\n", STOLEN),
    "lists by any name": (
        "lists",
        {"赌博词库.txt": "下注\n", "negative.txt": "bad\n"},
        {"下注bad": "negative 赌博词库"},
    ),
    "levels as notes": ("r.csv", "label,rule,level\na,x,1\nb,y,0\nc,z,2\n", {"xy": "a b"}),
    "dash for nothing": ("r.csv", "label,rule,exclude\na,x,-\n", {"x-ray": "a"}),
    "pattern first": ("r.csv", "Pattern,Merchant,Category\nUBER,Uber Inc,Taxi\n", {"UBER 1": "Taxi"}),
    "any other label": ("r.csv", "部门,关键词\n售后,退款\n", {"要退款": "售后", "关键词": ""}),
    "keywords": (
        "r.csv",
        '类别,关键词,排除词\na,"退款,退钱；退货 返钱、C++|1,000",不退款、别退\n',
        {"退钱": "a", "返钱": "a", "C++": "a", "C 1": "", "1,000": "a", "不退款": "", "别退货": ""},
    ),
    "regexes among keywords": (
        "r.csv",
        'label,keywords\na,"broke.{0,3}(door|lock), refunds?, a.com"\n',
        {"broke a lock": "a", "refund": "a", "a.com": "a", "axcom": "", "lock": ""},
    ),
    "lines in a cell": ("r.csv", 'label,rule\na,"x.y\nz+w\n"\n', {"x-y": "a", "zzw": "a", "x": ""}),
    "disabled": ("r.csv", "label,rule,disabled\na,x,\na,y,TRUE\n", {"x": "a", "y": ""}),
    "status": ("r.csv", "标签,规则,状态\na,x,启用\na,y,停用\na,z,\n", {"x": "a", "y": "", "z": "a"}),
    "zero is on": ("r.csv", "标签,规则,状态（0正常 1停用）\na,x,0\na,y,1\n", {"x": "a", "y": ""}),
    "ticks": ("r.csv", "标签,规则,启用\na,x,√\na,y,\n", {"x": "a", "y": ""}),
    "labels once": ("r.csv", "label,rule\na,x\n,y\nb,z\n", {"y": "a", "z": "b"}),
    "ways of matching": (
        "r.csv",
        "label,pattern,match type,case sensitive\na,x.,contains,no\nb,y.,regex,yes\nc,hi,exact,no\n",
        {"X.": "a", "xx": "", "yy": "b", "Yy": "", "HI": "c", "this": ""},
    ),
    "kinds of row": (
        "r.csv",
        "label,pattern,type\na,代购,include\na,误报,exclude\na,代购商,whitelist\n",
        {"代购": "a", "代购误报": "", "代购商": "", "误报": ""},
    ),
    "allow column": (
        "r.csv",
        "类别,敏感词,白名单\n广告,代购,代购商、代购点\n商家,购商,\n",
        {"代购商": "商家", "代购点和代购": "广告"},
    ),
    "names in text": ("r.tsv", "{动词}\t盗走、{别的}\n{别的}\t偷.\n盗窃\t${动词}手机\n", STOLEN),
    "title and two header rows": (
        "r.xlsx",
        {
            "S": [
                ["Rules"],
                ["Author", "Ann"],
                ["Label", "Rule", ""],
                ["^", "Positive", "Negative"],
                ["Refund", "refund", "no r"],
            ]
        },
        REFUND,
    ),
    "a word a row": (
        "r.xlsx",
        {"规则": THEFT, "S2": [["名称", "词"], ["动词", "盗走"], ["^", "偷走"]]},
        STOLEN,
    ),
    "a list a column": (
        "r.xlsx",
        {"规则": THEFT, "词库": [["物品", "动词"], ["包", "盗走"], ["", "偷走"]]},
        STOLEN,
    ),
    "a list a sheet": ("r.xlsx", {"规则": THEFT, "动词": [["盗走"], ["偷走"]]}, STOLEN),
    "lists without header": ("r.xlsx", {"规则": THEFT, "Sheet2": [["动词", "盗走|偷走"]]}, STOLEN),
    "lists under other headers": (
        "r.xlsx",
        {"规则": THEFT, "hidden": [["变量名", "取值", "说明"], ["动词", "盗走,偷走", "常用"]]},
        STOLEN,
    ),
    "a label a sheet": (
        "r.xlsx",
        {"广告": [["关键词"], ["代购"]], "赌博": [["序号", "关键词"], ["1", "下注"]], "白名单": [["代购商"]]},
        {"代购下注": "广告 赌博", "代购商": ""},
    ),
    "a sheet of exclusions": (
        "r.xlsx",
        {
            "Rules": [["label", "rule"], ["Refund", "refund"]],
            "Exclusions": [["label", "rule"], ["Refund", "no r"]],
        },
        REFUND,
    ),
    "folder": (
        "lists",
        {
            "ad.txt": "加V(免费)\n代购,\nyes, please\n",
            "bet.txt": "下注,博彩\n",
            "whitelist.txt": "代购商\n",
            "README.md": "x",
        },
        {"加V(免费)": "ad", "代购 博彩": "ad bet", "yes": "", "代购商": ""},
    ),
    "folder with rules": (
        "book",
        {"rules.tsv": "盗窃\t{动词}手机\n", "lists/动词.txt": "盗走\n偷走\n"},
        STOLEN,
    ),
    "yaml": ("r.yaml", "no: ['x.y', 'z{1,2}']\nyes: |\n  w+\n", {"x-y": "no", "z": "no", "ww": "yes"}),
    "yaml records": (
        "r.yml",
        "version: 2\nlists:\n  动词: [盗走, 偷走]\nrules:\n- label: 盗窃\n  patterns: ['{动词}手机']\n"
        "  exclude: [误报, 演习]\n- {label: 盗窃, pattern: 拿走, enabled: false}\n",
        STOLEN | {"偷走手机是演习": ""},
    ),
    "yaml under labels": (
        "r.yaml",
        "Refund:\n  description: money\n"
        "  keywords: [refund, 'yes, please']\n  patterns: 'mon.y'\n  exclude: no r\n",
        REFUND | {"money": "Refund", "yes": ""},
    ),
    "json": ("r.json", r'{"a": ["\\d+\ud83d\ude00", "y"], "a": "z"}', {"1😀": "a", "y": "a", "z": "a"}),
    "json records": ("r.json", '[{"category": "a", "pattern": "x.", "regex": false}]', {"x.": "a", "xy": ""}),
    "rasa": (
        "nlu.yml",
        'version: "3.1"\nnlu:\n- intent: greet\n  examples: |\n    - hi\n- regex: zip\n  examples: |\n'
        "    - \\d{5}\n- lookup: bank\n  examples: |\n    - J.P. Morgan\n    - ING\n",
        {"12345 at ing": "bank zip", "banking": "", "JxPx Morgan": "", "hi": ""},
    ),
    "spacy": (
        "patterns.jsonl",
        '{"label": "ORG", "pattern": "A.I. Inc", "id": "ai"}\n'
        '{"label": "GPE", "pattern": [{"LOWER": "san"}, {"LOWER": {"IN": ["jose", "diego"]}}]}\n',
        {"A.I. Inc in San Jose": "GPE ORG", "A.I. Income": "", "AxIx Inc": "", "susan diego": ""},
    ),
}

REFUSED = {
    "unknown condition": (
        "r.csv",
        "label,rule,Must also have\na,x,y\n",
        "r.csv:1: the column 'Must also have'",
    ),
    "weight": ("r.csv", "标签,规则,权重\na,x,3\n", "the column '权重' may change"),
    "unknown patterns": ("r.csv", "label,rule,Ausnahme\na,x,y|z\n", "'Ausnahme' may change"),
    "unknown switches": ("r.csv", "label,rule,Aktiv\na,x,1\na,y,0\n", "'Aktiv' may change"),
    "qualified keywords": (
        "r.csv",
        "label,rule,Keywords (all)\na,x,y\n",
        "'Keywords (all)' may change",
    ),
    "two rule columns": ("r.csv", "类别,关键词1,关键词2\na,x,y\n", "r.csv:2: '关键词1' and '关键词2'"),
    "two label columns": ("r.csv", "一级分类,二级分类,规则\na,b,x\n", "'一级分类' or '二级分类'"),
    "unknown rule column": ("r.csv", "label,Muster\na,x\n", "r.csv:1: this looks like a header"),
    "labelled texts": ("r.csv", "text,label\nfoo,a\n", "this looks like a header"),
    "swapped": (
        "r.json",
        '{"uber": "Taxi", "lyft": "Taxi", "kfc": "Food", "pizza": "Food"}',
        "as if swapped",
    ),
    "a label a column": ("r.csv", "退款,投诉,物流\n退钱,举报,快递\n", "could hold keywords, or notes"),
    "unknown status": ("r.csv", "label,rule,status\na,x,testing\n", "r.csv:2: 'testing' under 'status'"),
    "blank beside yes": ("r.csv", "label,rule,enabled\na,x,yes\na,y,\n", "r.csv:3: an empty cell"),
    "row numbers": ("r.tsv", "1\tRefund\trefund\n2\tLate\tlate\n", "first column could hold numbers"),
    "switches without header": ("r.tsv", "a\tx\tyes\na\ty\tno\n", "column 3 seems to hold switches"),
    "exclusions without header": ("r.tsv", "a\tx\ty.*z\n", "column 3 seems to hold patterns"),
    "unquoted comma": ("r.csv", "Refund,yes, refund\n", "a comma may have cut"),
    "more cells than headers": ("r.csv", "类别,关键词\n退款,退款,退钱\n", "r.csv:2: the row has more cells"),
    "joined keywords": ("r.csv", "类别,关键词\na,退款+订单\n", "may join several keywords"),
    "wildcard": ("r.csv", "label,keywords\na,refund*\n", "a wildcard or a regex"),
    "hashtag": ("r.csv", "keyword,label\n#ad,a\nx,b\n", "a comment or a rule"),
    "wrapped rule": ("r.csv", 'label,rule\na,"(x|\ny)"\n', "runs over a line break"),
    "misspelt bar": ("r.tsv", "theft\tx\n!thfet\ty\n", "r.tsv:2: !thfet restricts a label that no rule"),
    "undefined name": ("r.tsv", "{a}\tx\nl\t{a}{b}\n", "r.tsv:2: no word list or sub-pattern is named b"),
    "circular name": ("r.tsv", "{a}\tx{a}\nl\t{a}\n", "in terms of itself"),
    "name in another style": ("r.tsv", "{动词}\tx\nl\t<动词>手机\n", "Write {动词}"),
    "growing names": (
        "r.tsv",
        "".join(f"{{a{x}}}\t{{a{x + 1}}}{{a{x + 1}}}\n" for x in range(40)) + "{a40}\tx\nl\t{a0}\n",
        "longer than",
    ),
    "unknown sheet": (
        "r.xlsx",
        {"A": [["label", "rule"], ["a", "x"]], "B": [["b", "y"]]},
        "r.xlsx[B]:1: this sheet",
    ),
    "retired sheet": ("r.xlsx", {"A": THEFT, "已停用": THEFT}, "may not be rules in use"),
    "spreadsheet error": ("r.csv", "label,rule\na,#NAME?\n", "shows the error #NAME?"),
    "other file in a folder": ("lists", {"a.txt": "x\n", "b.docx": "y"}, "b.docx is no word list"),
    "yaml tag": ("r.yaml", "a: x\nb: !y z\n", "r.yaml:2: YAML reads !y as a tag"),
    "yaml syntax": ("r.yaml", "a:\n- [ab]+\n", "single quotes"),
    "yaml setting": ("r.yaml", "ignore_case: true\nrules:\n  a: x\n", "'ignore_case' beside the rules"),
    "yaml condition": ("r.yaml", "- {label: a, pattern: x, requires: y}\n", "'requires' may change"),
    "json syntax": ("r.json", '{\n"a": "\\d"}', "r.json:2: this is not JSON"),
    "spacy tags": ("p.jsonl", '{"label": "a", "pattern": [{"POS": "NOUN"}]}\n', "p.jsonl:1: only tokens"),
}


def save(folder, name, content):
    path = folder / name
    if isinstance(content, str):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, "utf-8")
    elif path.suffix != ".xlsx":
        for file, text in content.items():
            save(path, file, text)
    else:
        with xlsxwriter.Workbook(path) as book:
            for title, rows in content.items():
                sheet = book.add_worksheet(title)
                if title == "hidden":
                    sheet.hide()
                for row, cells in enumerate(rows):
                    for column, cell in enumerate(cells):
                        below = [*(x[column : column + 1] == ["^"] for x in rows[row + 1 :]), False].index(
                            False
                        )
                        if below and cell != "^":
                            sheet.merge_range(row, column, row + below, column, cell)
                        elif cell != "^":
                            sheet.write_string(row, column, cell)
    return path


def labels(rules, texts):
    return {
        text: " ".join(sorted(x.labels))
        for text, x in zip(texts, Matcher(rules).predict(list(texts)), strict=True)
    }


@pytest.mark.parametrize("case", BOOKS)
def test_a_book_means_what_its_owner_meant_also_when_saved_again(tmp_path, case):
    name, content, expected = BOOKS[case]
    rules = read_rules(save(tmp_path, name, content))
    assert labels(rules, expected) == expected
    assert len({rule.line for rule in rules}) == len(rules)
    assert rules_from_document(json.loads(json.dumps(rules_to_document(rules)))) == rules
    write_rules(tmp_path / "again.tsv", rules)
    assert labels(read_rules(tmp_path / "again.tsv"), expected) == expected


@pytest.mark.parametrize("case", REFUSED)
def test_a_book_that_could_mean_two_things_is_refused_with_the_cause(tmp_path, case):
    name, content, words = REFUSED[case]
    with pytest.raises(NreError) as caught:
        read_rules(save(tmp_path, name, content))
    assert words in str(caught.value)


def test_a_java_workbook(tmp_path):
    path, java = save(tmp_path, "r.xlsx", JAVA_BOOK), RuleOptions(dialect="java")
    book = read_rule_book(path, None, java)
    expected = {"窃得现金500元": "盗窃", "窃得５００元": "", "趁其不备": "盗窃", "未趁其不备": "", "拿走": ""}
    expected |= {"趁其不备夺走": "", "持刀将其捅伤": "故意伤害", "500元": ""}
    assert labels(rules := book.rules(), expected) == expected
    assert [(x.line, x.place) for x in rules][1:] == [
        (4, "侵财类 row 4 (DQ-002)"),
        (10002, "人身类 row 2 (SH-001)"),
    ]
    assert rules[1].origin == ("", "侵财类", 4, 3, "(?<!没有|未)趁.{0,6}不备", 4, "夺走|抢走")
    assert Matcher(rules).predict(["持刀捅伤"])[0].to_dict()["evidence"][0]["rule_id"] == "SH-001"
    said = "\n".join(describe(book))
    assert (
        "2 rules, 1 disabled rule (规则编号 = id, 罪名 = label, 正向规则 = rule, 排除规则 = exclusion" in said
    )
    assert "not read, as hidden, notes or not chosen: 修订记录" in said
    assert labels([book.parse(book.entries[0].edited("{盗窃动词}钱包"))], ["偷走钱包"]) == {
        "偷走钱包": "盗窃"
    }
    chosen = read_rules(path, None, RuleOptions(dialect="java", sheet="侵财类"))
    assert [rule.id for rule in chosen] == ["DQ-001", "DQ-002"]


@pytest.mark.parametrize("name", ["again.tsv", "again.csv", "again.xlsx"])
def test_written_rules_are_not_put_through_the_options_twice(tmp_path, name):
    options = RuleOptions(literal=True, ignore_case=True, whole_words=True)
    rules = read_rules(
        save(tmp_path, "r.csv", "id,label,rule,priority\nA1,a,C++,2\nA2,!a,x,\n"), None, options
    )
    write_rules(tmp_path / name, rules)
    again = read_rules(tmp_path / name, None, options)
    assert [(x.id, x.role, x.source, x.priority) for x in again] == [
        (x.id, x.role, x.source, x.priority) for x in rules
    ]


def test_a_struck_rule_is_off_and_a_struck_word_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "r.xlsx") as book:
        sheet, struck = book.add_worksheet(), book.add_format({"font_strikeout": True})
        sheet.write_row(0, 0, ["label", "keywords"])
        sheet.write_row(1, 0, ["a", "x"], struck)
        sheet.write_column(2, 0, ["a", "a"])
        sheet.write_rich_string(2, 1, "y, ", struck, "z")
        sheet.write(3, 1, "w")
    outcomes = [(entry.row, str(found)) for entry, found in read_rule_book(tmp_path / "r.xlsx").outcomes()]
    assert [(row, "struck through" in found) for row, found in outcomes] == [(3, True), (4, False)]
