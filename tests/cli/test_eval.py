import json
import shutil
from pathlib import Path

import pytest

from nre.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.tsv").write_text("Refund\trefund\n")
    shutil.copy(Path(__file__).parents[1] / "data" / "files" / "category.csv", "in.csv")


@pytest.fixture
def score(capsys):
    """Precision and recall, or the refusal."""

    def score(*arguments):
        status = main(["eval", "rules.tsv", *arguments, "--json"])
        output = capsys.readouterr()
        return (
            output.err
            if status
            else tuple(json.loads(output.out)["regex"][x] for x in ("precision", "recall"))
        )

    return score


def rewrite(name, old, new):
    Path(name).write_text(Path(name).read_text("utf-8").replace(old, new), "utf-8")


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".xlsx"])
@pytest.mark.parametrize("truth", ["category", "label", "labels"])
def test_an_output_is_scored_against_the_truth_that_it_carries(score, suffix, truth):
    rewrite("in.csv", "category", truth)
    for texts, output in [("in.csv", f"once{suffix}"), (f"once{suffix}", f"twice{suffix}")]:
        main(["match", "rules.tsv", texts, "-o", output])
        assert score(output) == (0.5, 0.5)


@pytest.mark.parametrize("options", [[], ["--label-column", "labels"]])
def test_an_output_without_a_truth_is_refused(score, options):
    rewrite("in.csv", "category", "id")
    main(["match", "rules.tsv", "in.csv", "-o", "out.csv"])
    assert "own predictions" in score("out.csv", *options)
    assert main(["fit", "rules.tsv", "in.csv", "--labels", "out.csv", "-o", "model", *options]) == 2


def test_a_corrected_output_counts_once_it_is_asked_for(score):
    main(["match", "rules.tsv", "in.csv", "-o", "out.csv"])
    rewrite("out.csv", "Other,Refund", "Other,-")
    assert "--label-column labels" in score("out.csv")
    assert score("out.csv", "--label-column", "labels") == (0.5, 1.0)


def test_a_users_own_column_of_evidence_is_not_ours(score):
    Path("in.csv").write_text("text,labels,evidence\na refund,Refund,receipt\nmoney back,Refund,\n")
    assert score("in.csv") == (1.0, 0.5)


def test_rule_options(score):
    rewrite("rules.tsv", "\trefund", "\tREFUND")
    assert (score("in.csv"), score("in.csv", "--ignore-case")) == ((0, 0), (0.5, 0.5))
