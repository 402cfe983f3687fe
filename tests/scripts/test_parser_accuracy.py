import json

from scripts.parser_accuracy import main


def test_the_script_reports_agreement_and_the_effect_of_rewrites(tmp_path, capsys):
    folder = tmp_path / "pipes"
    folder.mkdir()
    (folder / "rules.tsv").write_text("攀爬\t落水管|不锈钢管\n", encoding="utf-8")
    labels = {"沿落水管上楼": ["攀爬"], "爬煤气管": ["攀爬"], "落水身亡": []}
    rows = "".join(json.dumps({"text": text, "labels": labels[text]}) + "\n" for text in labels)
    for split in ("train", "test"):
        (folder / f"{split}.jsonl").write_text(rows * 20)
    main([str(tmp_path), "--sets", "pipes", "--steps", "2", "--generated", "5", "--labels", "60"])
    report = capsys.readouterr().out
    assert "rules.tsv: 0 of 1" in report
    assert "rules as written: precision 1.000, recall 0.500" in report
    assert "precision 1.000, recall 1.000" in report
