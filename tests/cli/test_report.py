"""From the files to a report, and to the recommended method's labels."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from histolearn.study.bins import short_name
from histolearn_app.cli import main

pytestmark = pytest.mark.slow
TAXA = [f"k__B;f__F;g__Genus{n};s__" for n in range(20)]
QUICK = ["--methods", "chi2,logistic,majority", "--splits", "5"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study(seed, n=120):
    """The first three taxa are higher in the ill."""
    rng, is_ill = np.random.default_rng(seed), np.arange(n) % 2 == 0
    means = (
        40 * np.where(is_ill[:, None] & (np.arange(20) < 3), 4, 1) * rng.lognormal(0, 0.2, (n, 20))
    )
    table = pd.DataFrame(rng.poisson(means), [f"s{row}x" for row in range(n)], TAXA)
    return table.rename_axis("sample").assign(label=np.where(is_ill, "<b>ill$x$", "well"))


def compare(capsys, table, *flags):
    table.to_csv("first.csv")
    capsys.readouterr()
    assert main(["compare", "first.csv", "--report", "out", "--json", *QUICK, *flags]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_report_finds_the_bins_the_swaps_and_the_confounder(capsys):
    table = study(0)
    is_ill = (table["label"] != "well").to_numpy()
    table["site"] = np.where(is_ill ^ (np.arange(120) % 11 == 0), "north", "south")
    table["shelf"] = np.random.default_rng(1).choice(["top", "low"], 120)
    swapped = table.index[:10]
    table.loc[swapped, "label"] = np.roll(table.loc[swapped, "label"], 1)
    result = compare(capsys, table)
    assert result["permutation_p"] == 0.001 and result["recommended"] in ("chi2", "logistic")
    low, high = result["methods"]["chi2"]["auc_interval"]
    assert 0.75 < low < result["methods"]["chi2"]["auc"] < high <= 1

    bins = pd.read_csv("out/bins.csv")
    assert set(bins["bin"][:3]) == set(TAXA[:3]) and set(bins["class"][:3]) == {"<b>ill$x$"}
    assert (bins["q_value"][:3] < 1e-6).all() and (bins["stability"][:3] == 1).all()
    assert pd.read_csv("out/suspects.csv")["id"][:10].isin(swapped).sum() >= 9
    confounders = pd.read_csv("out/confounders.csv", index_col="column")["is_confounder"]
    assert confounders.to_dict() == {"site": True, "shelf": False}
    predictions = pd.read_csv("out/predictions.csv")
    assert predictions.columns.tolist() == ["id", "label", "predicted", "p_<b>ill$x$", "p_well"]
    assert predictions["id"].tolist() == table.index.tolist()

    page = Path("out/index.html").read_text(encoding="utf-8")
    assert "<b>" not in page and "histolearn compare first.csv" in page and "http" not in page
    assert all(Path("out", name).exists() for name in re.findall(r'href="([^"]+)"', page))
    texts = [node.text for node in ElementTree.parse("out/ordination.svg").iterfind(".//{*}text")]
    assert "<b>ill$x$" in texts and any(text.startswith("PCo 1 (") for text in texts)


def test_shuffled_labels_show_nothing(capsys):
    table = study(0)
    compare(capsys, table)
    places = pd.read_csv("out/ordination.csv")
    result = compare(
        capsys, table.assign(label=np.random.default_rng(0).permutation(table["label"]))
    )
    assert result["answer"].startswith("Nothing beats") and result["permutation_p"] > 0.05
    assert pd.read_csv("out/bins.csv")["q_value"].min() > 0.05
    pd.testing.assert_frame_equal(pd.read_csv("out/ordination.csv"), places)


def test_a_second_study_is_asked_about_its_classes_and_scored(capsys):
    second = study(1, 40).replace({"label": {"well": "Well"}}).drop(columns=TAXA[-1])
    second.iloc[:, ::-1].to_csv("second.csv")
    study(0).to_csv("first.csv")
    assert main(["compare", "first.csv", "--test", "second.csv"]) == 1
    assert "--test-classes Well=well" in capsys.readouterr().err
    test = compare(capsys, study(0), "--test", "second.csv", "--test-classes", "Well=well")["test"]
    assert test["methods"]["logistic"]["auc"] > 0.95 and test["methods"]["majority"]["auc"] == 0.5
    assert test["methods"]["chi2"]["unfamiliar"] < 20 and "19 of 20 bins" in test["notes"][0]
    compare(capsys, study(0))
    assert not Path("out/test.csv").exists()


def test_the_example_for_unknown_classes_does_not_leave_them_all_out(capsys):
    study(0).to_csv("first.csv")
    study(1, 40).assign(label=["CD", "HC"] * 20).to_csv("second.csv")
    assert main(["compare", "first.csv", "--test", "second.csv"]) == 1
    assert "--test-classes CD=CLASS --test-classes HC=CLASS" in capsys.readouterr().err


def test_samples_in_both_studies_are_counted(capsys):
    second = pd.concat([study(0)[:10], study(1, 40)[10:]]).replace({"label": {"well": "HC"}})
    second.iloc[:, ::-1].to_csv("second.csv")
    compare(capsys, study(0), "--test", "second.csv", "--test-classes", "HC=well")
    page = Path("out/index.html").read_text(encoding="utf-8")
    assert "10 of its 40 samples equal one of first.csv" in page
    assert "40 samples of second.csv" in page and "well (20)" in page


def test_a_class_of_one_is_named_as_untested_and_takes_no_bins_credit(capsys):
    table = study(0).assign(label=["ill", "well", "ill", "fair"] * 30)
    table.loc["s1x", [*TAXA[:3], "label"]] = [5000, 5000, 5000, "rare"]
    table.loc["s3x", TAXA[:3]] = 2000
    compare(capsys, table)
    assert set(pd.read_csv("out/bins.csv")["class"][:3]) == {"ill"}
    assert "leave them out: rare." in Path("out/index.html").read_text(encoding="utf-8")


def test_a_users_file_in_the_folder_is_not_replaced(capsys):
    study(0).to_csv("first.csv")
    Path("out").mkdir()
    Path("out/bins.csv").write_text("mine")
    assert main(["compare", "first.csv", "--report", "out"]) == 1
    assert "--force" in capsys.readouterr().err and Path("out/bins.csv").read_text() == "mine"


@pytest.mark.parametrize("method", ["svm", "logistic", "forest", "chi2", "euclidean", "majority"])
def test_any_method_is_fitted_saved_and_used(method):
    study(0).to_csv("first.csv")
    new = study(1, 60)
    (new[TAXA[::-1]] * 3).to_csv("new.csv")
    assert main(["fit", "first.csv", "--method", method, "--out", "model"]) == 0
    assert main(["predict", "model", "new.csv", "--out", "labels.csv"]) == 0
    labels = pd.read_csv("labels.csv", index_col="id")
    right = (labels["predicted"] == new["label"]).mean()
    assert right == (0.5 if method == "majority" else 1)
    assert labels["probability"].mean() == pytest.approx(right, abs=0.1)
    assert labels["familiar"].mean() > 0.85 and labels["neighbours"].str.contains("x; s").all()


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("k__Bacteria;p__F;g__Blautia;s__", "Blautia (unnamed)"),
        ("k__B;g__Prevotella;s__copri", "Prevotella copri"),
        ("k__B|g__Dorea|s__Dorea_longicatena", "Dorea_longicatena"),
        ("A[C>T]G", "A[C>T]G"),
    ],
)
def test_a_lineage_is_shortened_to_its_informative_end(name, short):
    assert short_name(name) == short


def test_the_report_names_no_folder_of_this_machine(tmp_path):
    counts = Path(__file__).parents[2] / "assets" / "sample-counts.csv"
    assert main(["compare", str(counts), "--methods", "chi2", f"--report={tmp_path}/out"]) == 0
    page = (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    assert "compare sample-counts.csv --methods chi2 --report=out" in page
    assert str(counts.parent) not in page and str(tmp_path) not in page
