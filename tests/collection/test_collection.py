"""Sorting and searching without labels, in Python and from the shell."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from histolearn import Collection
from histolearn.collection.export import write_sorted
from histolearn.io import read_collection, read_dataset
from histolearn.io.layout.metadata import reads_as_no_label
from histolearn_app.cli import main

CLASSES = np.array(["=oak", "ash", "../elm"])


def counts(n=150):
    rng = np.random.default_rng(0)
    codes = np.arange(n) % 3
    return rng.poisson(5 * rng.gamma(2, 1, (3, 30))[codes]), CLASSES[codes]


def answer(collection, y, n):
    for _ in range(n):
        row, is_check = collection.question()
        collection.tell(row, y[row], check=is_check)


def write_table(path, has_names=True):
    X, y = counts()
    names = pd.Index([f"s{row * 7919 % 1000}" for row in range(len(y))], name="sample")
    pd.DataFrame(X, names).add_prefix("bin").to_csv(path, index=has_names)
    return y


def test_a_few_answers_sort_the_rest_and_undo_takes_one_back():
    X, y = counts()
    collection = Collection(X)
    assert collection.labels()["label"].isna().all()
    rows = collection.ask(6)
    collection.tell(rows, y[rows])
    labels = collection.labels()
    assert (labels["label"] == y).all() and set(np.flatnonzero(labels["given"])) == set(rows)
    assert labels["probability"][~labels["given"]].max() < 1
    collection.skip(skipped := collection.ask()[0])
    assert sorted(collection.ask(1000)) == sorted(set(range(150)) - {*rows, skipped})
    collection.tell(rows[0], "fir")
    collection.undo()
    pd.testing.assert_frame_equal(collection.labels(), labels)


def test_the_estimate_does_not_flatter_shuffled_labels_or_outlive_a_lasso():
    X, y = counts(400)
    collection, shuffled = Collection(X), np.random.default_rng(0).permutation(y)
    answer(collection, shuffled, 140)
    accuracy = collection.accuracy()
    assert accuracy.checked == 30 and accuracy.low < 100 / 3 < accuracy.high < 65
    collection.tell(np.arange(200), "ash")
    assert collection.accuracy().checked == 0


def test_marks_steer_a_search_which_never_repeats_them():
    X, y = counts()
    collection = Collection(X)
    first = collection.search(0)
    assert len(first) == 8 and 0 not in first and set(y[first]) == {y[0]}
    assert collection.search(X[0])[0] == 0
    steered = collection.search(0, right=[1, 4, 7, 10], wrong=first)
    assert set(y[steered]) == {y[1]} and not {1, 4, 7, 10} & set(steered)
    with pytest.raises(ValueError, match="0 to 149"):
        collection.search(150)


@pytest.mark.parametrize(
    "X", [np.eye(2), np.ones((12, 3)), np.random.default_rng(0).normal(size=(30, 2))]
)
def test_tiny_constant_and_signed_sets_open(X):
    collection = Collection(X)
    collection.tell(collection.ask(), "a")
    assert set(collection.labels()["label"]) == {"a"}
    assert np.isfinite(collection.layout()).all() and collection.layout().shape == (len(X), 2)


@pytest.mark.parametrize("has_names", [True, False])
def test_the_table_resumes_the_work_and_gives_compare_no_guess(tmp_path, capsys, has_names):
    data, saved = tmp_path / "counts.csv", tmp_path / "labels.csv"
    y = write_table(data, has_names)
    collection = Collection(read_collection(data))
    answer(collection, y, 30)
    collection.skip(collection.ask()[0])
    collection.save(saved)

    resumed = Collection(read_collection(data))
    resumed.resume(saved)
    assert resumed.answers() == collection.answers()
    assert Collection(read_collection(data, metadata=saved)).labels()["given"].sum() == 30
    assert read_dataset(data, metadata=saved).n_unlabelled == 120
    words = ["compare", str(data), "--metadata", str(saved), "--methods", "chi2", "--json"]
    assert main(words) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["n_rows"], result["n_groups"], result["methods"]["chi2"]["error"]) == (
        30,
        None,
        0,
    )


@pytest.mark.parametrize("name", ["NA", "?", "Missing", "not available", "None", "nd", "-", "elm"])
def test_the_names_that_a_table_loses_are_known(tmp_path, name):
    data, saved = tmp_path / "counts.csv", tmp_path / "labels.csv"
    write_table(data)
    collection = Collection(read_collection(data))
    collection.tell(range(30), ["oak", "ash", name] * 10)
    collection.save(saved)
    assert reads_as_no_label(name) == (name not in read_dataset(data, metadata=saved).y)


def test_an_earlier_table_costs_no_later_spot_check(tmp_path):
    collection = Collection(counts()[0])
    collection.tell(range(30), CLASSES[np.arange(30) % 3])
    collection.skip(30)
    collection.save(tmp_path / "labels.csv")
    for row in range(31, 37):
        collection.tell(row, CLASSES[row % 3], check=True)
    history = list(collection.history)
    collection.resume(tmp_path / "labels.csv")
    assert collection.accuracy().checked == 6
    assert collection.history == history


def test_compare_sends_samples_with_no_labels_to_collection(tmp_path, capsys):
    write_table(tmp_path / "counts.csv")
    assert main(["compare", str(tmp_path / "counts.csv")]) != 0
    assert "in Collection: histolearn serve" in capsys.readouterr().err


def test_another_collections_table_changes_nothing(tmp_path):
    write_table(tmp_path / "counts.csv")
    collection = Collection(read_collection(tmp_path / "counts.csv"))
    (tmp_path / "other.csv").write_text("id,label\nstranger,ash\ns0,oak\n")
    with pytest.raises(ValueError, match="not in this collection: 'stranger'"):
        collection.resume(tmp_path / "other.csv")
    assert not collection.history


@pytest.fixture
def photographs(tmp_path):
    folder, rng = tmp_path / "photos", np.random.default_rng(0)
    for number in range(24):
        pixels = rng.integers(90, size=(16, 16, 3), dtype=np.uint8)
        pixels[..., number % 2] += 150
        path = folder / (["red", "green"][number] if number < 2 else "") / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
    return folder


def test_a_partly_sorted_folder_keeps_all_its_images_and_exports_a_sorted_copy(photographs):
    collection, out = Collection(read_collection(photographs)), io.BytesIO()
    assert collection.labels()["given"].value_counts().to_dict() == {False: 22, True: 2}
    collection.tell(collection.dataset.ids.index("green/1.png"), "../green")
    write_sorted(photographs, collection.table(), out)
    archive = zipfile.ZipFile(out)
    assert len(archive.namelist()) == len(list(photographs.rglob("*.png"))) == 24
    assert archive.read("guessed/red/4.png") == (photographs / "4.png").read_bytes()
    assert "given/_._green/green_1.png" in archive.namelist()


def test_search_takes_names_and_new_files(photographs, tmp_path, capsys):
    (tmp_path / "new.png").write_bytes((photographs / "5.png").read_bytes())
    queries = ["4.png", str(tmp_path / "new.png")]
    assert main(["search", str(photographs), *queries, "--neighbors", "3"]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    numbers = table["id"].str.extract(r"(\d+)")[0].astype(int)
    assert list(numbers % 2) == [0, 0, 0, 1, 1, 1] and 4 not in set(numbers) and numbers[3] == 5
    assert main(["search", str(photographs), "44.png"]) == 1
    assert "'4.png'" in capsys.readouterr().err


def test_search_under_a_saved_model(tmp_path, capsys):
    model = str(tmp_path / "toy.histolearn")
    assert main(["fit", "toy", "--method", "weakcdml", "--out", model]) == 0
    capsys.readouterr()
    assert main(["search", "toy", "1", "--model", model]) == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert len(table) == 8 and table["distance"].is_monotonic_increasing
