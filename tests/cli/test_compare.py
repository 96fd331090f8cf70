import json

import numpy as np
import pandas as pd
import pytest

from histolearn.evaluation import compare
from histolearn.evaluation.methods import SELF_TUNING
from histolearn_app.cli import main
from tests.kernels import twins

X, codes = twins.labelled_counts(60, 6)
y = np.array(["ash", "elm", "oak\x1b[31m"])[codes % 3]
PLOTS = [f"plot {row // 3}" for row in range(60)]


@pytest.fixture
def run(tmp_path, capsys):
    def run(*flags, X=X, **columns):
        table = pd.DataFrame(X).add_prefix("bin").assign(**({"tree": y} | columns))
        table.to_csv(tmp_path / "trees.csv", index=False)
        status = main(["compare", str(tmp_path / "trees.csv"), "--label", "tree", *flags])
        return status, *capsys.readouterr()

    return run


def test_the_json_holds_the_librarys_figures_under_the_methods_names(run):
    flags = "--methods", "chi2,SVM,majority,chi2", "--splits", "3", "--seed", "4", "--json"
    report = json.loads(run(*flags, "--groups", "plot", plot=PLOTS)[1])
    table = compare(X, y, ["chi2", "svm", "majority"], 3, groups=PLOTS, random_state=4)
    assert report["answer"] == table.attrs["answer"].replace("20 groups", "20 groups of 'plot'")
    assert report["n_groups"] == 20
    assert set(report["methods"]) == {"chi2", "svm", "majority"}
    for result in report["methods"].values():
        for key in "error", "balanced_error", "class_errors", "verdict":
            assert result[key] == pytest.approx(table.loc[result["label"], key])
    assert report["methods"]["svm"]["mean_average_precision"] is None


def test_the_text_has_the_answer_over_the_table_and_owns_up_to_untested_classes(run):
    labels = np.r_[y[:-1], ["yew"]]
    status, out, _ = run("--methods", "chi2,lda", "--splits", "2", tree=labels)
    answer = compare(X, labels, ["chi2", "lda"], 2).attrs["answer"]
    assert status == 0 and out.index(answer) < out.index("balanced")
    assert "No split tested 1 of the classes" in out and "\x1b" not in out


@pytest.mark.slow
@pytest.mark.parametrize(("shift", "metrics"), [(0, {"chi2", SELF_TUNING}), (20, {"euclidean"})])
def test_the_default_methods_suit_the_data(run, shift, metrics):
    methods = json.loads(run("--splits", "1", "--json", X=X - shift)[1])["methods"]
    assert set(methods) >= metrics | {"majority", "svm", "logistic", "forest"}
    assert {result["kind"] for result in methods.values()} >= {"plain", "learned"}
    assert {result["splits"] for result in methods.values()} == {1}


def test_mistakes_are_named(run):
    status, _, err = run("--methods", "svn")
    assert status == 1 and "'svn'" in err and "svm" in err
    status, _, err = run("--methods", "chi2", X=X - 20)
    assert status == 1 and "every method failed" in err and "Negative" in err
