"""Mini-batches, streams, and the memory that large or wide input takes."""

import copy
import io
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from histolearn import CDML, CDMLCV, Chi2LMNN, CollapseWarning, MetricKNN, load, save
from histolearn.datasets import Dataset
from histolearn.distances.histograms import as_histograms
from histolearn.distances.neighbors import nearest
from histolearn.evaluation import compare
from histolearn.kernels import runtime
from histolearn.learners.cdml.batch_neighbors import batch_neighbors
from histolearn.learners.cdml.cost import MarginCost
from histolearn.learners.common import memory
from histolearn.learners.simplex import rows as minibatch_rows
from histolearn.learners.simplex.losses import logistic_and_slope
from histolearn.learners.simplex.sparse_neighbors import sparse_hits
from tests.allocations import peak_bytes

pytestmark = pytest.mark.filterwarnings("error::histolearn.CollapseWarning")
LOSS = partial(logistic_and_slope, beta=50.0)
small = partial(CDML, n_components=8, max_iter=3, batch_size=100, random_state=0, n_jobs=1)


def overlapping(n, d=60, classes=6, contrast=0.35):
    random = np.random.default_rng(0)
    y = np.arange(n) % classes
    means = np.exp(contrast * random.normal(size=(classes, d)))
    return random.poisson(means[y] * random.gamma(2, 0.5, (n, d))).astype(np.uint8), y


def wide(n, d, filled=20):
    bins = np.random.default_rng(0).integers(d, size=n * filled)
    X = sparse.csr_array((np.ones(n * filled), bins, filled * np.arange(n + 1)), (n, d))
    return X, np.arange(n) % 4


X, y = overlapping(3000)
TRAIN, TEST = slice(2400), slice(2400, None)


def error(model=None):
    Z = X if model is None else model.transform(X)
    return 1 - MetricKNN().fit(Z[TRAIN], y[TRAIN]).score(Z[TEST], y[TEST])


def plain_neighbors(Z, codes, k):
    distances = ((Z[:, None] - Z) ** 2 / np.maximum(Z[:, None] + Z, 1e-30)).sum(axis=2)
    np.fill_diagonal(distances, np.inf)
    sides = []
    for wanted in codes[:, None] == codes, codes[:, None] != codes:
        among = np.where(wanted, distances, np.inf)
        order = np.argsort(among, kind="stable")[:, :k]
        sides.append(np.where(np.isfinite(np.take_along_axis(among, order, 1)), order, -1))
    return np.hstack(sides)


def test_neighbours_match_a_plain_search():
    codes = np.repeat(np.arange(4, dtype=np.int32), [40, 1, 3, 26])
    random = np.random.default_rng(0)
    Z = as_histograms(random.random((70, 30)) * (random.random((70, 30)) < 0.5))
    expected, batch = plain_neighbors(Z, codes, 3), np.arange(0, 70, 2)
    assert_array_equal(batch_neighbors(Z.astype(np.float32), codes, batch, 3, 1), expected[batch])
    assert_array_equal(sparse_hits(sparse.csr_array(Z), codes, 3), expected[:, :3])


def test_batches_average_to_the_exact_cost():
    codes = np.repeat(np.arange(3, dtype=np.int32), 20)
    random = np.random.default_rng(0)
    Z = as_histograms(random.random((60, 8)) + 1.5 * np.eye(8)[codes]).astype(np.float32)
    exact = MarginCost(3, 1.0, LOSS, 1)(Z, codes)
    assert np.sum(exact.gradient() * Z) < -0.1  # the classes are apart, so nothing shrinks
    halves = [MarginCost(3, 1.0, LOSS, 1)(Z, codes, np.arange(i, 60, 2), 2) for i in (0, 1)]
    assert np.mean([half.push for half in halves]) == pytest.approx(exact.push, rel=1e-5)
    mean = np.mean([half.gradient() for half in halves], axis=0)
    assert_allclose(mean, exact.gradient(), atol=1e-5)


def test_the_gradient_never_shrinks_all_distances_alike():
    codes = np.repeat(np.arange(3, dtype=np.int32), 20)
    Z = as_histograms(np.random.default_rng(0).random((60, 8))).astype(np.float32)
    free = np.sum(MarginCost(3, 0.5, LOSS, 1)(Z, codes).gradient() * Z)
    held = np.sum(MarginCost(3, 0.5, LOSS, 1)(Z, codes, np.arange(60)).gradient() * Z)
    assert free > 1 and abs(held) < 1e-4 * free


@pytest.mark.slow
@pytest.mark.parametrize("solver", ["projected", "softmax"])
def test_overlapping_classes_are_learned_without_collapse(solver):
    model = small(max_iter=30, solver=solver).fit(X[TRAIN], y[TRAIN])
    assert error(model) < error() - 0.05


def test_a_collapse_names_the_mu_to_try():
    with pytest.warns(CollapseWarning, match=r"mu \(such as 0.9\)"):
        small(mu=0, max_iter=20).fit(X, y)


def test_steps_keep_their_contract():
    model, steps, snapshots = small(lam=0.1), [], []
    for step in model.steps(X, y):
        steps.append(step)
        snapshots.append(copy.copy(model))
    assert [step.iteration for step in steps] == [0, 1, 2, 3]
    for step, snapshot in zip(steps, snapshots, strict=True):
        assert list(step.terms) == ["pull", "push", "penalty"]
        assert sum(step.terms.values()) == pytest.approx(step.objective)
        assert_allclose(step.components.sum(axis=0), 1, atol=1e-5)
        assert_array_equal(snapshot.components_, step.components)
    assert not np.array_equal(steps[0].components, steps[1].components)
    resumed = next(model.set_params(warm_start=True).steps(X, y))
    assert_array_equal(resumed.components, steps[-1].components)


def test_the_seed_alone_decides_the_model(monkeypatch):
    monkeypatch.setattr(runtime, "_WORK_PER_THREAD", 1)
    L = small().fit(X, y).components_
    assert_array_equal(small(n_jobs=2).fit(sparse.csr_array(X), y).components_, L)
    assert not np.array_equal(small(random_state=1).fit(X, y).components_, L)


@pytest.mark.parametrize(("n", "exact"), [(6000, True), (10_001, False)])
def test_auto_is_exact_until_the_set_is_large(n, exact):
    start = next(small(batch_size="auto").steps(*overlapping(n, 16)))
    assert len(start.margins) == 81 * (n if exact else 1000)


@pytest.mark.parametrize("batch_size", [0, 2.5, "big", True])
def test_a_bad_batch_size_is_refused(batch_size):
    with pytest.raises(ValueError, match="batch_size must be"):
        small(batch_size=batch_size).fit(X, y)


def test_a_stream_that_brings_one_class_at_a_time_is_learned():
    model, names = small(batch_size=60), np.array(list("fedcba"))
    for code in range(6):
        rows = np.flatnonzero(y[TRAIN] == code)
        model.partial_fit(X[rows], names[y[rows]])
    assert model.classes_.tolist() == list("abcdef")
    kept = np.bincount(model._stream["codes"])
    assert kept.sum() == 2000 and kept.min() > 300
    assert error(model) < error() - 0.03


def test_a_stream_survives_saving_and_refused_chunks():
    model, file = small().partial_fit(X[:200], y[:200], classes=range(7)), io.BytesIO()
    assert len(model.classes_) == 7
    save(model, file, gallery=Dataset(X=X[:200], y=y[:200]))
    for chunk, message in [
        ((X[:9, :20], y[:9]), "features"),
        ((X[:9], y[:9], [0, 1]), "not in classes"),
        ((X[:9], y[:9].astype(str)), "text and numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.partial_fit(*chunk)
    loaded = load(io.BytesIO(file.getvalue()))
    for each in model, loaded:
        each.partial_fit(X[200:300], y[200:300])
    assert_array_equal(model.components_, loaded.components_)
    assert model.n_iter_ == 6
    assert model.fit(X, y)._stream is None


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.coo_array, pd.DataFrame])
def test_blocks_give_what_the_whole_does(form, monkeypatch):
    rows = X[:300].astype(float)
    rows[250] = 0
    with pytest.warns(UserWarning, match="zeros in row 250 "):
        expected = small().fit_transform(rows, y[:300])
    monkeypatch.setattr(minibatch_rows, "_BLOCK_VALUES", 1000)
    with pytest.warns(UserWarning, match="zeros in row 250 "):
        assert_array_equal(small().fit_transform(form(rows), y[:300]), expected)
    for value, name in (np.nan, "NaN"), (np.inf, "infinity"), (-1, "-1"):
        rows[270, 5] = value
        with pytest.raises(ValueError, match=f"{name} at row 270, column 5"):
            small().fit(form(rows), y[:300])


@pytest.mark.slow
def test_many_rows_are_never_copied():
    rows, labels = np.tile(X, (50, 4)), np.tile(y, 50)
    small().fit_transform(X, y)  # compiling is not what is measured
    assert peak_bytes(lambda: small(max_iter=1).fit_transform(rows, labels)) < 2 * rows.size


@pytest.mark.slow
@pytest.mark.parametrize("model", [small(max_iter=1), Chi2LMNN(8, margin=0.1, max_iter=0)])
def test_wide_sparse_rows_stay_sparse(model):
    rows, labels = wide(600, 60_000)
    assert peak_bytes(lambda: list(model.steps(rows, labels))) < 600 * 60_000 * 4 / 3


@pytest.mark.parametrize(
    "learner", [CDML, partial(CDML, batch_size=10), Chi2LMNN, partial(CDMLCV, 5)]
)
def test_a_fit_beyond_memory_is_refused_at_once(learner, monkeypatch):
    monkeypatch.setattr(memory, "_allowance", lambda: 2**31)
    rows, labels = wide(100, 8_000)

    def refused():
        with pytest.raises(ValueError, match=r"GiB.*n_components=100"):
            learner().fit(rows, labels)

    assert peak_bytes(refused) < 2**24


@pytest.mark.parametrize(
    "search",
    [
        lambda rows, _: nearest(None, rows, 3),
        lambda rows, _: nearest(None, rows, 3, "l1"),
        lambda rows, labels: compare(rows, labels, "chi2", 1, test_size=0.5),
    ],
    ids=["chi2", "l1", "retrieval"],
)
def test_searches_hold_no_full_matrix(search, monkeypatch):
    monkeypatch.setattr("histolearn.distances.table._BLOCK_CELLS", 1 << 15)
    rows, labels = X[:2000].astype(np.float32), y[:2000]
    search(rows[:50], labels[:50])
    assert peak_bytes(lambda: search(rows, labels)) < 2000**2 * 4 / 3
