"""WeakCDML, and the distance of a learner as a function."""

import pickle

import numpy as np
import pytest
from scipy import sparse

from histolearn import CDML, DMKD, MetricKNN, WeakCDML
from histolearn.datasets import load_dataset
from histolearn.distances import pairwise
from histolearn.learners.weak.cost import triplet_cost
from histolearn.learners.weak.knowledge import Knowledge, Triplets, partial_labels
from tests.benchmarks.unlabelled import precision, random_pairs


def two_ways_to_sort(n=240):
    """The neighbours follow a loud trait, and the classes a quiet one."""
    rng = np.random.default_rng(0)
    loud, quiet = rng.integers(2, size=(2, n))
    rates = np.full((n, 40), 10.0)
    rates[:, :10] *= 1 + loud[:, None]
    rates[:, 30:] *= 1 + 0.7 * quiet[:, None]
    return rng.poisson(rates), quiet


def test_the_cost_agrees_with_numpy_and_its_gradient_with_finite_differences():
    rng = np.random.default_rng(0)
    Z = rng.dirichlet(np.ones(5), 12)
    triplets = Triplets(*rng.integers(12, size=(2, 12, 3), dtype=np.int32), rng.random((12, 3)))

    def value(Z):
        D, rows = ((Z[:, None] - Z) ** 2 / (Z[:, None] + Z)).sum(axis=2) / 2, np.arange(12)[:, None]
        margins = D[rows, triplets.misses] - D[rows, triplets.hits]
        return np.sum(triplets.weights * np.logaddexp(0, -9 * margins)) / 9

    cost, step = triplet_cost(Z, triplets, 9, 1), 1e-6 * rng.normal(size=Z.shape)
    assert cost.push == pytest.approx(value(Z), rel=1e-5)
    slope = (value(Z + step) - value(Z - step)) / 2
    assert np.vdot(cost.gradient(), step) == pytest.approx(slope, rel=1e-4)


@pytest.mark.slow
def test_with_no_labels_it_retrieves_the_digits_better_but_not_shuffled_labels():
    data = load_dataset("digit-words")
    distances = pairwise(data.X, metric=WeakCDML().fit(data.X))
    assert precision(distances, data.y) > precision(pairwise(data.X), data.y) + 12
    assert precision(distances, np.random.default_rng(0).permutation(data.y)) < 12


@pytest.mark.parametrize("kind", ["labels", "pairs", "triplets"])
def test_what_is_told_steers_the_metric(kind):
    X, y = two_ways_to_sort()
    similar, dissimilar = random_pairs(y, 150)
    others = [np.flatnonzero(y != y[row])[i % 100] for i, row in enumerate(similar[:, 0])]
    told = {
        "labels": {"y": np.where(np.arange(len(y)) < 80, y, -1)},
        "pairs": {"similar": similar, "dissimilar": dissimilar},
        "triplets": {"triplets": np.column_stack([similar, others])},
    }[kind]
    without, given = (precision(pairwise(X, metric=WeakCDML().fit(X, **k)), y) for k in ({}, told))
    assert given > without + 4


@pytest.mark.parametrize(
    "y",
    [["a", None, "b"], ["a", np.nan, "b"], [0, -1, 1], [0, None, 1], np.array(["a", "-1", "b"])],
)
def test_each_way_to_say_no_label(y):
    assert partial_labels(y, 3)[1].tolist() == [0, -1, 1]


def test_no_triplet_contradicts_a_label():
    rng, codes = np.random.default_rng(0), np.array([0, 0, 1, 1, -1, 2] * 5)
    hits, misses, weights = Knowledge(codes).draw(rng.integers(30, size=(30, 4)), rng)
    own = np.broadcast_to(codes[:, None], hits.shape)
    counts = (weights > 0) & (own >= 0)
    assert counts.sum() > 40
    assert np.all((codes[hits] == own) | (codes[hits] < 0), where=counts)
    assert np.all(codes[misses] != own, where=counts)


@pytest.mark.parametrize(
    ("told", "message"),
    [
        ({"similar": [[0, 240]]}, "names row 240"),
        ({"triplets": [[0, 1]]}, r"shape \(m, 3\)"),
        ({"similar": [[0, 1]], "dissimilar": [[1, 0]]}, "both similar and dissimilar"),
        ({"y": [0, 1]}, "Give None"),
    ],
)
def test_a_mistake_is_named(told, message):
    with pytest.raises(ValueError, match=message):
        WeakCDML().fit(two_ways_to_sort()[0], **told)


def test_sparse_rows_stay_sparse_and_give_the_same_histograms():
    X = sparse.random_array((60, 3000), density=0.02, rng=0, format="csr")
    model = WeakCDML(max_iter=5).fit(X)
    Z = model.transform(X)
    assert sparse.issparse(Z) and model.components_.shape == (128, 3000)
    assert Z.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert Z.toarray() == pytest.approx(model.transform(X.toarray()), abs=1e-6)


@pytest.mark.parametrize("learner", [CDML(3, max_iter=3), DMKD(2), WeakCDML(max_iter=3)])
def test_every_form_of_a_learned_distance_agrees(learner):
    X, y = two_ways_to_sort(30)
    model = learner.fit(X, y)
    expected = pairwise(model.transform(X), metric=model.distance)
    function = pickle.loads(pickle.dumps(model.get_metric()))
    close = {"rel": 1e-3, "abs": 1e-7}
    assert pairwise(X, metric=model) == pytest.approx(expected, **close)
    assert pairwise(X[:2], X[:3], lambda u, v: function(u, v)) == pytest.approx(
        expected[:2, :3], **close
    )
    assert model.pair_distance(X[[[0, 1], [2, 5]]]) == pytest.approx(
        expected[[0, 2], [1, 5]], **close
    )
    found = MetricKNN(function).fit(X, y).kneighbors(X)[1]
    assert np.array_equal(found, np.argsort(expected, kind="stable")[:, :3])


def test_a_function_of_two_rows_votes_like_its_name():
    X, y = two_ways_to_sort(30)
    own = MetricKNN(lambda u, v: np.abs(u - v).sum()).fit(X[:20], y[:20])
    assert np.array_equal(own.predict(X), MetricKNN("l1").fit(X[:20], y[:20]).predict(X))
    with pytest.raises(ValueError, match="finite number"):
        pairwise(X, metric=lambda u, v: np.nan)
