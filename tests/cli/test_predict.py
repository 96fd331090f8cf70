import io
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from histolearn import CDMLCV, MetricKNN, load, load_classifier, save
from histolearn_app.cli import main
from tests.cli.test_serve import one_line_complaint
from tests.io.keep_models import ROWS, TEXTS, y

# Two of the bins have names that a reader would take for a row's number and a sum.
BINS = ["bark", "no", "root", "total"]
NAMES = [f"tree{row}" for row in range(30)]
TABLE = pd.DataFrame(ROWS, columns=BINS).assign(label=y, sample=NAMES)[["sample", *BINS, "label"]]
NEW = pd.DataFrame(
    {"sample": ["new-a", "new-b", "new-c"], "bark": [9, 2, 3], "no": [3, 9, 2], "root": [2, 3, 9]}
).assign(total=[4, 5, 6])


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("trees.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    fit("trees.csv", "--read", f"columns={','.join(BINS)}")
    capsys.readouterr()


def fit(*argv):
    assert main(["fit", "--out", "model", "--set", "max_iter=2", *argv]) == 0


def predict(*argv):
    assert main(["predict", "model", *argv, "--out", "labels.csv"]) == 0
    return pd.read_csv("labels.csv", dtype=str, keep_default_na=False)


def test_new_samples_get_a_label_a_probability_and_named_neighbours(capsys):
    table, classifier = predict("new.csv", "--neighbors", "5"), load_classifier("model")
    assert table.columns.tolist() == [
        *("id", "predicted", "probability", "neighbours", "distance", "familiar"),
        *("p_ash", "p_elm", "p_oak"),
    ]
    assert table.id.tolist() == NEW["sample"].tolist()
    assert table.predicted.tolist() == ["ash", "elm", "oak"]
    found = classifier.set_params(n_neighbors=5).kneighbors(NEW[BINS])[1]
    assert table.neighbours.tolist() == ["; ".join(NAMES[row] for row in rows) for rows in found]
    assert_allclose(
        table.probability.astype(float), classifier.predict_proba(NEW[BINS]).max(1), atol=1e-4
    )
    assert "labels for 3 samples" in capsys.readouterr().out


LAYOUTS = {
    "reordered": lambda new: new.iloc[:, ::-1],
    "labelled": lambda new: new.assign(label="oak"),
    "numbered classes": lambda new: new.assign(label=1),
    "half labelled": lambda new: new.assign(label=["oak", None, None][: len(new)]),
    "further columns": lambda new: new.assign(year=2020, depth=[None, 1.5, 2][: len(new)]),
    "in columns": lambda new: new.set_index("sample").T[::-1].reset_index(names="part"),
}


@pytest.mark.parametrize("n_samples", [1, 3])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_of_a_table_does_not_matter(layout, n_samples):
    LAYOUTS[layout](NEW[:n_samples]).to_csv("other.csv", index=False)
    pd.testing.assert_frame_equal(predict("other.csv"), predict("new.csv")[:n_samples])


def test_a_table_without_a_header_goes_by_position_and_says_so(capsys):
    NEW[BINS].to_csv("bare.csv", index=False, header=False)
    assert predict("bare.csv").predicted.tolist() == ["ash", "elm", "oak"]
    assert "matched by position" in capsys.readouterr().err


@pytest.mark.parametrize("turn", [False, True])
def test_bins_may_be_named_by_numbers(turn):
    numbers = dict(zip(BINS, ["412", "77", "9030", "5"], strict=True))
    save(MetricKNN().fit(TABLE[BINS].rename(columns=numbers), y), "model")
    new = NEW[BINS[::-1]].rename(columns=numbers)
    (new.T.add_prefix("new").reset_index() if turn else new).to_csv("otus.csv", index=False)
    assert predict("otus.csv").predicted.tolist() == ["ash", "elm", "oak"]


def test_a_sample_without_counts_gets_no_label(capsys):
    NEW.assign(**{name: NEW[name] * [1, 0, 1] for name in BINS}).to_csv("gap.csv", index=False)
    assert predict("gap.csv").predicted.tolist() == ["ash", "", "oak"]
    assert "1 sample has no count in any of the model's bins: 'new-b'" in capsys.readouterr().err


def test_names_stay_text():
    NEW.assign(sample=["=1+1", "007", "NA"]).to_csv("odd.csv", index=False)
    assert predict("odd.csv").id.tolist() == ["'=1+1", "007", "NA"]


def test_transform_needs_no_gallery_and_predict_says_that_it_does(capsys):
    fit("trees.csv", "--no-gallery")
    assert "holds no sample" in capsys.readouterr().out
    assert b"tree1" not in Path("model").read_bytes()
    assert "without --no-gallery" in one_line_complaint(capsys, "predict", "model", "new.csv")
    assert main(["transform", "model", "new.csv"]) == 0
    table, model = pd.read_csv(io.StringIO(capsys.readouterr().out), index_col="id"), load("model")
    assert table.index.tolist() == NEW["sample"].tolist()
    assert_allclose(table, model.transform(NEW[list(model.bin_names_)]), rtol=1e-6)


def test_a_saved_knn_predicts():
    save(MetricKNN().fit(TABLE[BINS], y), "model")
    assert predict("new.csv").predicted.tolist() == ["ash", "elm", "oak"]


def test_texts_in_a_table_or_a_folder():
    pd.DataFrame({"text": TEXTS, "label": y}).to_csv("texts.csv", index=False)
    fit("texts.csv")
    texts = {"a.txt": "bark " * 9 + "leaf root seed moss", "b.txt": "of the and"}
    pd.DataFrame({"text": texts.values()}).to_csv("notes.csv", index=False)
    Path("notes").mkdir()
    for name, text in texts.items():
        Path("notes", name).write_text(text)
    for source in "notes.csv", "notes":
        assert predict(source).predicted.tolist() == ["ash", ""]
    pd.DataFrame({"name": ["memo"], "text": texts["a.txt"]}).to_csv("one.csv", index=False)
    assert predict("one.csv")[["id", "predicted"]].values.tolist() == [["memo", "ash"]]
    assert predict("notes/a.txt").predicted.tolist() == ["ash"]


def test_images_in_a_folder_or_alone(capsys):
    for folder, colours in {"known/red": "r" * 5, "known/blue": "b" * 5, "fresh": "br"}.items():
        Path(folder).mkdir(parents=True)
        for shade, colour in enumerate(colours):
            rgb = (250 - shade, 0, 0) if colour == "r" else (0, 0, 250 - shade)
            Image.new("RGB", (16 + shade, 16), rgb).save(f"{folder}/{shade}.png")
    assert "images" in one_line_complaint(capsys, "predict", "model", "fresh")
    fit("known")
    table = predict("fresh")
    assert table[["id", "predicted"]].values.tolist() == [["0.png", "blue"], ["1.png", "red"]]
    assert table.neighbours[0].startswith("blue/")
    assert predict("fresh/1.png").predicted.tolist() == ["red"]
    capsys.readouterr()
    assert "takes images" in one_line_complaint(capsys, "predict", "model", "new.csv")
    argv = "predict", "model", "fresh", "--out", "fresh/0.png"
    assert "a file of the data" in one_line_complaint(capsys, *argv)


@pytest.mark.parametrize("command", ["predict", "transform"])
@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        ("model new.csv --out ./new.csv", "the data itself"),
        ("model new.csv --out model", "the model itself"),
        ("new.csv model --out labels.csv", "not a histolearn model"),
        ("model few.csv --out labels.csv", "too poor a match"),
        ("model foreign.csv --out labels.csv", "None of the model's 4 bins"),
        ("model signed.csv --out labels.csv", "'new-b' has a negative value"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(capsys, tmp_path, command, argv, expected):
    NEW.drop(columns=["bark", "root"]).to_csv("few.csv", index=False)
    NEW.rename(columns=dict(zip(BINS, "abcd", strict=True))).to_csv("foreign.csv", index=False)
    NEW.assign(bark=[1, -1, 1]).to_csv("signed.csv", index=False)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert expected in one_line_complaint(capsys, command, *argv.split())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def report_of(capsys, *argv):
    assert main(["fit", *argv, "--out", "model", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_fit_gives_the_learner_its_groups(capsys, monkeypatch):
    TABLE.assign(plot=[f"plot {row // 2}" for row in range(30)]).to_csv("plots.csv", index=False)
    seen, steps = [], CDMLCV.steps

    def watched(self, X, y, groups=None):
        seen.append(np.unique(groups, return_counts=True)[1].tolist())
        return steps(self, X, y, groups=groups)

    monkeypatch.setattr(CDMLCV, "steps", watched)
    fit("plots.csv", "--groups", "plot", "--method", "cdmlcv", "--set", "max_iter=0")
    assert seen[:2] == [[2] * 12, [2] * 15]
    assert all(size % 2 == 0 for sizes in seen[2:] for size in sizes)  # the fits that calibrate it
    assert "The 15 groups were kept whole: 3 of them held out." in capsys.readouterr().out


@pytest.mark.slow
def test_the_advice_on_a_worse_metric_helps(capsys):
    argv = "digit-words", "--method", "cdml", "--set", "n_components=2", "--set", "max_iter=30"
    worse = report_of(capsys, *argv)
    assert worse["remarks"][0].endswith("worse than plain χ² here, by more than noise.")
    flags = shlex.split(worse["remarks"][1].removeprefix("Try ").removesuffix("."))
    better = report_of(capsys, *argv, *flags)
    assert better["error"] < better["plain_error"]
    assert better["remarks"] == []


def test_fit_says_when_guessing_does_as_well(capsys):
    noise = pd.DataFrame(np.random.RandomState(0).poisson(5, (100, 6))).add_prefix("bin")
    noise.assign(label=["common"] * 80 + ["rare"] * 20).to_csv("noise.csv", index=False)
    report = report_of(capsys, "noise.csv")
    assert report["error"] >= report["majority_error"] == 20
    assert "does not beat always guessing the largest class" in " ".join(report["remarks"])
