"""Wide, sparse files go through every command without becoming dense."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.io import mmwrite, savemat
from sklearn.datasets import dump_svmlight_file
from sklearn.naive_bayes import GaussianNB, MultinomialNB

from histolearn import CDML, load, load_classifier
from histolearn.distances import memory
from histolearn.evaluation import compare
from histolearn.io import ChoiceError, read_dataset
from histolearn.learners import LEARNERS
from histolearn.learners.linear.learner import LinearLearner
from histolearn.models.samples import read_samples
from histolearn_app.cli import main
from tests.allocations import peak_bytes
from tests.benchmarks.sparse import zipf_texts

X, y = zipf_texts(300, 50_000, tokens=60, classes=3)
DENSE_BYTES = 8 * 300 * 50_000


@pytest.fixture(autouse=True)
def small_machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: pd.Series({"total": 5e8}))


def write_svmlight(name, rows, labels, zero_based=True):
    dump_svmlight_file(sparse.csr_matrix(rows), labels, name, zero_based=zero_based)


@pytest.mark.slow
def test_fit_sets_a_rank_that_fits_and_its_model_labels_a_narrower_file(capsys):
    wide = sparse.hstack([np.eye(300, 1), X, np.eye(300, 1)], format="csr")
    write_svmlight("all.svm", wide, y)
    write_svmlight("few.svm", wide[1:9], y[1:9])  # with neither the first bin nor the last
    assert (
        main(
            [
                "fit",
                "all.svm",
                "--method",
                "cdml",
                "--out",
                "model",
                "--set",
                "max_iter=2",
                "--json",
            ]
        )
        == 0
    )
    report = json.loads(capsys.readouterr().out)
    assert load("model").components_.shape == (100, 50_002)
    assert "n_components=100" in report["warnings"][0]
    assert main(["transform", "model", "few.svm", "--out", "z.csv"]) == 0
    assert_allclose(pd.read_csv("z.csv").iloc[:, 1:], load("model").transform(wide[1:9]), 1e-5)
    assert main(["predict", "model", "few.svm", "--out", "labels.csv"]) == 0
    expected = load_classifier("model").predict(wide[1:9])
    assert pd.read_csv("labels.csv")["predicted"].tolist() == expected.tolist()


def test_indices_that_cannot_be_the_models_are_refused_or_noted(capsys):
    write_svmlight("all.svm", np.eye(20, 4) + 1, np.arange(20) % 2, zero_based=False)
    assert main(["fit", "all.svm", "--out", "model", "--set", "max_iter=0"]) == 0
    write_svmlight("zero.svm", [[1, 2]], [0])
    assert main(["predict", "model", "zero.svm"]) != 0
    assert "the model's indices count from 1" in capsys.readouterr().err
    write_svmlight("more.svm", [[1, 2, 0, 0, 0, 7]], [0], zero_based=False)
    assert main(["predict", "model", "more.svm"]) == 0
    assert "beyond the model's 4 bins: 1 of the 3 values" in capsys.readouterr().err


def test_a_rank_that_the_user_chose_is_never_changed(capsys):
    write_svmlight("all.svm", X, y)
    assert main(["fit", "all.svm", "--out", "model", "--set", "n_components=9000"]) != 0
    assert "--set n_components=100" in capsys.readouterr().err


def test_compare_says_which_command_takes_a_rank(capsys):
    write_svmlight("all.svm", X[:30], np.arange(30) % 2)
    assert main(["compare", "all.svm", "--methods", "chi2,lmnn", "--splits", "1"]) == 0
    assert "Try histolearn fit with --set n_components=" in capsys.readouterr().out


def test_advice_on_reading_names_flags_that_work(capsys):
    mmwrite("all.mtx", sparse.csr_matrix(np.eye(20, 4) + 1))
    fit = ["fit", "all.mtx", "--out", "model", "--set", "max_iter=0"]
    assert main(fit) == 1
    assert "their labels in order" in capsys.readouterr().err
    Path("labels.txt").write_text("a\nb\n" * 10)
    assert main([*fit, "--metadata", "labels.txt"]) == 0
    assert "in the order of labels.txt" in capsys.readouterr().err
    write_svmlight("new.svm", [[1, 2]], [0], zero_based=False)
    assert main(["predict", "model", "new.svm"]) == 1
    assert "Pass --read zero_based=false" in capsys.readouterr().err
    assert main(["predict", "model", "new.svm", "--read", "zero_based=false"]) == 0


def test_the_first_index_is_asked_for_as_a_choice_that_a_form_can_offer():
    model = CDML(max_iter=0).fit(np.eye(20, 4) + 1, np.arange(20) % 2)
    write_svmlight("new.svm", [[1, 2]], [0], zero_based=False)
    with pytest.raises(ChoiceError) as asked:
        read_samples("new.svm", model)
    assert (asked.value.option, asked.value.choices) == ("zero_based", (False, True))


def test_new_svmlight_samples_need_no_labels_and_keep_their_numbers(capsys):
    Path("all.svm").write_text("a 1:9 2:1\nb 2:1 3:9\n" * 10)
    assert main(["fit", "all.svm", "--out", "model", "--set", "max_iter=0"]) == 0
    Path("new.svm").write_text("# new\n3:5\n\n1:7 2:1\n")
    assert main(["predict", "model", "new.svm", "--out", "labels.csv"]) == 0
    labels = pd.read_csv("labels.csv", keep_default_na=False)
    assert labels[["id", "predicted"]].to_numpy().tolist() == [[1, "b"], [2, ""], [3, "a"]]
    assert main(["fit", "new.svm", "--out", "other"]) == 1
    assert "there are no labels" in capsys.readouterr().err
    Path("mixed.svm").write_text("3:5\na 1:7\n")
    assert main(["predict", "model", "mixed.svm"]) == 1
    assert "line 1 has no label" in capsys.readouterr().err


@pytest.mark.slow
def test_compare_keeps_the_other_rows_when_a_method_is_refused():
    kept = ["chi2", "cosine", "svm", "logistic", "forest", CDML(5, max_iter=2), MultinomialNB()]
    table = compare(X, y, [*kept, "lmnn", "chebyshev", GaussianNB()], 1)
    refused = table[table["verdict"] == "failed"]
    assert set(refused.index) == {"LMNN", "Chebyshev", "GaussianNB"}
    assert refused["note"].str.contains("keep sparse rows sparse").all()
    assert table["error"].count() == len(kept)


@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1])
def test_compare_scores_sparse_rows_as_dense_ones(sign):
    rows, labels = zipf_texts(150, 1000, tokens=80, classes=3)
    rows.data *= sign * np.random.default_rng(0).uniform(1, 2, rows.nnz)  # so that nothing ties
    methods = ["chi2" if sign > 0 else "l1", "euclidean", "svm", "logistic", "lda", GaussianNB()]
    tables = [compare(form, labels, methods, 1).sort_index() for form in (rows, rows.toarray())]
    assert tables[0]["error"].count() == len(methods)
    for column in "error", "mean_average_precision":
        assert_allclose(tables[0][column], tables[1][column], atol=1e-6)


@pytest.mark.parametrize("kind", [k for k in LEARNERS.values() if issubclass(k, LinearLearner)])
def test_a_linear_learner_refuses_before_it_allocates(kind):
    def refused():
        with pytest.raises(ValueError, match=r"dense arrays, and on 300 × 50,000 .* CDML"):
            kind().fit(X, y)

    assert peak_bytes(refused) < DENSE_BYTES / 100


@pytest.mark.parametrize("name", ["x.svm", "csr.npz", "coo.npz", "x.mat", "x.mtx", "x.arff"])
def test_the_limit_on_cells_counts_stored_values(name, monkeypatch):
    rows = sparse.csr_array(np.eye(40) + np.eye(40)[::-1])
    if name == "x.svm":
        write_svmlight(name, rows, y[:40])
    elif name == "x.mat":
        savemat(name, {"X": rows})
    elif name == "x.mtx":
        mmwrite(name, rows, symmetry="general")
    elif name == "x.arff":
        head = [f"@attribute w{i} numeric" for i in range(40)]
        body = [f"{{{min(i, 39 - i)} 1, {max(i, 39 - i)} 1}}" for i in range(40)]
        with open(name, "w") as file:
            file.write("\n".join(["@relation r", *head, "@data", *body]))
    else:
        sparse.save_npz(name, rows.asformat(name[:3]))
    monkeypatch.setenv("HISTOLEARN_MAX_CELLS", "80")
    assert (rows != read_dataset(name, labelled=False, transpose=False).X).nnz == 0
    monkeypatch.setenv("HISTOLEARN_MAX_CELLS", "79")
    with pytest.raises(ValueError, match=r"has 80 .*MAX_CELLS"):
        read_dataset(name, labelled=False)
