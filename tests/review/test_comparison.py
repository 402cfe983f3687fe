from wcwidth import wcswidth

from nre.review.comparison import compare

LABELS = ["盗窃", "fraud", "unused"]
GOLD = [["盗窃", "fraud"], ["盗窃"], ["Other"], ["fraud"]]
REGEX = [[], ["盗窃"], ["盗窃"], ["fraud"]]
MODEL = [["盗窃", "fraud"], [], [], ["fraud"]]


def test_gained_and_lost_count_texts_with_true_labels():
    result = compare(GOLD, LABELS, REGEX, MODEL).to_dict()
    assert (result["texts"], result["gained"], result["lost"]) == (4, 1, 1)
    assert [(x["gained"], x["lost"]) for x in result["by_label"].values()] == [(1, 1), (1, 0), (0, 0)]
    assert (result["regex"]["precision"], result["regex"]["recall"]) == (2 / 3, 0.5)
    assert (result["model"]["precision"], result["model"]["recall"]) == (1, 0.75)


def test_the_table_lines_up_under_chinese_labels():
    table = str(compare(GOLD, LABELS, REGEX, MODEL)).split("\n\n")[0].splitlines()
    assert len(set(map(wcswidth, table))) == 1
    assert " ".join(table[-3].split()) == "unused 0 - - - - - - 0 0"
    assert table[-1].split() == ["macro", "0.583", "0.833"]
    assert " ".join(table[-2].split()) == "overall 4 0.667 0.500 0.571 1.000 0.750 0.857 1 1"
