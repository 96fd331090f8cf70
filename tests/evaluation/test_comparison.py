import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import average_precision_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from histolearn import CDML, MetricKNN
from histolearn.datasets import Dataset
from histolearn.distances import table as distance_table
from histolearn.distances.histograms import as_histograms
from histolearn.evaluation import compare
from histolearn.evaluation.trials import Trials
from tests.kernels import twins

X, y = twins.labelled_counts(90, 8)


@pytest.mark.parametrize("method", ["euclidean", "qcn", CDML(max_iter=3, random_state=0)], ids=str)
def test_figures_are_those_of_knn_on_the_scaled_rows(method, monkeypatch):
    monkeypatch.setattr(distance_table, "_BLOCK_CELLS", 1)  # so that there are several blocks
    result, rows = compare(X, y, [method], 3).iloc[0], as_histograms(X)
    errors, precisions, curves, sizes = [], [], [], []
    for held in Trials(Dataset(X=X, y=y), "l1", 3).splits():
        train, test = held.train, held.test
        sizes.append(len(test))
        knn = MetricKNN(method).fit(rows[train], y[train])
        errors.append(100 * (1 - knn.score(rows[test], y[test])))
        correct = y[train][knn.kneighbors(rows[test], len(train))[1]] == y[test, None]
        curves.append([correct[:, :n].sum() / len(test) for n in range(1, 51)])
        precisions += [average_precision_score(own, -np.arange(len(train))) for own in correct]
    assert_allclose(result.errors, errors)
    assert result.error == pytest.approx(np.average(errors, weights=sizes))
    assert result.error_std == pytest.approx(np.std(errors, ddof=1))
    assert_allclose(result.retrieval, np.mean(curves, axis=0))
    assert_allclose(result.mean_average_precision, np.mean(precisions))


def test_a_failure_gives_its_reason_and_the_rest_go_on():
    table = compare(X - 20, y, ["chi2", "l1", PCA(2), PCA(99)], 2)
    assert table["splits"].to_dict() == {"L1": 2, "PCA": 2, "χ²": 0, "PCA (2)": 0}
    assert table.loc["χ²", "verdict"] == "failed" and "Negative" in table.loc["χ²", "note"]


def test_equal_methods_tie_and_a_blind_one_loses():
    blind = FunctionTransformer(np.zeros_like)
    table = compare(X, y, {"a": "chi2", "b": "chi2", "blind": blind}, 10)
    assert_array_equal(table.loc["a", "errors"], table.loc["b", "errors"])
    assert table["verdict"].tolist() == ["within noise", "within noise", "worse"]
    assert compare(X, y, ["chi2", blind], 10)["verdict"].tolist() == ["best", "worse"]
    assert set(compare(X, y, ["chi2", blind], 1)["verdict"]) == {"undecided"}


@pytest.mark.slow
def test_noise_is_seldom_called_a_win():
    rng = np.random.default_rng(0)
    halves = [FunctionTransformer(lambda Z, k=k: Z[:, k::2]) for k in (0, 1)]
    tables = [compare(rng.normal(size=(90, 8)), y, halves, 10) for _ in range(20)]
    assert sum("best" in set(table["verdict"]) for table in tables) <= 2


def test_tiny_classes_and_pipelines_are_accepted():
    pipeline = make_pipeline(FunctionTransformer(np.sqrt), CDML(max_iter=1))
    assert compare(X, np.r_[y[:-3], 7, 8, 8], pipeline, 2)["splits"].tolist() == [2]


def test_a_frozen_learner_is_not_trained_again():
    learner = CDML(4, max_iter=2).fit(X[:30], y[:30])
    components = learner.components_
    assert compare(X, y, FrozenEstimator(learner), 2)["splits"].tolist() == [2]
    assert learner.components_ is components


def test_there_is_a_place_to_stop_at_every_iteration():
    def pauses(n):
        return list(Trials(Dataset(X=X, y=y), CDML(max_iter=n, tol=0), 1)).count(None)

    assert pauses(9) - pauses(4) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["manhattan"]}, "choose from chi2"),
        ({"methods": []}, "empty"),
        ({"methods": [CDML]}, "instance"),
        ({"n_splits": 0}, "n_splits"),
        ({"test_size": 1}, "test_size"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        compare(X, y, **options)
