from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog

from histolearn import MetricKNN
from histolearn.distances import pairwise
from histolearn.distances.earth_mover import EarthMover
from histolearn.distances.ground import ground_for
from histolearn.distances.neighbors import nearest
from tests.kernels import twins

BINS = 12
GAPS = np.abs(np.subtract.outer(np.arange(BINS), np.arange(BINS)))
X, Y = twins.histograms(3, BINS, 0), twins.histograms(35, BINS, 1)
GROUNDS = {
    "capped": np.minimum(GAPS, 3),
    "no metric": np.minimum(GAPS**2, 20),
    "derived": "correlation",
}
needs_pot = pytest.mark.skipif(not find_spec("ot"), reason="needs the extra 'emd'")
EMD = pytest.param("emd", marks=needs_pot)
every_ground = pytest.mark.parametrize("ground", GROUNDS.values(), ids=GROUNDS)
every_metric = pytest.mark.parametrize("metric", ["qcs", "qcn", EMD])


def quadratic_chi(x, y, ground, m):
    A = 1 - ground / ground.max()
    Z = (x + y) @ A
    D = (x - y) / np.where(Z == 0, 1, Z) ** m
    return np.sqrt(max(D @ A @ D, 0))


def linear_program(x, y, ground):
    sums = np.vstack([np.kron(np.eye(BINS), np.ones(BINS)), np.kron(np.ones(BINS), np.eye(BINS))])
    return linprog(ground.ravel(), A_eq=sums, b_eq=np.concatenate([x, y])).fun


@every_ground
@pytest.mark.parametrize(("metric", "m"), [("qcs", 0.5), ("qcn", 0.9)])
@pytest.mark.parametrize("skew", [1, 40])
def test_quadratic_chi_agrees_with_numpy(metric, m, ground, skew):
    P, Q = (rows**skew / (rows**skew).sum(axis=1, keepdims=True) for rows in (X, Y))
    expected = [[quadratic_chi(x, y, ground_for(Q, ground), m) for y in Q] for x in P]
    assert_allclose(pairwise(P, Q, metric, ground_distance=ground), expected, atol=1e-12)


@needs_pot
def test_unrelated_bins_give_the_bin_to_bin_distances():
    apart = {"ground_distance": 1 - np.eye(BINS)}
    assert_allclose(pairwise(X, Y, "qcs", **apart), np.sqrt(2 * pairwise(X, Y, "chi2")))
    assert_allclose(pairwise(X, Y, "emd", **apart), pairwise(X, Y, "l1") / 2)


@every_ground
@needs_pot
def test_emd_agrees_with_a_linear_program(ground):
    expected = [[linear_program(x, y, ground_for(Y[:6], ground)) for y in Y[:6]] for x in X]
    assert_allclose(pairwise(X, Y[:6], "emd", ground_distance=ground), expected, atol=1e-8)


@every_metric
@every_ground
@pytest.mark.parametrize("queries", [X, None], ids=["queries", "leave-one-out"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nearest_is_a_stable_sort_of_the_distances(metric, ground, queries, dtype):
    gallery = np.vstack([Y[:12], Y[:3]]).astype(dtype)
    asked = gallery if queries is None else queries.astype(dtype)
    D = pairwise(asked, gallery, metric, ground_distance=ground)
    assert D.dtype == dtype
    if queries is None:
        np.fill_diagonal(D, np.inf)
    found = nearest(None if queries is None else asked, gallery, 3, metric, None, ground)[0]
    assert_array_equal(found, np.argsort(D, kind="stable")[:, :3])


@needs_pot
def test_bounds_spare_most_of_the_transport_problems():
    solved = np.isfinite(EarthMover(Y, ground_for(Y, GROUNDS["capped"])).nearest_only(X, 1, 1))
    assert solved.mean() < 0.5


@every_metric
@every_ground
def test_knn_takes_its_ground_from_the_user_or_the_training_rows(metric, ground):
    knn = MetricKNN(metric, ground_distance=ground).fit(Y, np.arange(len(Y)) % 2)
    expected = np.sort(pairwise(X, Y, metric, ground_distance=ground_for(Y, ground)))[:, :3]
    assert_allclose(knn.kneighbors(X)[0], expected)
    assert_allclose(knn.kneighbors(X[:1])[0], expected[:1])


@pytest.mark.parametrize("floor", [0, 1], ids=["an empty bin", "no two bins apart"])
def test_qcn_takes_the_intersection_of_the_columns_by_default(floor):
    rows = Y * (np.arange(BINS) > 0) + floor
    rows /= rows.sum(axis=1, keepdims=True)
    columns = rows / np.maximum(rows.sum(axis=0), 1e-300)
    A = np.minimum(columns[:, :, None], columns[:, None]).sum(axis=0)
    np.fill_diagonal(A, 1)
    D = (X[:, None] - rows) / np.maximum((X[:, None] + rows) @ A, 1e-200) ** 0.9
    expected = np.sqrt(np.einsum("ijp,pq,ijq->ij", D, A, D))
    assert_allclose(pairwise(X, rows, "qcn"), expected)
    knn = MetricKNN("qcn").fit(rows, np.arange(len(rows)) % 2)
    assert_allclose(knn.kneighbors(X)[0], np.sort(expected)[:, :3])


@pytest.mark.parametrize("metric", ["qcs", EMD])
def test_the_others_take_correlation_by_default(metric):
    assert_array_equal(pairwise(X, Y, metric), pairwise(X, Y, metric, None, "correlation"))


def test_correlated_bins_are_near_and_constant_ones_far():
    rows = np.column_stack([Y, 2 * Y[:, 0], np.full(len(Y), 0.1), np.zeros(len(Y))])
    ground = ground_for(rows, "correlation")
    assert ground[0, BINS] < 1e-6
    assert_allclose(ground[-2:, :-2], 1)


@pytest.mark.parametrize(
    ("ground", "message"),
    [
        (GAPS[:3, :3], "must be 12 × 12"),
        (-GAPS, "negative"),
        (np.eye(BINS), "diagonal"),
        (np.triu(GAPS), "symmetric"),
        (0 * GAPS, "all zeros"),
        (GAPS * np.nan, "NaN"),
        ("overlap", '"correlation" or "intersection"'),
    ],
)
def test_a_bad_ground_distance_is_named(ground, message):
    with pytest.raises(ValueError, match=message):
        MetricKNN("emd", ground_distance=ground).fit(X, [0, 1, 1])


def test_a_ground_distance_is_never_ignored():
    with pytest.raises(ValueError, match="chi2 takes no ground_distance"):
        pairwise(X, ground_distance=GAPS)
