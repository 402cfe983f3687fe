import pytest

from nre.data.output import write_rows
from nre.errors import NreError
from nre.modules.book import Entry
from nre.modules.sheet import read_phrases


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl"])
def test_decided_and_added_rows_are_entries(tmp_path, suffix):
    rows = [
        ("盗窃", "盗走", "窃得", "auto"),
        ("盗窃", "盗走", "拿走", "No"),
        ("", "-ish", "=like", ""),
        ("", "", "", ""),
    ]
    names = ("Label", "phrase", "Stand in", "keep")
    write_rows(sheet := tmp_path / f"book{suffix}", [dict(zip(names, row, strict=True)) for row in rows])
    assert read_phrases(sheet) == [Entry("盗走", "拿走", False, "盗窃"), Entry("-ish", "=like", True)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("phrase,other\na,b\n", "needs the columns"),
        ("phrase,stand-in,keep\na,b,yes\na,c,maybe\n", r"book.csv:3: `keep` must be"),
        ("phrase,stand-in\na,\n", r"book.csv:2: both"),
        ("phrase,stand-in,keep\na,b,auto\n", "Deleting a row"),
    ],
)
def test_a_sheet_that_cannot_be_followed_is_refused(tmp_path, content, message):
    (sheet := tmp_path / "book.csv").write_text(content)
    with pytest.raises(NreError, match=message):
        read_phrases(sheet)
