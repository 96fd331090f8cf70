"""What every learner does with awkward arrays, and the contract that all of them keep."""

import copy
import pickle
import tracemalloc
from itertools import islice, pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from histolearn import CDMLCV, MetricKNN, WeakCDML
from histolearn.learners import LEARNERS
from tests.kernels.twins import labelled_counts

X, y = labelled_counts()
QUICK = {"max_iter": 5, "random_state": 0, "margin": 0.05}


def quick(learner, **params):
    accepted = learner().get_params()
    if issubclass(learner, CDMLCV):  # which trains dozens of maps
        params = {"max_iter": 1} | params
    return learner(**{name: QUICK[name] for name in QUICK if name in accepted} | params)


def having(parameter):
    return [entry for entry in LEARNERS.values() if parameter in entry().get_params()]


def assert_descends(learner, steps):
    assert np.isfinite(steps[-1].components).all() and np.isfinite(steps[-1].objective)
    # Plain χ² may win a search.
    if learner in having("max_iter") and not issubclass(learner, CDMLCV):
        assert steps[-1].objective < steps[0].objective


@pytest.fixture(params=LEARNERS.values(), ids=LEARNERS)
def learner(request):
    return request.param


@pytest.fixture(params=[entry for entry in LEARNERS.values() if entry.distance == "chi2"])
def histogram_learner(request):
    return request.param


@pytest.fixture(params=[entry for entry in LEARNERS.values() if entry.distance == "euclidean"])
def euclidean_learner(request):
    return request.param


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([quick(entry) for entry in LEARNERS.values()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int64, np.float16, np.float32])
def test_counts_train_like_normalised_rows(histogram_learner, dtype):
    rows = X / X.sum(axis=1, keepdims=True)
    expected = quick(histogram_learner).fit_transform(rows, y)
    assert_allclose(quick(histogram_learner).fit_transform(X.astype(dtype), y), expected, atol=1e-6)
    assert_allclose(expected.sum(axis=1), 1, atol=1e-6)


FORMS = {
    "read-only": lambda X: np.frombuffer(X.tobytes()).reshape(X.shape),
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "csr": sparse.csr_matrix,
    "coo": sparse.coo_array,
    "list": np.ndarray.tolist,
    "frame": lambda X: pd.DataFrame(X, index=np.random.default_rng(0).permutation(len(X))),
}


@pytest.mark.slow
@pytest.mark.parametrize("form", FORMS)
def test_any_container_trains_the_same_and_is_unchanged(learner, form):
    given = FORMS[form](X.astype(float))
    found = quick(learner).fit_transform(given, pd.Series(y))
    if learner is WeakCDML and sparse.issparse(given):  # it keeps sparse rows sparse
        found = found.toarray()
    assert_array_equal(found, quick(learner).fit_transform(X, y))
    assert_array_equal(given.toarray() if sparse.issparse(given) else given, X)


@pytest.mark.parametrize("names", [["b", "NA", "a"], [-5, 70, 3]])
def test_labels_come_back_as_given(learner, names):
    expected = MetricKNN(quick(learner)).fit(X, y).predict(X)
    found = MetricKNN(quick(learner)).fit(X, np.array(names)[y]).predict(X)
    assert_array_equal(found, np.array(names)[expected])


@pytest.mark.parametrize("size", [1, 3])
def test_a_small_class_trains(learner, size):
    steps = list(quick(learner).steps(X, np.where(np.arange(len(y)) < size, 9, y)))
    assert_descends(learner, steps)
    assert learner.distance != "chi2" or steps[-1].objective > 0


def test_empty_bins_and_duplicates_stay_finite(learner):
    rows = np.vstack([X, X, X]) * (np.arange(X.shape[1]) > 1)
    steps = list(quick(learner).steps(rows, np.concatenate([y, y, y[::-1]])))
    assert_descends(learner, steps)


WIDE, WIDE_LABELS = labelled_counts(12, 30)
SINGULAR = {
    "more columns than rows": (WIDE, WIDE_LABELS),
    "constant columns": (np.where(np.arange(16) < 3, 0.1, X), y),
    "dependent columns": (np.hstack([X[:, :4], -2 * X[:, :4]]), y),
    "each class one point": (X[y], y),
    "each row a class": (X[:4], np.arange(4)),
    "all rows equal": (np.full((60, 4), 0.1), y),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", SINGULAR)
def test_singular_data_gives_finite_results_at_any_rank(euclidean_learner, case):
    rows, labels = SINGULAR[case]
    for r in (1, rows.shape[1]):
        model = quick(euclidean_learner, n_components=r).fit(rows, labels)
        assert model.components_.shape == (r, rows.shape[1])
        assert np.isfinite(model.objective_) and np.isfinite(model.transform(rows + 1)).all()


@pytest.mark.parametrize("name", ["dmkd", "lda", "lmnn", "gblmnn", "itml", "mmc"])
def test_unscaled_wine_gets_under_half_the_euclidean_error(name):
    rows, labels = load_wine(return_X_y=True)
    splits = StratifiedShuffleSplit(2, test_size=0.4, random_state=0)
    plain, learned = (
        1 - cross_val_score(MetricKNN(metric), rows, labels, cv=splits).mean()
        for metric in ("euclidean", LEARNERS[name]())
    )
    assert learned < plain / 2


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (X, 0 * y, "only one class"),
        (X, y[1:], "60 rows but y has 59"),
        (X[:0], y[:0], "no rows"),
        (X, np.where(np.arange(60) == 7, None, y), "no label.*row 7"),
    ],
)
def test_unusable_labels_leave_the_former_fit(learner, rows, labels, message):
    model = quick(learner).fit(X[:, :5], y)
    before = model.transform(X[:, :5])
    if learner is WeakCDML and message.startswith(("only one", "no label")):  # it needs no labels
        assert model.fit(rows, labels).n_features_in_ == X.shape[1]
        return
    with pytest.raises(ValueError, match=message):
        model.fit(rows, labels)
    assert_array_equal(model.transform(X[:, :5]), before)


@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_the_first_non_finite_value_is_named(learner, form, value, word):
    rows = X.astype(float)
    rows[4, 7] = rows[9, 2] = value
    with pytest.raises(ValueError, match=f"{word} at row 4, column 7"):
        quick(learner).fit(form(rows), y)


def test_a_negative_value_is_named(histogram_learner):
    rows = X.copy()
    rows[4, 7] = -1
    with pytest.raises(ValueError, match=r"row 4, column 7.*euclidean"):
        quick(histogram_learner).fit(rows, y)


def test_rows_of_zeros_count_as_uniform(histogram_learner):
    zeros, ones = X.copy(), X.copy()
    zeros[[2, 5]], ones[[2, 5]] = 0, 1
    with pytest.warns(UserWarning, match="rows 2, 5"):
        found = quick(histogram_learner).fit_transform(zeros, y)
    assert_array_equal(found, quick(histogram_learner).fit_transform(ones, y))


OUT_OF_RANGE = [
    ("n_components", 17, r"\[1, 16\]"),
    ("mu", 1.5, r"\[0, 1\]"),
    ("mu", np.nan, r"\[0, 1\]"),
    ("beta", 0, "> 0"),
    ("lam", -1, ">= 0"),
    ("margin", -1, ">= 0"),
    ("n_neighbors", 0, ">= 1"),
    ("solver", "newton", "one of"),
    ("pooling", 1.5, r"\[0, 1\]"),
    ("ridge", -1, ">=? 0"),
    ("tol", -1, ">= 0"),
    ("max_iter", 2.5, "integer"),
]


@pytest.mark.parametrize(
    ("entry", "name", "value", "span"),
    [(e, *row) for e in LEARNERS.values() for row in OUT_OF_RANGE if row[0] in e().get_params()],
)
def test_a_parameter_out_of_range_is_named(entry, name, value, span):
    with pytest.raises(ValueError, match=f"{name}.*{span}"):
        quick(entry, **{name: value}).fit(X, y)


@pytest.mark.slow
@pytest.mark.parametrize(("n", "d"), [(9000, 27), (1000, 120)])
def test_memory_stays_far_below_a_full_matrix(learner, n, d):
    rows, labels = labelled_counts(n, d)
    quick(learner).fit(X, y)  # compiling is not what is measured
    tracemalloc.start()
    try:
        next(quick(learner).steps(rows, labels))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 9000**2  # a quarter of the larger case's matrix in float32


@pytest.mark.slow
@pytest.mark.parametrize("learner", having("n_jobs"))
def test_the_model_does_not_depend_on_threads(learner):
    rows, labels = labelled_counts(300, 270 if learner.distance == "chi2" else 30)
    one, three = (quick(learner, n_jobs=n).fit(rows, labels).transform(rows) for n in (1, 3))
    assert_array_equal(one, three)


def test_transform_gives_both_numbers_of_columns(learner):
    with pytest.raises(ValueError, match=r"15 features.*16 features"):
        quick(learner).fit(X, y).transform(X[:, 1:])


def test_steps_are_frozen_and_end_where_fit_does(learner):
    model, seen, keys = quick(learner), [], set()
    for step in model.steps(X, y):
        assert not step.terms or sum(step.terms.values()) == pytest.approx(step.objective)
        keys.add(tuple(step.terms))
        assert not step.components.flags.writeable and model.n_iter_ == step.iteration
        seen.append((step.iteration, copy.copy(model), model.transform(X)))
    assert [iteration for iteration, _, _ in seen] == list(range(len(seen)))
    if not issubclass(learner, CDMLCV):  # its steps are those of a search
        assert len(seen) == 6 if learner.distance == "chi2" else 1 <= len(seen) <= 6
    assert len(keys) == 1 and len(keys.pop()) <= 3
    for _, snapshot, then in seen:
        assert_array_equal(snapshot.transform(X), then)
    assert_array_equal(quick(learner).fit(X, y).components_, model.components_)


def test_a_model_does_not_grow_with_its_training_rows(learner):
    small, large = (quick(learner).fit(*labelled_counts(n)) for n in (60, 600))
    if issubclass(learner, CDMLCV):  # the size of L follows the choice, within a bound
        assert all(len(model.components_) <= 11 * 16 for model in (small, large))
        del small.components_, large.components_
    small, large = small.without_samples()[0], large.without_samples()[0]
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 100


@pytest.mark.parametrize("learner", having("warm_start"))
def test_a_warm_start_resumes_the_same_way_twice(learner):
    model = quick(learner, n_components=4, max_iter=2, warm_start=True).fit(X, y)
    before = model.transform(X)
    first, second = (copy.copy(model).fit(X, y).transform(X) for _ in range(2))
    assert_array_equal(first, second)
    next(model.steps(X, y))
    assert_allclose(model.transform(X), before, atol=1e-6 * abs(before).max())
    with pytest.raises(ValueError, match="warm_start=False"):
        model.set_params(n_components=5).fit(X, y)


@pytest.mark.parametrize("solver", ["projected", "softmax"])
@pytest.mark.parametrize("first_solver", ["projected", "softmax"])
@pytest.mark.parametrize("learner", [e for e in having("warm_start") if e.distance == "chi2"])
def test_a_warm_start_bends_an_abandoned_run(learner, first_solver, solver):
    model = quick(learner, n_components=4, solver=first_solver, warm_start=True)
    *_, last = islice(model.steps(X, y), 4)
    model.set_params(mu=0.9, n_neighbors=2, solver=solver)
    again = copy.copy(model).fit(X, y)
    steps = list(model.steps(X, y))
    assert_array_equal(steps[0].components, last.components)
    assert_array_equal(steps[-1].components, again.components_)
    assert all(b.objective < a.objective for a, b in pairwise(steps))
    for step in steps:
        assert step.components.min() >= 0
        assert_allclose(step.components.sum(axis=0), 1, atol=1e-6)
    with pytest.raises(ValueError, match="warm_start=False"):
        model.set_params(n_components=5).fit(X, y)
