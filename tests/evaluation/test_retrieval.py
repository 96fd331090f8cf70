import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import average_precision_score

from histolearn.distances import table
from histolearn.evaluation.retrieval import correct_at, mean_average_precision, precision_recall
from tests.kernels import twins


def test_counts_precision_and_recall():
    found, asked = [list("aba"), list("abb"), list("aab")], list("abz")
    assert_allclose(correct_at(found, asked), [1 / 3, 2 / 3, 4 / 3])
    precision, recall = precision_recall(found, asked, list("aaaabb"))
    assert_allclose(precision, [1 / 3, 1 / 3, 4 / 9])
    assert_allclose(recall, [1 / 8, 3 / 8, 3 / 4])
    assert_allclose(precision_recall([["a"], ["b"], ["a"]], list("aab"))[1], [0.5])


@pytest.mark.parametrize("leave_one_out", [True, False])
def test_mean_average_precision_agrees_with_scikit_learn(leave_one_out, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK_CELLS", 1)
    X, y = twins.histograms(40, 9), np.arange(40) % 3
    Y = X if leave_one_out else twins.histograms(40, 9, seed=1)
    D, kept = twins.distances(X, Y), ~(np.eye(40, dtype=bool) & leave_one_out)
    expected = [average_precision_score(y[kept[i]] == y[i], -D[i, kept[i]]) for i in range(40)]
    gallery = () if leave_one_out else (Y, y)
    assert mean_average_precision(X, y, *gallery) == pytest.approx(np.mean(expected))


def test_labels_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="must hold 2 labels"):
        correct_at([[0], [1]], [0])
    with pytest.raises(ValueError, match="No query"):
        mean_average_precision([[1, 2], [2, 1]], [0, 1])
