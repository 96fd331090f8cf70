"""The tuned learner: its search, its stacked map, and the parts that they are made of."""

import copy
import io
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from histolearn import CDMLCV, MetricKNN, load, save
from histolearn.distances.histograms import as_sparse_histograms
from histolearn.learners.cdml.cost import MarginCost
from histolearn.learners.cdmlcv.folds import Validation, make_folds, sample_rows, score
from histolearn.learners.cdmlcv.members import Candidate, JitteredObjective, Member, raised, stack
from histolearn.learners.cdmlcv.search import Runner
from histolearn.learners.cdmlcv.vocabulary import Vocabulary
from histolearn.learners.simplex.losses import logistic_and_slope
from histolearn.learners.simplex.objective import Objective
from histolearn.learners.simplex.solvers import Projected, adam, descend

PARAMETERS = {"n_components", "mu", "beta", "lam", "power", "blend", "iterations"}


def buried(n, seed=0):
    """Counts whose class shows in 3 bins, under 21 bins of loud noise."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 3
    return rng.poisson(np.hstack([2 + 8 * np.eye(3)[y], rng.gamma(0.5, 20, (n, 21))])), y


def chi2(A, B):
    total = A[:, None] + B
    return 0.5 * ((A[:, None] - B) ** 2 / np.where(total > 0, total, 1)).sum(axis=2)


def simplex_rows(d, r, seed=0):
    return np.random.default_rng(seed).dirichlet(np.full(r, 5), d).astype(np.float32)


X, y = buried(150)
ROWS = as_sparse_histograms(X)[0]
CODES = y.astype(np.int32)
COST = partial(MarginCost(3, 0.5, partial(logistic_and_slope, beta=50), 1), codes=CODES)


@pytest.fixture(scope="module")
def model():
    return CDMLCV(n_jobs=1).fit(X, y)


@pytest.mark.slow
def test_it_halves_the_plain_error_where_bins_are_noise(model):
    plain, tuned = (1 - MetricKNN(m).fit(X, y).score(*buried(300, 1)) for m in ("chi2", model))
    assert tuned < plain / 2


def test_plain_chi2_wins_where_nothing_beats_it():
    rows = np.random.default_rng(0).poisson(1 + 50 * np.eye(3)[y])
    found = CDMLCV(max_iter=6).fit(rows, y)
    assert [found.best_params_[name] for name in ("blend", "power", "iterations")] == [1, 1, 0]
    assert_allclose(found.transform(rows), rows / rows.sum(axis=1, keepdims=True))


def test_transform_is_the_power_and_then_a_column_stochastic_map(model):
    L, rows = model.components_, X ** model.best_params_["power"]
    assert L.min() >= 0
    assert_allclose(L.sum(axis=0), 1, atol=1e-5)
    assert_allclose(model.transform(X), rows / rows.sum(axis=1, keepdims=True) @ L.T, atol=1e-7)


def test_the_search_varies_every_parameter_and_halves_its_field(model):
    assert all(entry.keys() == PARAMETERS | {"round", "error", "loss"} for entry in model.search_)
    assert all(len({entry[name] for entry in model.search_}) > 1 for name in PARAMETERS)
    assert np.bincount([entry["round"] for entry in model.search_])[1:4].tolist() == [6, 3, 2]
    assert model.best_params_.keys() == PARAMETERS | {"n_neighbors"}
    chosen = {name: model.best_params_[name] for name in PARAMETERS} | {"error": model.objective_}
    assert any(chosen.items() <= entry.items() for entry in model.search_)


def test_steps_start_at_plain_chi2_and_snapshots_keep_their_search():
    learner = CDMLCV(n_components=4, max_iter=6)
    seen = [(step, copy.copy(learner)) for step in learner.steps(X, y)]
    first, start = seen[0]
    assert_array_equal(first.components, np.eye(24))
    assert (len(start.search_), start.best_params_["blend"]) == (1, 1)
    for step, snapshot in seen:
        assert snapshot.search_ == learner.search_[: len(snapshot.search_)]
        assert snapshot.transform(X).shape == (150, len(step.components))
    assert {entry["n_components"] for entry in learner.search_ if entry["round"]} == {4}


def test_no_iterations_give_plain_chi2():
    assert_array_equal(CDMLCV(max_iter=0).fit(X, y).components_, np.eye(24))


@pytest.mark.parametrize("labels", [[0, 1], [0, 1, 1], [0, 1, 2, 3], [0, 0, 0, 0, 1]])
@pytest.mark.parametrize("d", [1, 2, 24])
def test_the_smallest_sets_give_histograms(labels, d):
    rows = X[: len(labels), :d] + 1
    assert_allclose(CDMLCV(max_iter=1).fit_transform(rows, labels).sum(axis=1), 1, atol=1e-5)


def test_a_file_keeps_the_map_and_the_search(model):
    save(model, file := io.BytesIO())
    again = load(file)
    assert (again.search_, again.best_params_) == (model.search_, model.best_params_)
    assert_array_equal(again.transform(X), model.transform(X))


def test_a_stack_sums_the_distances_of_its_parts():
    rows, members = ROWS.toarray()[:9], [simplex_rows(24, 3), simplex_rows(24, 5, 1)]
    L, _ = stack([Member(W, Vocabulary(ROWS)) for W in members], 24, 0.2)
    Z = rows @ L.T
    parts = 0.2 * chi2(rows, rows) + sum(0.4 * chi2(rows @ W, rows @ W) for W in members)
    assert_allclose(chi2(Z, Z), parts, atol=1e-7)


def test_a_power_leaves_its_input_alone():
    rows = sparse.csr_array([[0.1, 0, 0.9]])
    assert_allclose(raised(rows, 0.5).toarray(), [[0.25, 0, 0.75]])
    assert_array_equal(rows.data, [0.1, 0.9])


def test_adam_descends_as_far_as_the_papers_solver():
    objective, W = Objective(ROWS, COST, 0, "l21", 1), simplex_rows(24, 4)
    points = list(adam(objective, W, 60, 1, rate=0.06))
    *_, (papers, _) = descend(objective, Projected, W, 60, 0, 1)
    assert len(points) == 61
    assert points[0].value - points[-1].value > 0.9 * (points[0].value - papers.value) > 0
    assert points[-1].W.min() >= 0
    assert_allclose(points[-1].W.sum(axis=1), 1, atol=1e-6)


def test_the_jittered_gradient_belongs_to_the_jittered_rows():
    objective = JitteredObjective(ROWS, COST, 0, np.random.default_rng(0), 1)
    point = objective.at(simplex_rows(24, 4))
    rows = objective.rows.times(np.eye(24), 1)
    assert abs(rows - ROWS).max() > 1e-3
    assert_allclose(rows.sum(axis=1), 1, atol=1e-6)
    assert_allclose(objective.gradient(point), rows.T @ point.cost.gradient(), atol=1e-4)


def test_a_stopped_runner_goes_on_as_if_never_stopped():
    folds = make_folds(ROWS, CODES, np.random.default_rng(0), 1)
    stopped, whole = (Runner(Candidate(4, 3), folds, 6, 0, 1) for _ in range(2))
    resumed, unbroken = stopped.advance(2).advance(6).members, whole.advance(6).members
    assert_array_equal([member.W for member in resumed], [member.W for member in unbroken])


def test_folds_hold_each_row_out_once_and_score_as_knn_does():
    folds = make_folds(ROWS, CODES, np.random.default_rng(0), 1)
    wrong, held_rows = [], []
    for fold in folds:
        train, held = np.split(fold._rows.toarray(), [len(fold.codes)])
        assert chi2(held, train).min() > 0
        wrong += list(MetricKNN("chi2").fit(train, fold.codes).predict(held) != fold.held_codes)
        held_rows += held.tolist()
    assert sorted(held_rows) == sorted(ROWS.toarray().tolist())
    found = score(folds, [fold.plain(1) for fold in folds])
    assert found.error == pytest.approx(100 * np.mean(wrong))


def test_a_gain_within_the_noise_is_no_win():
    usual = Validation(0, np.array([50.0, 50, 50, 50]))
    assert Validation(0, np.array([48.0, 49, 48, 49])).beats(usual)
    assert not Validation(0, np.array([0.0, 90, 10, 90])).beats(usual)
    assert not usual.beats(usual)


@pytest.mark.parametrize("classes", [2, 100, 3000])
def test_a_sample_is_bounded_and_leaves_classes_their_hits(classes):
    codes = np.arange(30000) % classes
    rows = sample_rows(codes, 1000, np.random.default_rng(0))
    assert 1000 <= len(set(rows)) == len(rows) <= 2010
    assert np.unique(codes[rows], return_counts=True)[1].min() >= 6
