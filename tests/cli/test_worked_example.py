"""The manual's worked example runs as it is printed, and its claims hold."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from histolearn_app.cli import main

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_three_commands_go_from_raw_files_to_labels(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs/guides/worked-example.md").read_text(encoding="utf-8")
    compare, fit, predict = map(shlex.split, re.findall(r"^histolearn (.*)", page, re.MULTILINE))
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    monkeypatch.chdir(tmp_path)

    assert main(compare) == 0
    verdict = capsys.readouterr().out
    assert "Learning a metric helps" in verdict and re.search(
        r"^SVM .*tied for best", verdict, re.M
    )
    errors = []
    for words in compare, [*compare, "--groups", "(none)"]:
        assert main([*words, "--methods", "chi2", "--json"]) == 0
        errors.append(json.loads(capsys.readouterr().out)["methods"]["chi2"]["error"])
    assert errors[1] < errors[0] / 2

    assert main(fit) == main(predict) == 0
    labels = pd.read_csv("labels.csv")
    assert list(labels["id"]) == [f"S{number}" for number in range(145, 151)]
    assert sum(labels["predicted"] == ["plant-rich"] * 3 + ["mixed"] * 3) >= 5
