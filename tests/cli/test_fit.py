import io
import json
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from histolearn import CDML, MetricKNN, load
from histolearn.datasets import load_dataset
from histolearn.evaluation import holdout_rows
from histolearn.io.assemble import parts
from histolearn_app.cli import main
from tests.cli.test_serve import one_line_complaint
from tests.io.keep_models import IMAGES, ROWS, TEXTS, y

TABLE = pd.DataFrame(ROWS, columns=["bark", "leaf", "root", "seed"]).assign(label=y)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("trees.csv", index=False)
    TABLE.assign(bark=TABLE.bark - 5).to_csv("signed.csv", index=False)
    TABLE.rename(columns={"label": "a"}).assign(b=np.roll(y, 3)).to_csv("two.csv", index=False)


def fit(capsys, *argv):
    assert main(["fit", *argv, "--out", "model", "--json"]) == 0
    return json.loads(capsys.readouterr().out), load("model")


@pytest.mark.slow
def test_the_errors_are_held_out_and_the_model_is_of_all_rows(capsys):
    report, model = fit(capsys, "toy", "--method", "cdml", "--set", "n_components=2", "--seed", "3")
    toy = load_dataset("toy")
    train, test = holdout_rows(toy.y, 3)
    learner = CDML(2, random_state=3)
    for key, metric in {"error": learner, "plain_error": "chi2"}.items():
        knn = MetricKNN(metric).fit(toy.X[train], toy.y[train])
        assert report[key] == pytest.approx(100 - 100 * knn.score(toy.X[test], toy.y[test]))
    assert report["error"] < report["plain_error"]
    assert_allclose(model.components_, learner.fit(toy.X, toy.y).components_, atol=1e-4)
    assert model.bin_names_ == toy.feature_names


def test_the_summary_says_what_was_measured_and_saved(capsys):
    assert main(["fit", "trees.csv", "--out", "model", "--method", "LDA"]) == 0
    out, err = capsys.readouterr()
    for expected in ("30 rows, 4 bins, 3 classes", "6 held-out", "plain χ²", "LDA", "all 30 rows"):
        assert expected in out
    assert "\r" not in out + err


def test_a_terminal_shows_progress_and_json_stays_pure(capsys, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    report, _ = fit(capsys, "trees.csv", "--set", "verbose=true", "--set", "max-iter=2")
    assert report["parameters"]["max_iter"] == 2
    assert "\rAutoMetric on the training rows" in sys.stderr.getvalue()


def test_negative_values_are_compared_with_euclidean_distance(capsys):
    report, _ = fit(capsys, "signed.csv")
    assert (report["method"], report["plain_distance"]) == ("dmkd", "euclidean")


@pytest.mark.parametrize("label", ["b", "5"])
def test_flags_reach_the_reader(capsys, label):
    options = "--label", label, "--read", "columns=bark,leaf", "--read", "header=true"
    _, model = fit(capsys, "two.csv", *options, "--method", "lda")
    assert parts(model)[2] == ("bark", "leaf")


def test_held_out_texts_add_no_words(capsys):
    texts = [f"{text} only{row}" for row, text in enumerate(TEXTS)]
    pd.DataFrame({"text": texts, "label": y}).to_csv("texts.csv", index=False)
    report, model = fit(capsys, "texts.csv", "--method", "lda")
    own_words = {name for name in parts(model)[2] if name.startswith("only")}
    assert own_words == {f"only{row}" for row in holdout_rows(y)[0]}
    assert model.transform(["a new leaf"]).shape == (1, 2)
    assert report["n_codebook_rows"] == 24


def test_a_folder_gives_a_model_of_raw_images_and_keeps_its_own(capsys, tmp_path):
    for row, pixels in enumerate(IMAGES):
        (tmp_path / "photos" / y[row]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(f"photos/{y[row]}/{row}.png")
    _, model = fit(capsys, "photos", "--features", "colour", "--method", "lda")
    assert np.array_equal(model.transform(["photos/ash/0.png"]), model.transform(IMAGES[:1]))
    assert "of the data" in one_line_complaint(capsys, "fit", "photos", "--out", "photos/ash/0.png")


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        ("absent.csv", "no file or folder 'absent.csv'"),
        ("absent.csv --out absent/model", "folder does not exist"),
        ("trees.csv --out ./trees.csv", "the data itself"),
        ("trees.csv --out .", "is a folder"),
        ("two.csv", "Pass --label with one of: 'a'"),
        ("trees.csv --label 99", "--label"),
        ("trees.csv --read decimal=x", "Pass --read decimal=."),
        ("trees.csv --read path=x", "cannot set path"),
        ("trees.csv --features sift", "does not apply"),
        ("toy --label a", "Leave out --label"),
        ("toy --method magic", "choose from chi2"),
        ("toy --set magic=1", "no parameter 'magic'"),
        ("toy --set mu", "NAME=VALUE"),
        ("toy --method cdml --set mu=high", "mu must be"),
        ("toy --set mu=0.3", "pass --method cdml"),
        ("digit-words --method cdml --set mu=0 --set n_components=2", "no model was saved"),
        ("toy --set n_components=9", "n_components must be"),
        ("toy --seed -1", "--seed"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(capsys, tmp_path, argv, expected):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert expected in one_line_complaint(capsys, "fit", "--out", "model", *argv.split())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_histogram_method_on_negative_values_gets_one_line(capsys):
    argv = "fit", "signed.csv", "--out", "model", "--method", "cdml"
    assert "Try --method dmkd" in one_line_complaint(capsys, *argv)


def test_a_solver_that_batches_replace_is_named(capsys):
    batched, _ = fit(
        capsys, "trees.csv", "--method", "cdml", "--set", "batch_size=5", "--set", "max_iter=1"
    )
    assert any("solver=projected becomes solver=adam" in text for text in batched["warnings"])
    assert fit(capsys, "trees.csv", "--set", "max_iter=1")[0]["warnings"] == []


def test_what_a_model_without_a_gallery_loses_is_said(capsys):
    words = ["fit", "trees.csv", "--out", "model", "--no-gallery", "--set", "max_iter=0"]
    for method, loses in ("auto", True), ("cdml", False):
        assert main([*words, "--method", method]) == 0
        assert ("only its maps remain" in capsys.readouterr().err) == loses
