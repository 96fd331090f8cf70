import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from histolearn import CDML
from histolearn.datasets import load_dataset
from histolearn.distances import DISTANCES, pairwise, table
from histolearn.distances.histograms import as_histograms
from histolearn.distances.neighbors import nearest, nearest_among
from tests.kernels import twins

every_metric = pytest.mark.parametrize("metric", DISTANCES)
bin_to_bin = pytest.mark.parametrize(
    "metric", [name for name, distance in DISTANCES.items() if not distance.takes_ground]
)
both_floats = pytest.mark.parametrize("dtype", [np.float32, np.float64])


@bin_to_bin
@both_floats
@pytest.mark.parametrize("d", [2, 21, 270])
def test_pairwise_agrees_with_numpy(metric, dtype, d):
    X, Y = twins.histograms(37, d, 0, dtype), twins.histograms(18, d, 1, dtype)
    tolerance = 20 * np.finfo(dtype).eps * max(1, twins.distances(X, Y, metric).max())
    assert pairwise(X, Y, metric).dtype == dtype
    assert_allclose(pairwise(X, Y, metric), twins.distances(X, Y, metric), atol=tolerance)
    assert_allclose(pairwise(X, metric=metric), twins.distances(X, X, metric), atol=tolerance)


@pytest.mark.slow
@every_metric
@pytest.mark.filterwarnings("ignore:X has only zeros")
@given(X=arrays(np.float32, (5, 6), elements=st.floats(0, 2.0**120, width=32)))
def test_distances_are_finite_symmetric_and_zero_on_the_diagonal(metric, X):
    D = pairwise(X, metric=metric)
    assert np.isfinite(D).all() and (D >= 0).all() and not D.diagonal().any()
    assert_array_equal(D, D.T)


@both_floats
def test_nearly_equal_rows_and_subnormal_values(dtype):
    X = np.array([[0.5, 0.5, 0], [0.5001, 0.4999, np.finfo(dtype).smallest_subnormal]], dtype)
    assert pairwise(X)[0, 1] == pytest.approx(1e-8, rel=0.01)


def test_counts_of_any_kind_are_normalised():
    counts = np.array([[200, 200, 0], [10, 250, 0]], np.uint8)
    expected = [[0.5, 0.5, 0], [1 / 26, 25 / 26, 0]]
    for X in counts, counts.tolist(), sparse.csc_array(counts), counts * 7e305:
        assert_allclose(as_histograms(X), expected)
    with pytest.warns(UserWarning, match="row 1 "):
        assert_array_equal(as_histograms([[1, 3], [0, 0]]), [[0.25, 0.75], [0.5, 0.5]])


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="choose one of chi2"):
        pairwise([[1, 2]], metric="angle")
    with pytest.raises(ValueError, match="X has 2 columns and Y has 3"):
        pairwise([[1, 2]], [[1, 2, 3]])
    with pytest.raises(ValueError, match="Y has -2 at row 0, column 1"):
        pairwise([[1, 2]], [[1, -2]])
    with pytest.raises(ValueError, match="at least 1"):
        nearest(None, [[1, 2]], 0)
    assert pairwise([[1, 2]], [[1, -2]], "l1") == 4


@bin_to_bin
@both_floats
@pytest.mark.parametrize("n", [1, 10, 140, 500])
@pytest.mark.parametrize("leave_one_out", [True, False])
def test_nearest_is_a_stable_sort_of_the_distances(metric, dtype, n, leave_one_out, monkeypatch):
    monkeypatch.setattr(table, "_BLOCK_CELLS", 5000)
    gallery = twins.histograms(150, 20, 0, dtype)
    gallery[100:130] = gallery[np.arange(30) % 5]
    queries = None if leave_one_out else twins.histograms(40, 20, 1, dtype)
    D = pairwise(gallery if leave_one_out else queries, gallery, metric)
    if leave_one_out:
        np.fill_diagonal(D, np.inf)
    expected = np.argsort(D, kind="stable")[:, : min(n, 150 - leave_one_out)]
    indices, distances = nearest(queries, gallery, n, metric)
    assert_array_equal(indices, expected)
    assert_allclose(distances, np.take_along_axis(D, expected, 1), rtol=1e-5)


def test_nearest_ranks_rows_closer_than_float32_can_tell():
    X = as_histograms(1 + 1e-8 * np.random.default_rng(0).random((60, 30)))
    expected = np.argsort(twins.distances(X, X))[:, 1:4]
    assert_array_equal(nearest(None, X, 3)[0], expected)


def test_a_single_row_has_no_neighbour():
    assert nearest(None, [[1, 2]], 3)[0].shape == (1, 0)


@pytest.mark.parametrize("d", [13, 800, 3000, 9000])
@pytest.mark.parametrize("concentration", [0.01, 1, 1e5])
def test_float32_chi2_is_accurate_and_keeps_small_values(d, concentration):
    rng = np.random.default_rng(0)
    X = rng.dirichlet(np.full(d, concentration), 37).astype(np.float32)
    X[20], X[33] = X[2], X[2] * rng.uniform(0.999, 1.001, d)
    exact = pairwise(X.astype(float))
    D = pairwise(X)
    assert_array_equal(D, D.T)
    for found in D, pairwise(X, X.copy()):
        assert_allclose(found, exact, rtol=0, atol=1e-5)
        assert_allclose(found, exact, rtol=0.01, atol=1e-12)
        assert found[2, 20] == 0 and not found.diagonal().any() and (found >= 0).all()


@pytest.mark.parametrize("k", [2, 4, 7])
def test_hits_and_misses_of_training_give_the_nearest_rows(k):
    data = load_dataset("digit-words")
    X, model = data.X[:400].astype(np.float32), CDML(20, n_neighbors=k, max_iter=5)
    for step in model.steps(X, data.y[:400]):
        Z = model.transform(X)
        distances = pairwise(Z.astype(float))
        np.fill_diagonal(distances, np.inf)
        # By distance, as the first L leaves many rows tied to the last digit.
        found = np.take_along_axis(distances, nearest_among(Z, step.neighbors, 3, None), 1)
        np.testing.assert_allclose(found, np.sort(distances)[:, :3], rtol=1e-5, atol=1e-12)


def test_aitchison_tells_empty_bins_from_filled_ones():
    distances = pairwise([[1000, 0, 0]], [[500, 250, 250], [998, 1, 1]], "aitchison")[0]
    assert distances[0] > 5 and distances[1] < 0.5
